package runner

import (
	"cmp"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Options say how to supervise a process.
type Options struct {
	Timeout time.Duration // 0 for none
	// Capture collects stdout and stderr, and gives an empty stdin.
	Capture bool
	// MaxOutput is how many bytes are kept of each captured stream; 0 is for 512 KiB.
	MaxOutput int
	// StopLeftovers ends whatever is still running once the process has exited.
	StopLeftovers bool
	// KeepTails puts the ends of stdout and stderr in the result of a run that is
	// not captured. They are still passed on. Without a Filter, a terminal is left to the process.
	KeepTails bool
	// Filter, if set, changes the output. If the writer has a Flush method, that is called during a pause.
	// At a terminal, this process leaves its session for good, and its parent must call [PassStops].
	Filter func(io.Writer) io.WriteCloser
	// Started, if set, is called with the process's id.
	Started func(pid int)
	// Abort ends the whole tree when it is closed, as a timeout does.
	Abort <-chan struct{}
}

// IsPlain reports whether the process could as well take this one's place. It
// then stays in our process group, and a signal reaches it alone.
func (o Options) IsPlain() bool { return o.Timeout == 0 && !o.Capture && !o.StopLeftovers }

// A Result is how a supervised process ended.
type Result struct {
	Status         int // its exit status, 128+n after signal n, or StatusTimedOut
	Signal         int // that ended it, if one did
	TimedOut       bool
	Duration       time.Duration
	Stdout, Stderr Output

	streams *streams
}

// Linger passes on the output of what the process has left running, until there can be no more.
func (r Result) Linger() { r.streams.linger() }

// LateOutput returns the last lines that what the process has left running has written since the last call. They are not filtered.
func (r Result) LateOutput() (lines string) {
	for _, relay := range r.streams.relays {
		if relay != nil {
			lines += relay.late.take()
		}
	}
	return lines
}

// Lost returns why some output could not be passed on, or nil.
func (r Result) Lost() error { return cmp.Or(r.Stdout.Lost, r.Stderr.Lost) }

// StatusTimedOut is the status after a timeout, as with timeout(1).
const StatusTimedOut = 124

// termGrace is how long processes have between TERM and KILL.
const termGrace = time.Second

// startTimer is replaced by tests.
var startTimer = time.After

// Run starts p and waits for it. Signals are passed on. Unless the run is plain,
// TERM and HUP end the whole tree, as a timeout does. An error means that p did not start.
func Run(p Process, o Options) (result Result, err error) {
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := CatchSignals()
	defer signal.Stop(signals)

	streams, err := newStreams(o)
	if err != nil {
		return Result{}, err
	}
	began := time.Now()
	t, err := startTree(p, streams, o)
	streams.closeChildEnds()
	if err != nil {
		streams.finish()
		return Result{}, err
	}
	if t.terminal != nil {
		signal.Notify(signals, unix.SIGTSTP, unix.SIGCONT)
		streams.relayTerminal(t.terminal, o)
	}
	if o.Started != nil {
		o.Started(t.pid)
	}
	result = t.supervise(signals, o)
	result.Duration, result.streams = time.Since(began), streams
	result.Stdout, result.Stderr = streams.finish()
	if result.Status == 0 && result.Lost() != nil {
		result.Status = 1 // as the process would have failed to write
	}
	return result, nil
}

// A tree is a child and all its descendants.
type tree struct {
	pid      int
	ownGroup bool
	exited   <-chan syscall.WaitStatus
	// terminal, if set, has the child's group in its foreground.
	terminal *terminal
}

func startTree(p Process, s *streams, o Options) (t *tree, err error) {
	// On the user's terminal the child stays in our process group, so that it can
	// read the terminal and job control works.
	t = &tree{ownGroup: ownTerminal != nil || !o.IsPlain() && !inForeground(), terminal: ownTerminal}
	if err := adoptOrphans(); err != nil {
		return nil, err
	}
	t.pid, t.exited, err = children.start(p, s.files, t.ownGroup)
	return t, err
}

// fork starts p as a child that dies if this process is killed, unless it is to outlive it.
func (p Process) fork(files []uintptr, ownGroup bool) (pid int, err error) {
	var attr syscall.SysProcAttr
	if p.Attr != nil {
		attr = *p.Attr
	}
	attr.Setpgid = ownGroup
	if ownTerminal != nil {
		ownTerminal.putInForeground(&attr)
	}
	if !p.Outlives {
		dieWithParent(&attr)
	}
	pid, err = syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: p.descriptors(files), Sys: &attr})
	if err != nil {
		return 0, &os.PathError{Op: "start", Path: p.Path, Err: err}
	}
	return pid, nil
}

