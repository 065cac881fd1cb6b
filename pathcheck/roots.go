package pathcheck

import (
	"runtime"
	"strings"
)

// An Access is what may be done at a path. The zero value permits nothing.
type Access int

// The levels of access.
const (
	None Access = iota
	ReadOnly
	Writable
)

// Roots are resolved paths; each includes its descendants.
type Roots struct {
	Writable, ReadOnly []string
}

// Permit returns the access to a resolved path, and the root that decided it.
// The most specific root decides, and read-only wins a tie. Only a root at or
// below /dev reaches into /dev.
func (r Roots) Permit(path string) (access Access, root string) {
	device := Within(path, "/dev")
	consider := func(roots []string, grants Access) {
		for _, candidate := range roots {
			if len(candidate) >= len(root) && Within(path, candidate) && (!device || candidate != "/") {
				access, root = grants, candidate
			}
		}
	}
	consider(r.Writable, Writable)
	consider(r.ReadOnly, ReadOnly)
	return access, root
}

// Within reports whether path is root or lies beneath it, by whole components.
// On macOS it ignores case, as the file system there does by default.
func Within(path, root string) bool {
	if root == "" || len(path) < len(root) {
		return false
	}
	head := path[:len(root)]
	same := head == root || runtime.GOOS == "darwin" && strings.EqualFold(head, root)
	return same && (len(path) == len(root) || root == "/" || path[len(root)] == '/')
}
