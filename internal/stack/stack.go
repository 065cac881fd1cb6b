// Package stack enlarges a goroutine's stack at one stroke.
//
// Left to itself, Go doubles a stack five times on the way into a check, and each
// time looks up every frame. That adds about a twentieth to the life of the process.
package stack

// With no imports, this package is initialised before those that go deep.
func init() { Reserve() }

// Reserve gives the calling goroutine room for an ordinary check.
func Reserve() { enter(false) }

// Go makes room for a function's variables on entry, so the branch need not be taken.
//
//go:noinline
func enter(touch bool) {
	if touch {
		var room [48 << 10]byte
		keep(room[:])
	}
}

//go:noinline
func keep([]byte) {}