func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	return foregroundOf(tty) == unix.Getpgrp()
}

func (t *tree) supervise(signals <-chan os.Signal, o Options) Result {
	var deadline <-chan time.Time
	if o.Timeout > 0 {
		deadline = startTimer(o.Timeout)
	}
	for {
		select {
		case status := <-t.exited:
			if o.StopLeftovers {
				t.stop(unix.SIGTERM)
			}
			return resultOf(status)
		case <-deadline:
			t.stop(unix.SIGTERM)
			t.result()
			return Result{Status: StatusTimedOut, TimedOut: true}
		case <-o.Abort:
			t.stop(unix.SIGTERM)
			return t.result()
		case pid := <-children.stopped:
			if t.terminal != nil && pid == t.pid {
				t.terminal.suspend()
			}
		case received := <-signals:
			sig := received.(syscall.Signal)
			if !o.IsPlain() && (sig == unix.SIGTERM || sig == unix.SIGHUP) {
				t.stop(sig)
				return t.result()
			}
			t.pass(sig)
		}
	}
}

// pass sends a signal on. The child may have just exited.
func (t *tree) pass(sig syscall.Signal) {
	switch {
	case t.terminal != nil && sig == unix.SIGCONT:
		t.terminal.resume()
		_ = unix.Kill(-t.pid, sig)
	case t.terminal != nil && (isFromKeyboard(sig) || sig == unix.SIGTSTP):
		_ = unix.Kill(-cmp.Or(t.terminal.foreground(), t.pid), sig)
	case t.terminal != nil && (sig == unix.SIGHUP || sig == unix.SIGTERM): // which a shell sends to a whole job
		_ = unix.Kill(-t.pid, sig)
	case !isFromKeyboard(sig):
		_ = unix.Kill(t.pid, sig)
	case t.ownGroup:
		_ = unix.Kill(-t.pid, sig)
	case !inForeground() || hasLeftOurGroup(t.pid): // otherwise the terminal has sent it to the child too
		_ = unix.Kill(t.pid, sig)
	}
}

func hasLeftOurGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group != unix.Getpgrp()
}

func isFromKeyboard(sig syscall.Signal) bool { return sig == unix.SIGINT || sig == unix.SIGQUIT }

// result waits for a child that has been killed, but not for one that cannot be.
func (t *tree) result() Result {
	select {
	case status := <-t.exited:
		return resultOf(status)
	case <-time.After(termGrace):
		return Result{Status: 128 + int(unix.SIGKILL)}
	}
}

func resultOf(status syscall.WaitStatus) Result {
	if status.Signaled() {
		return Result{Status: 128 + int(status.Signal()), Signal: int(status.Signal())}
	}
	return Result{Status: status.ExitStatus()}
}

// stop signals the whole tree, and kills what has not ended after a grace period.
func (t *tree) stop(first syscall.Signal) {
	if !t.signal(first) {
		return
	}
	t.signal(unix.SIGCONT) // a stopped process acts on no other
	began := time.Now()
	for pause := time.Millisecond; time.Since(began) < 5*termGrace; pause = min(2*pause, 20*time.Millisecond) {
		time.Sleep(pause)
		sig := syscall.Signal(0)
		if time.Since(began) > termGrace {
			sig = unix.SIGKILL
		}
		if !t.signal(sig) {
			return
		}
	}
}

// signal sends sig to every live process of the tree, and reports whether there was one.
func (t *tree) signal(sig syscall.Signal) (found bool) {
	all, err := Processes()
	if err != nil { // the group, or the child alone, is the best that is left
		return t.ownGroup && unix.Kill(-t.pid, sig) == nil || unix.Kill(t.pid, sig) == nil
	}
	byParent, queue := map[int][]Status{}, []Status{}
	for _, p := range all {
		if p.Parent == os.Getpid() || t.ownGroup && p.Group == t.pid {
			queue = append(queue, p)
		} else {
			byParent[p.Parent] = append(byParent[p.Parent], p)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		found = !p.Zombie && unix.Kill(p.Pid, sig) == nil || found
		queue = append(queue, byParent[p.Pid]...)
		delete(byParent, p.Pid)
	}
	return found
}

// A Status is a running process's place among the others.
type Status struct {
	Pid, Parent, Group int
	// Name is the first 15 bytes of its program's name, unless it has changed that. It is known only on Linux.
	Name string
	// Foreground is the group in the foreground of its terminal.
	Foreground int
	Zombie     bool
	// StartTicks is when it started, in hundredths of a second since boot. It is known only on Linux.
	StartTicks int64
}
