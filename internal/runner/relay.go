package runner

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A relay passes a process's stderr on to ours, and keeps its end.
type relay struct {
	pipe, childEnd *os.File
	tail           []byte
	done           chan error
}

const relayKeeps = 16 << 10

// newRelay puts a pipe in the place of stderr among files. It returns nil for a
// terminal, which the process must have to itself.
func newRelay(files []uintptr) (*relay, error) {
	stderr, err := os.Stderr.Stat()
	if err != nil || stderr.Mode()&os.ModeDevice != 0 {
		return nil, nil
	}
	r := &relay{done: make(chan error, 1)}
	if r.pipe, r.childEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	files[2] = r.childEnd.Fd()
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(stdout, stderr) {
		files[1] = files[2] // or the two would come out of order
	}
	go func() {
		_, err := io.Copy(r, r.pipe)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = r.pipe.Close() // if our reader has gone, the process finds out as it would have
		}
		r.done <- err
	}()
	return r, nil
}

// Write goes round os.Stderr, which would end this process on a broken pipe.
func (r *relay) Write(p []byte) (int, error) {
	r.tail = append(r.tail, p...)
	r.tail = r.tail[max(0, len(r.tail)-relayKeeps):]
	for rest := p; len(rest) > 0; {
		switch n, err := unix.Write(2, rest); {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			_, _ = unix.Poll([]unix.PollFd{{Fd: 2, Events: unix.POLLOUT}}, -1) // the next write tells
		case err != nil:
			return len(p) - len(rest), err
		default:
			rest = rest[n:]
		}
	}
	return len(p), nil
}

// finish returns the end of what was relayed. What the process left running
// keeps its stderr: cat takes over the pipe.
func (r *relay) finish() Output {
	_ = r.childEnd.Close()                 // nothing was written through it
	_ = r.pipe.SetReadDeadline(time.Now()) // it fails only if the copy is over
	if errors.Is(<-r.done, os.ErrDeadlineExceeded) {
		defer r.pipe.Close()
		if r.drain() {
			_, _ = syscall.ForkExec("/bin/cat", []string{"cat"}, &syscall.ProcAttr{Dir: "/", Files: []uintptr{r.pipe.Fd(), 2}})
		}
	}
	return Output{Text: string(r.tail)}
}

// drain relays what the pipe holds now, and reports whether more may come.
func (r *relay) drain() bool {
	fd := int(r.pipe.Fd())
	state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if _, err := unix.Poll(state, 0); err != nil {
		return true
	}
	if state[0].Revents&unix.POLLIN != 0 {
		held := make([]byte, 1<<20) // the most that a pipe holds
		n, _ := unix.Read(fd, held)
		_, _ = r.Write(held[:max(0, n)]) // there is nowhere to report it
	}
	return state[0].Revents&unix.POLLHUP == 0
}
