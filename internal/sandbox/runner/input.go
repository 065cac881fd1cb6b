package runner

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// longestLine is the most that a terminal gives to one read.
	longestLine = 4096
	// patience is how long input is kept from a command that has set the terminal up, and is not seen to wait.
	patience = 200 * time.Millisecond
)

// passInput moves what is typed to the pseudo-terminal, until the call is over.
func (t *terminal) passInput() {
	var unclaimed time.Duration // how long input has been waiting
	for {
		isTyped := isReadable(t.user, terminalTick)
		t.lock.Lock()
		isOver, isOurs := t.isOver, t.synchronize()
		hasMoved := isTyped && isOurs && t.moveInput(unclaimed >= patience)
		t.lock.Unlock()
		switch {
		case isOver:
			return
		case hasMoved, !isTyped:
			unclaimed = 0
		default:
			pause := min(max(unclaimed, 100*time.Microsecond), terminalTick)
			time.Sleep(pause)
			unclaimed += pause
		}
	}
}

func isReadable(fd int, within time.Duration) bool {
	var fds unix.FdSet // macOS cannot poll a terminal
	fds.Set(fd)
	timeout := unix.NsecToTimeval(within.Nanoseconds())
	ready, _ := unix.Select(fd+1, &fds, nil, nil, &timeout)
	return ready > 0
}

// moveInput moves up to a line, if the command is ready for it. The lock must be held.
func (t *terminal) moveInput(isOverdue bool) (hasMoved bool) {
	if isReadable(t.slave, 0) {
		return false
	}
	size := longestLine
	if expectsKeys := isOverdue && t.applied != t.original; !expectsKeys && !t.isLastReader {
		size = min(size, awaitedBytes(t.slave))
	}
	if size == 0 {
		return false
	}
	var input []byte
	if t.applied.editsLines() {
		input = t.readLine()
	} else {
		input = t.readKeys(size)
	}
	keepUnprocessed(t.slave)
	moved, _ := t.master.Write(input) // it fails only after a hang-up
	return moved > 0
}

// readLine returns an edited line, or the key that ends the input.
func (t *terminal) readLine() []byte {
	if !isReadable(t.user, 0) {
		return nil
	}
	line := make([]byte, longestLine)
	size, err := unix.Read(t.user, line)
	switch {
	case err != nil:
		return nil
	case size == 0:
		return []byte{t.applied.Cc[unix.VEOF]}
	}
	return line[:size]
}

// readKeys stops after Enter, with which the command may end.
func (t *terminal) readKeys(most int) (keys []byte) {
	key := make([]byte, 1)
	for len(keys) < most && key[0] != '\r' && key[0] != '\n' && isReadable(t.user, 0) {
		if size, _ := unix.Read(t.user, key); size != 1 {
			break
		}
		keys = append(keys, key[0])
	}
	return keys
}
