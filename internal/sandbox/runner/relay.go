package runner

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// drainGrace is how long the capture waits for a background child's output.
	drainGrace = 100 * time.Millisecond
	// flushAfter is how long a pause in the output must be for a relay to flush.
	flushAfter = 50 * time.Millisecond
	// tailBytes is how much is kept of output that is passed on.
	tailBytes = 16 << 10
	// pipeBytes is the most that a relay takes at once. Masking looks for new secrets once for each piece.
	pipeBytes = 256 << 10
)

// A sink is where a relay's output goes.
type sink interface {
	io.Writer
	// output returns what has been kept.
	output() Output
	// grace is how long to wait for more, once the process has ended.
	grace() time.Duration
}

func (*headAndTail) grace() time.Duration { return drainGrace }

// A flusher is a filter or a sink that holds output back, and may let it go during a pause.
type flusher interface{ Flush() error }

// A relay copies from a pipe or a pseudo-terminal, through a filter, to a sink.
type relay struct {
	from    *os.File
	to      sink
	settled chan Output
	done    chan struct{}

	lock   sync.Mutex
	filter io.Writer // the sink itself if there is none
	pause  *time.Timer

	late lateOutput
}

func startRelay(from *os.File, to sink, filter func(io.Writer) io.WriteCloser) *relay {
	r := &relay{from: from, to: to, filter: to, settled: make(chan Output, 1), done: make(chan struct{})}
	r.pause = time.AfterFunc(flushAfter, func() { r.flush(false) })
	r.pause.Stop()
	go func() {
		if filter != nil {
			r.filter = filter(to) // which may take a while
		}
		r.run()
	}()
	return r
}

func (r *relay) run() {
	defer close(r.done)
	defer r.from.Close() // if our reader has gone, the process finds out as it would have
	buffer := make([]byte, pipeBytes)
	source := struct{ io.Reader }{r.from} // hiding the file's own WriteTo makes the copy use the buffer
	_, err := io.CopyBuffer(r, source, buffer)
	leftRunning := errors.Is(err, os.ErrDeadlineExceeded) && r.drain(buffer)
	r.settled <- r.flush(!leftRunning)
	if !leftRunning {
		return
	}
	rest := io.TeeReader(r.from, &r.late)
	if r.to.grace() == 0 {
		_, _ = io.CopyBuffer(r, rest, buffer) // there is nowhere to report it
		r.flush(true)
	}
	// A server must not die of a broken pipe because the call that started it is over.
	_, _ = io.Copy(io.Discard, rest)
}

func (r *relay) Write(p []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	defer r.pause.Reset(flushAfter)
	return r.filter.Write(p)
}

// flush lets go of what may be shown during a pause, or at the end of all. It returns what the sink has kept.
func (r *relay) flush(isEnd bool) Output {
	r.lock.Lock()
	defer r.lock.Unlock()
	if filter, ok := r.filter.(io.Closer); ok && isEnd {
		_ = filter.Close() // the sink keeps a failure
	}
	for _, stage := range []io.Writer{r.filter, r.to} {
		if stage, ok := stage.(flusher); ok {
			_ = stage.Flush() // likewise
		}
	}
	return r.to.output()
}

// drain copies what has been written by now, and reports whether more may come.
func (r *relay) drain(buffer []byte) (isOpen bool) {
	_ = r.from.SetReadDeadline(time.Time{}) // it has taken one before
	raw, err := r.from.SyscallConn()
	const mostHeld = 1 << 20 // by a pipe
	for copied, size := 0, 0; err == nil && copied <= mostHeld; copied += size {
		isClosed := raw.Control(func(fd uintptr) { size, err = unix.Read(int(fd), buffer) }) != nil
		if isClosed || size <= 0 {
			return errors.Is(err, unix.EAGAIN)
		}
		_, err = r.Write(buffer[:size])
	}
	return err == nil
}

// passedOn writes to one of our own streams, and keeps the end.
type passedOn struct {
	fd   int
	tail []byte
	lost error
}

func (*passedOn) grace() time.Duration { return 0 }

func (p *passedOn) output() Output { return Output{Text: string(p.tail), Lost: p.lost} }

// Write goes round os.Stdout, which would end this process on a broken pipe.
func (p *passedOn) Write(data []byte) (int, error) {
	newest := data[max(0, len(data)-tailBytes):]
	excess := max(0, len(p.tail)+len(newest)-tailBytes)
	p.tail = append(slices.Delete(p.tail, 0, excess), newest...)
	for rest := data; len(rest) > 0; {
		switch n, err := unix.Write(p.fd, rest); {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLOUT}}, -1) // the next write tells
		case err != nil:
			if !errors.Is(err, unix.EPIPE) { // a reader may stop when it likes
				p.lost = err
			}
			return len(data) - len(rest), err
		default:
			rest = rest[n:]
		}
	}
	return len(data), nil
}

// lateOutput keeps the end of what comes after the process has ended.
type lateOutput struct {
	lock sync.Mutex
	tail []byte
}

func (l *lateOutput) Write(data []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.tail = append(l.tail, data...)
	l.tail = l.tail[max(0, len(l.tail)-tailBytes):]
	return len(data), nil
}

// take removes the whole lines, and returns them.
func (l *lateOutput) take() string {
	l.lock.Lock()
	defer l.lock.Unlock()
	lines := l.tail[:bytes.LastIndexByte(l.tail, '\n')+1]
	l.tail = l.tail[len(lines):]
	return string(lines)
}
