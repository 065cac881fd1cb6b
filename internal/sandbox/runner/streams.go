package runner

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// streams are a process's standard descriptors. Output that is captured,
// filtered or kept goes through a relay.
type streams struct {
	files     []uintptr
	childEnds []*os.File
	// relays are by descriptor. The first is the terminal's, if there is one.
	relays   [3]*relay
	terminal *terminal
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
	if o.Filter != nil && ownTerminal == nil {
		ownTerminal, _ = newTerminal() // without one, the output goes through a pipe
	}
	if ownTerminal != nil {
		for _, fd := range ownTerminal.replaces {
			s.files[fd] = uintptr(ownTerminal.slave)
		}
	}
	if s.files[2] == 2 && o.needsPipe(2) {
		if err := s.relay(2, &passedOn{fd: 2}, o.Filter); err != nil {
			return nil, err
		}
	}
	if s.relays[2] != nil && isSameFile(1, 2) {
		s.files[1] = s.files[2] // or the two would come out of order
	} else if s.files[1] == 1 && o.needsPipe(1) {
		return s, s.relay(1, &passedOn{fd: 1}, o.Filter)
	}
	return s, nil
}

// needsPipe reports whether output to one of our own streams must go through a relay.
func (o Options) needsPipe(fd int) bool {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return false
	}
	if kind := stat.Mode & unix.S_IFMT; kind == unix.S_IFCHR || kind == unix.S_IFBLK {
		return o.Filter != nil && term.IsTerminal(fd)
	}
	return o.Filter != nil || o.KeepTails
}

func isSameFile(fd, other int) bool {
	var a, b unix.Stat_t
	return unix.Fstat(fd, &a) == nil && unix.Fstat(other, &b) == nil && a.Dev == b.Dev && a.Ino == b.Ino
}

func (s *streams) relay(fd int, to sink, filter func(io.Writer) io.WriteCloser) error {
	pipe, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	widenPipe(childEnd.Fd())
	s.files[fd], s.childEnds = childEnd.Fd(), append(s.childEnds, childEnd)
	s.relays[fd] = startRelay(pipe, to, filter)
	return nil
}

// relayTerminal is for a process that has started. After one that has not, the terminal serves for another try.
func (s *streams) relayTerminal(t *terminal, o Options) {
	s.terminal = t
	s.relays[0] = startRelay(t.master, t.start(), o.Filter)
}

func (s *streams) closeChildEnds() {
	for _, file := range s.childEnds {
		_ = file.Close() // nothing was written through it
	}
}

// finish returns the output up to the process's end, once that has been passed on. The terminal's counts as stderr.
func (s *streams) finish() (stdout, stderr Output) {
	if s.terminal != nil {
		s.terminal.end()
		defer s.terminal.restore()
	}
	var outputs [3]Output
	var waits sync.WaitGroup
	for fd, r := range s.relays {
		if r != nil {
			_ = r.from.SetReadDeadline(time.Now().Add(r.to.grace())) // it fails only if the relay is over
			waits.Go(func() { outputs[fd] = <-r.settled })
		}
	}
	waits.Wait()
	outputs[2].Text += outputs[0].Text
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
			if fd > 0 && r != nil && r.to.grace() == 0 {
				<-r.done
			}
			_ = unix.Dup2(int(null.Fd()), fd) // otherwise it stays open until we exit
			if r != nil {
				<-r.done
			}
			if fd == 0 && s.terminal != nil {
				_ = unix.Dup2(int(null.Fd()), s.terminal.user)
			}
		})
	}
	waits.Wait()
}
