// Package kernel puts a [Plan] into force, with Landlock, a mount namespace, a
// system call filter and fewer capabilities, and then executes a program.
//
// It knows nothing of policies.
package kernel

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// ErrNotLinux is why nothing can be enforced on another system.
var ErrNotLinux = errors.New("confinement needs Linux")

// Features is a set of things that Landlock can restrict.
type Features uint

// The features, in the order in which Linux gained them.
const (
	Files           Features = 1 << iota
	Rename                   // without it, no file can move to another directory
	Truncate                 // ABI 3
	TCP                      // ABI 4
	DeviceControl            // ABI 5
	Signals                  // ABI 6
	AbstractSockets          // ABI 6
	SocketPaths              // ABI 9
)

// Landlock is what a kernel's Landlock has been seen to accept. The zero value is none.
type Landlock struct {
	ABI      int
	Features Features
}

// Has reports whether it has all of the features.
func (l Landlock) Has(f Features) bool { return l.Features&f == f }

// Terminals is the directory of pseudo-terminals. A grant of it covers only those that
// the program makes, provided that there is a namespace or the plan is Inspected.
const Terminals = "/dev/pts"

// ChannelProtocol is a protocol that no kernel has. A supervised program that
// asks for a Unix socket with it gets a connection to its supervisor.
const ChannelProtocol = 0x7367

// A Plan is what a program may do. Its paths are absolute and free of links,
// include what is beneath them, and need not exist.
type Plan struct {
	Landlock           Landlock
	Readable, Writable []string
	// Listable directories show their names, and no more.
	Listable []string
	// Executable, if there is any, is all that may be executed.
	Executable []string
	Offline    bool

	// Supervised hands the program's signals, and its requests for a stand-in, to
	// a [Listener], if the system permits one.
	Supervised bool
	// Alone says that no process outside the sandbox may be signalled. Where Landlock
	// can hold the program to that, a kill of its own processes is not handed over.
	Alone bool
	// SupervisedNetwork hands over its connections too, and closes every other
	// way to the network. For that, there must be a listener.
	SupervisedNetwork bool
	// Datagrams leaves UDP and ping open all the same.
	Datagrams bool
	// Inspected says that the supervisor can read the program's memory. Where there
	// is no namespace, it then makes up for that as far as chmod and terminals go.
	Inspected bool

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
	// OwnRoot leaves nothing in the namespace but the grants, and Passages: the
	// links that lead to them, and directories that must exist, if only empty.
	OwnRoot  bool
	Passages []string
}

// A Program is what to execute once the plan is in force.
type Program struct {
	Path, Dir string
	Args, Env []string
}

// beneath reports whether path lies strictly inside dir.
func beneath(path, dir string) bool {
	return len(path) > len(dir) && strings.HasPrefix(path, dir) && (dir == "/" || path[len(dir)] == '/')
}

// within reports whether path is one of the roots or lies inside one.
func within(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || beneath(path, root) })
}

// A Listener gets the system calls that a supervised program, and all that it
// starts, must leave to their supervisor. Once it is closed, those calls fail.
type Listener struct {
	file *os.File
	plan *Plan
}

// Close closes a listener that is not going to be read. It may be nil.
func (l *Listener) Close() {
	if l != nil {
		_ = l.file.Close() // nothing was written to it
	}
}
