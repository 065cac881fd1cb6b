package call

// reserveStack has Go enlarge this goroutine's stack at one stroke. Left to
// itself, Go doubles it several times in the depths of a check, and each time
// looks up every frame, which adds a twentieth to the life of the process.
//
// Go makes room for a function's variables on entry, so the branch need not be taken.
//
//go:noinline
func reserveStack(touch bool) {
	if touch {
		var room [48 << 10]byte
		keep(room[:])
	}
}

//go:noinline
func keep([]byte) {}
