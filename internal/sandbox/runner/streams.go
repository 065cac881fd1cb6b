package runner

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// drainGrace is how long the capture waits for a background child's output.
	drainGrace = 100 * time.Millisecond
	// tailBytes is how much is kept of output that is passed on.
	tailBytes = 16 << 10
)

// streams are a process's standard descriptors. Output that is captured,
// filtered or kept goes through a relay.
type streams struct {
	files     []uintptr
	childEnds []*os.File
	relays    [3]*relay // by descriptor
}

func newStreams(o Options) (*streams, error) {
	s := &streams{files: []uintptr{0, 1, 2}}
	if o.Capture {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		s.files[0], s.childEnds = null.Fd(), []*os.File{null}
		stdout, stderr := newHeadAndTail(o.MaxOutput), newHeadAndTail(o.MaxOutput)
		return s, errors.Join(s.relay(1, stdout, o.Filter), s.relay(2, stderr, o.Filter))
	}
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	if filter, wanted := o.treatmentOf(stderr); wanted || o.KeepTails && isFile(stderr) {
		if err := s.relay(2, &passedOn{fd: 2}, filter); err != nil {
			return nil, err
		}
	}
	if stdout != nil && s.relays[2] != nil && os.SameFile(stdout, stderr) {
		s.files[1] = s.files[2] // or the two would come out of order
	} else if filter, wanted := o.treatmentOf(stdout); wanted {
		return s, s.relay(1, &passedOn{fd: 1}, filter)
	}
	return s, nil
}

func isFile(info os.FileInfo) bool { return info != nil && info.Mode().IsRegular() }

// treatmentOf says whether output to a stream needs a relay, and with what filter.
func (o Options) treatmentOf(info os.FileInfo) (filter func(io.Writer) io.WriteCloser, wanted bool) {
	if info == nil || info.Mode()&os.ModeDevice != 0 || isFile(info) && !o.FilterFiles {
		return nil, false
	}
	return o.Filter, o.Filter != nil || o.KeepTails
}

func (s *streams) relay(fd int, to sink, filter func(io.Writer) io.WriteCloser) error {
	pipe, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	s.files[fd], s.childEnds = childEnd.Fd(), append(s.childEnds, childEnd)
	s.relays[fd] = &relay{pipe: pipe, to: to, filter: filter, settled: make(chan Output, 1), done: make(chan struct{})}
	go s.relays[fd].run()
	return nil
}

func (s *streams) started() {
	for _, file := range s.childEnds {
		_ = file.Close() // nothing was written through it
	}
}

// finish returns the output up to the process's end, once that has been passed on.
func (s *streams) finish() (stdout, stderr Output) {
	var outputs [3]Output
	var waits sync.WaitGroup
	for fd, r := range s.relays {
		if r != nil {
			_ = r.pipe.SetReadDeadline(time.Now().Add(r.to.grace())) // it fails only if the relay is over
			waits.Go(func() { outputs[fd] = <-r.settled })
		}
	}
	waits.Wait()
	return outputs[1], outputs[2]
}

// linger lets go of each of our own streams as soon as no relay needs it, so
// that a caller who reads one to its end does not wait for us.
func (s *streams) linger() {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if s == nil || err != nil {
		return
	}
	defer null.Close()
	var waits sync.WaitGroup
	for fd, r := range s.relays {
		waits.Go(func() {
			if r != nil && r.to.grace() == 0 {
				<-r.done
			}
			_ = unix.Dup2(int(null.Fd()), fd) // otherwise it stays open until we exit
			if r != nil {
				<-r.done
			}
		})
	}
	waits.Wait()
}

// A sink is where a relay's output goes.
type sink interface {
	io.Writer
	// output returns what has been kept.
	output() Output
	// grace is how long to wait for more, once the process has ended.
	grace() time.Duration
}

func (*headAndTail) grace() time.Duration { return drainGrace }

// A relay copies from a pipe to a sink.
type relay struct {
	pipe    *os.File
	to      sink
	filter  func(io.Writer) io.WriteCloser
	settled chan Output
	done    chan struct{}
}

func (r *relay) run() {
	defer close(r.done)
	defer r.pipe.Close() // if our reader has gone, the process finds out as it would have
	leftRunning := r.filtered(func(to io.Writer) bool {
		// Hiding the file's own WriteTo makes the copy use this buffer.
		_, err := io.CopyBuffer(to, struct{ io.Reader }{r.pipe}, make([]byte, 64<<10))
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
		r.drain(to)
		return true
	})
	r.settled <- r.to.output()
	if !leftRunning {
		return
	}
	// A server must not die of a broken pipe because the call that started it is over.
	if r.to.grace() == 0 {
		r.filtered(func(to io.Writer) bool { _, err := io.Copy(to, r.pipe); return err == nil })
	}
	_, _ = io.Copy(io.Discard, r.pipe)
}

func (r *relay) filtered(copyTo func(io.Writer) bool) bool {
	if r.filter == nil {
		return copyTo(r.to)
	}
	filter := r.filter(r.to)
	defer filter.Close()
	return copyTo(filter)
}

// drain copies what the pipe holds now, and no more.
func (r *relay) drain(to io.Writer) {
	_ = r.pipe.SetReadDeadline(time.Time{}) // a pipe always takes one
	raw, err := r.pipe.SyscallConn()
	if err != nil {
		return
	}
	held := make([]byte, 1<<20) // the most that a pipe holds
	size := 0
	_ = raw.Read(func(fd uintptr) bool {
		size, _ = unix.Read(int(fd), held)
		return true
	})
	_, _ = to.Write(held[:max(0, size)]) // there is nowhere to report it
}

// passedOn writes to one of our own streams, and keeps the end.
type passedOn struct {
	fd   int
	tail []byte
}

func (*passedOn) grace() time.Duration { return 0 }

func (p *passedOn) output() Output { return Output{Text: string(p.tail)} }

// Write goes round os.Stdout, which would end this process on a broken pipe.
func (p *passedOn) Write(data []byte) (int, error) {
	p.tail = append(p.tail, data[max(0, len(data)-tailBytes):]...)
	p.tail = p.tail[max(0, len(p.tail)-tailBytes):]
	for rest := data; len(rest) > 0; {
		switch n, err := unix.Write(p.fd, rest); {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLOUT}}, -1) // the next write tells
		case err != nil:
			return len(data) - len(rest), err
		default:
			rest = rest[n:]
		}
	}
	return len(data), nil
}
