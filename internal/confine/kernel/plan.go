// Package kernel puts a [Plan] into force, with Landlock, a mount namespace, a
// system call filter and fewer capabilities, and then executes a program.
//
// It knows nothing of policies. It imports little, because a process that was
// started as a helper is taken over while this package is initialised, and the
// less comes before that the sooner it happens.
package kernel

import (
	"errors"
	"strconv"
	"strings"
)

// ErrNotLinux is why nothing can be enforced on another system.
var ErrNotLinux = errors.New("confinement needs Linux")

// The versions of Landlock's ABI that brought something we use.
const (
	ABIRename   = 2 // before it, no file can move to another directory
	ABITruncate = 3
	abiIoctl    = 5
	ABIScopes   = 6 // signals and abstract sockets
	ABISockets  = 9 // Unix sockets that have a path
)

// A Plan is what a program may do. Its paths are absolute and free of links,
// include what is beneath them, and need not exist.
type Plan struct {
	// ABI is the version of Landlock to use, or 0 for none.
	ABI                int
	Readable, Writable []string
	// Listable directories show their names, and no more.
	Listable []string
	// Executable, if there is any, is all that may be executed.
	Executable []string
	Offline    bool

	// Hidden paths are out of reach whatever is granted. Without a namespace,
	// that holds only outside Writable.
	Hidden []string

	// Namespaces says to use them if the system permits; with NeedNamespaces it must.
	Namespaces, NeedNamespaces bool
	// In the namespace everything is read-only but WritableMounts, and within that
	// ReadOnlyMounts is read-only again. The more specific path decides.
	WritableMounts, ReadOnlyMounts []string
	// Pinned names, all within WritableMounts, cannot be moved or removed.
	Pinned []string
}

// A Program is what to execute once the plan is in force.
type Program struct {
	Path, Dir string
	Args, Env []string
}

// An order is what a helper is told.
type order struct {
	Plan
	Program
}

func (o *order) lists() []*[]string {
	return []*[]string{&o.Readable, &o.Writable, &o.Listable, &o.Executable, &o.Hidden, &o.WritableMounts, &o.ReadOnlyMounts, &o.Pinned, &o.Args, &o.Env}
}

func (o *order) switches() []*bool { return []*bool{&o.Offline, &o.Namespaces, &o.NeedNamespaces} }

// encode joins the fields with NUL, the one byte that no path or argument holds.
func (o *order) encode() (string, error) {
	words := []string{strconv.Itoa(o.ABI), o.Path, o.Dir}
	for _, on := range o.switches() {
		words = append(words, strconv.FormatBool(*on))
	}
	for _, list := range o.lists() {
		words = append(append(words, strconv.Itoa(len(*list))), *list...)
	}
	words = append(words, "") // so that an order that was cut short shows
	text := strings.Join(words, "\x00")
	if strings.Count(text, "\x00") != len(words)-1 {
		return "", errors.New("a path, an argument or a variable holds a NUL byte")
	}
	return text, nil
}

func decode(text string) (o order, err error) {
	malformed := errors.New("the helper's order is malformed")
	words := strings.Split(text, "\x00")
	if len(words) < 3+len(o.switches()) {
		return o, malformed
	}
	if o.ABI, err = strconv.Atoi(words[0]); err != nil {
		return o, malformed
	}
	o.Path, o.Dir, words = words[1], words[2], words[3:]
	for _, on := range o.switches() {
		*on, words = words[0] == "true", words[1:]
	}
	for _, list := range o.lists() {
		if len(words) == 0 {
			return o, malformed
		}
		count, err := strconv.Atoi(words[0])
		if err != nil || count < 0 || count >= len(words) {
			return o, malformed
		}
		*list, words = words[1:1+count], words[1+count:]
	}
	if len(words) != 1 {
		return o, malformed
	}
	return o, nil
}

// beneath reports whether path lies strictly inside dir.
func beneath(path, dir string) bool {
	return len(path) > len(dir) && strings.HasPrefix(path, dir) && (dir == "/" || path[len(dir)] == '/')
}
