// Package kernel puts a [Plan] into force, with Landlock, a mount namespace, a
// system call filter and fewer capabilities, and then executes a program.
//
// It knows nothing of policies.
package kernel

import (
	"errors"
	"os"
	"strings"
)

// ErrNotLinux is why nothing can be enforced on another system.
var ErrNotLinux = errors.New("confinement needs Linux")

// The versions of Landlock's ABI that brought something we use.
const (
	ABIRename   = 2 // before it, no file can move to another directory
	ABITruncate = 3
	ABINetwork  = 4 // TCP connections
	abiIoctl    = 5
	ABIScopes   = 6 // signals and abstract sockets
	ABISockets  = 9 // Unix sockets that have a path
)

// ChannelProtocol is a protocol that no kernel has. A supervised program that
// asks for a Unix socket with it gets a connection to its supervisor.
const ChannelProtocol = 0x7367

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

	// Supervised hands the program's signals, and its requests for a stand-in, to
	// a [Listener], if the system permits one.
	Supervised bool
	// SupervisedNetwork hands over its connections too, and closes every other
	// way to the network. For that, there must be a listener.
	SupervisedNetwork bool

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

// beneath reports whether path lies strictly inside dir.
func beneath(path, dir string) bool {
	return len(path) > len(dir) && strings.HasPrefix(path, dir) && (dir == "/" || path[len(dir)] == '/')
}

// A Listener gets the system calls that a supervised program, and all that it
// starts, must leave to their supervisor. Once it is closed, those calls fail.
type Listener struct{ file *os.File }

// Close closes a listener that is not going to be read. It may be nil.
func (l *Listener) Close() {
	if l != nil {
		_ = l.file.Close() // nothing was written to it
	}
}
