package runner

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminalTick is how often the two terminals are compared. Neither reports a change.
const terminalTick = 25 * time.Millisecond

// A terminal is a pseudo-terminal that stands between a command and the user's terminal.
//
// This process leads its session, so it is the command's /dev/tty too. Settings that the command
// makes are copied to the user's terminal, which goes on doing the echo, the line editing and the
// keys that signal. Those signals reach our parent, which passes them on. What is typed stays in
// the user's terminal until the command waits for it, so the next program gets the rest.
type terminal struct {
	master      *os.File
	slave, user int
	// replaces are those of our own streams that are the user's terminal.
	replaces []int
	// parent stays in the user's session.
	parent int
	// hasJobControl says that the user's terminal is the one of that session.
	hasJobControl bool
	// isLastReader says that the session ends with the parent, so there is no next program.
	isLastReader bool

	lock sync.Mutex
	// original are the user's own settings, and applied those that are in force.
	original, applied settings
	isSuspended       bool
	isOver            bool
}

// ownTerminal is set once this process has left its session for a terminal of its own.
var ownTerminal *terminal

// firstTerminal returns one of our own streams that is a terminal.
func firstTerminal() (fd int, found bool) {
	for _, fd := range []int{1, 2, 0} {
		if term.IsTerminal(fd) {
			return fd, true
		}
	}
	return 0, false
}

// foregroundOf returns the group in the foreground of our session's terminal, and 0 for any other file.
func foregroundOf(fd int) int {
	group, _ := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return int(int32(group))
}

func newTerminal() (*terminal, error) {
	stream, found := firstTerminal()
	if !found {
		return nil, unix.ENOTTY
	}
	session, _ := unix.Getsid(0)
	t := &terminal{parent: os.Getppid(), hasJobControl: foregroundOf(stream) != 0, isLastReader: session == os.Getppid()}
	for fd := range 3 {
		if isSameFile(fd, stream) || t.hasJobControl && foregroundOf(fd) != 0 {
			t.replaces = append(t.replaces, fd)
		}
	}
	if err := t.open(stream); err != nil {
		return nil, err
	}
	if _, err := unix.Setsid(); err != nil {
		return nil, err
	}
	_ = unix.IoctlSetInt(t.slave, unix.TIOCSCTTY, 0) // a new session can always take a new terminal
	t.original, _ = settingsOf(t.user)
	t.applied = t.original
	t.original.applyTo(t.slave, unix.EXTPROC)
	t.copySize()
	return t, nil
}

// open opens the pseudo-terminal, and the user's terminal, which a stream may have open for one direction only.
func (t *terminal) open(stream int) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	defer slave.Close()
	dup := func(fd uintptr) int {
		duplicate, failure := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3)
		err = errors.Join(err, failure)
		return duplicate
	}
	// Only a file that starts out as non-blocking takes a deadline.
	masterCopy := dup(master.Fd())
	_ = unix.SetNonblock(masterCopy, true) // it fails only if dup has
	t.master, t.slave, t.user = os.NewFile(uintptr(masterCopy), "pty"), dup(slave.Fd()), -1
	if t.hasJobControl {
		t.user, _ = unix.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	}
	if t.user < 0 {
		t.user = dup(uintptr(stream))
	}
	return err
}

// putInForeground has a new process make its own group the foreground, or else join the group that is.
func (t *terminal) putInForeground(attr *syscall.SysProcAttr) {
	if attr.Setpgid {
		attr.Foreground, attr.Ctty = true, t.slave
	} else if group := t.foreground(); group != 0 && unix.Kill(-group, 0) == nil {
		attr.Setpgid, attr.Pgid = true, group
	}
}

// foreground returns the group in the pseudo-terminal's foreground, or 0.
func (t *terminal) foreground() int {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.isOver {
		return 0
	}
	return foregroundOf(t.slave)
}

// start begins to pass input on, and returns where the output is to go.
func (t *terminal) start() sink {
	signal.Ignore(unix.SIGTTOU) // this process is in the background now, and must still change settings
	go t.passInput()
	return &screen{passedOn: passedOn{fd: t.user}, terminal: t}
}

// end stops the input. Jobs that were left running may still write.
func (t *terminal) end() {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.isOver = true
	_ = unix.Close(t.slave) // so that the output ends with the last of them
}

// suspend is for a command that has stopped. It has the parent stop too, which gives the user's shell its terminal back.
func (t *terminal) suspend() {
	time.Sleep(2 * terminalTick) // for the rest of the job to put the screen in order
	t.setSuspended(true)
	t.restore()
	_ = unix.Kill(t.parent, commandStopped) // if it has gone, the call is being aborted
}

func (t *terminal) resume() { t.setSuspended(false) }

func (t *terminal) setSuspended(isSuspended bool) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.isSuspended = isSuspended
	t.synchronize()
}

// isOurs reports whether the call is in the foreground of the user's terminal. The lock must be held.
func (t *terminal) isOurs() bool {
	if t.isOver || t.isSuspended {
		return false
	}
	parent, exists := StatusOf(t.parent)
	return !t.hasJobControl || exists && parent.Group == parent.Foreground
}

// synchronize brings the two terminals into step, and reports whether the user's is ours. The lock must be held.
func (t *terminal) synchronize() bool {
	if !t.isOurs() {
		return false
	}
	current, err := settingsOf(t.user)
	wanted, failure := settingsOf(t.slave)
	if err != nil || failure != nil {
		_ = t.master.Close() // the user's terminal has hung up, and so does ours
		return false
	}
	t.copySize()
	isUnchanged := t.applied == t.original
	switch {
	case wanted.keyByKey() != t.applied.keyByKey():
		if isUnchanged {
			t.original = current
		}
		t.applied = wanted.keyByKey()
		t.applied.applyTo(t.user, 0)
	case isUnchanged && current != t.original: // as when a shell has brought the call to the foreground
		t.original, t.applied = current, current
		current.applyTo(t.slave, unix.EXTPROC)
	}
	return true
}

// copySize has the kernel signal the command if the size is a new one.
func (t *terminal) copySize() {
	if size, err := unix.IoctlGetWinsize(t.user, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(t.slave, unix.TIOCSWINSZ, size) // the next tick tries again
	}
}

// restore gives the user's terminal its settings back, unless another program has set its own since.
func (t *terminal) restore() {
	t.lock.Lock()
	defer t.lock.Unlock()
	if current, _ := settingsOf(t.user); current == t.applied && current != t.original {
		t.original.applyTo(t.user, 0)
	}
	t.applied = t.original
}

// A screen writes a pseudo-terminal's output to the user's terminal.
type screen struct {
	passedOn
	terminal *terminal
	// holdsReturn says that the output ends in a CR that has yet to be written.
	holdsReturn bool
}

func (s *screen) Write(p []byte) (int, error) {
	s.terminal.lock.Lock()
	s.terminal.synchronize() // echo must be off before a password's prompt shows
	s.terminal.lock.Unlock()

	text := p
	if s.holdsReturn {
		text, s.holdsReturn = append([]byte("\r"), p...), false
	}
	if current, _ := settingsOf(s.fd); current.addsReturns() { // as the pseudo-terminal has done already
		text, s.holdsReturn = bytes.CutSuffix(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"))
	}
	_, err := s.passedOn.Write(text)
	return len(p), err
}

func (s *screen) Flush() (err error) {
	if s.holdsReturn {
		s.holdsReturn = false
		_, err = s.passedOn.Write([]byte("\r"))
	}
	return err
}
