package runner

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

type termiosFlags = uint64

// awaitedBytes assumes that a process waits for input, since macOS does not tell.
func awaitedBytes(int) int { return longestLine }
