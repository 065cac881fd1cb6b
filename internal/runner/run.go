package runner

import (
	"errors"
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
	// StopLeftovers ends whatever is still running once the process has exited.
	StopLeftovers bool
	// KeepStderrTail puts the end of stderr in the result of a run that is not
	// captured, unless that is a terminal. It is still passed on.
	KeepStderrTail bool
	// Started, if set, is called with the process's id.
	Started func(pid int)
}

// A Result is how a supervised process ended.
type Result struct {
	Status         int // its exit status, 128+n after signal n, or StatusTimedOut
	TimedOut       bool
	Duration       time.Duration
	Stdout, Stderr Output
}

// StatusTimedOut is the status after a timeout, as with timeout(1).
const StatusTimedOut = 124

// termGrace is how long processes have between TERM and KILL.
const termGrace = time.Second

// Run starts p and waits for it. Signals are passed on; TERM and HUP end the
// whole tree, as a timeout does. An error means that p did not start.
func Run(p Process, o Options) (result Result, err error) {
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := catchSignals()
	defer signal.Stop(signals)

	files, capture, err := standardFiles(o.Capture)
	if err != nil {
		return Result{}, err
	}
	if o.KeepStderrTail && !o.Capture {
		relay, err := newRelay(files)
		if err != nil {
			return Result{}, err
		}
		if relay != nil {
			defer func() { result.Stderr = relay.finish() }()
		}
	}
	began := time.Now()
	t, err := start(p, files)
	capture.started()
	if err != nil {
		capture.finish()
		return Result{}, err
	}
	if o.Started != nil {
		o.Started(t.pid)
	}
	result = t.supervise(signals, o)
	result.Duration = time.Since(began)
	result.Stdout, result.Stderr = capture.finish()
	return result, nil
}

// A tree is a child and all its descendants.
type tree struct {
	pid      int
	ownGroup bool
	exited   chan int
}

func start(p Process, files []uintptr) (*tree, error) {
	// On a terminal the child stays in our process group, so that it can read
	// the terminal and job control works. Elsewhere it gets its own.
	t := &tree{ownGroup: !inForeground(), exited: make(chan int, 1)}
	err := adoptOrphans()
	if err == nil {
		t.pid, err = p.fork(files, t.ownGroup)
	}
	if err != nil {
		return nil, err
	}
	go t.reap()
	return t, nil
}

// fork starts p as a child that dies if this process is killed.
func (p Process) fork(files []uintptr, ownGroup bool) (pid int, err error) {
	var attr syscall.SysProcAttr
	if p.Attr != nil {
		attr = *p.Attr
	}
	attr.Setpgid = ownGroup
	dieWithParent(&attr)
	if err = p.PassInherited(); err == nil {
		pid, err = syscall.ForkExec(p.Path, p.Args, &syscall.ProcAttr{Dir: p.Dir, Env: p.Env, Files: files, Sys: &attr})
	}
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
	group, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return unix.Close(tty) == nil && err == nil && int(int32(group)) == unix.Getpgrp()
}

// reap collects the child, and the orphans that end before it.
func (t *tree) reap() {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.EINTR), err == nil && pid != t.pid:
			continue
		case err != nil:
			t.exited <- statusLost
		default:
			t.exited <- shellStatus(status)
		}
		return
	}
}

func (t *tree) supervise(signals <-chan os.Signal, o Options) (result Result) {
	var deadline <-chan time.Time
	if o.Timeout > 0 {
		deadline = time.After(o.Timeout)
	}
	for {
		select {
		case result.Status = <-t.exited:
			if o.StopLeftovers {
				t.stop(unix.SIGTERM)
			}
			return result
		case <-deadline:
			t.stop(unix.SIGTERM)
			t.status()
			return Result{Status: StatusTimedOut, TimedOut: true}
		case received := <-signals:
			switch sig := received.(syscall.Signal); {
			case sig == unix.SIGTERM || sig == unix.SIGHUP:
				t.stop(sig)
				return Result{Status: t.status()}
			case sig == unix.SIGUSR1 || sig == unix.SIGUSR2:
				_ = unix.Kill(t.pid, sig) // it may have just exited
			case t.ownGroup: // otherwise the terminal has sent it to the child too
				_ = unix.Kill(-t.pid, sig)
			}
		}
	}
}

// status waits for a child that has been killed, but not for one that cannot be.
func (t *tree) status() int {
	select {
	case status := <-t.exited:
		return status
	case <-time.After(termGrace):
		return 128 + int(unix.SIGKILL)
	}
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
	all, err := processes()
	if err != nil { // the group, or the child alone, is the best that is left
		return t.ownGroup && unix.Kill(-t.pid, sig) == nil || unix.Kill(t.pid, sig) == nil
	}
	children, queue := map[int][]process{}, []process{}
	for _, p := range all {
		if p.parent == os.Getpid() || t.ownGroup && p.group == t.pid {
			queue = append(queue, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		found = !p.zombie && unix.Kill(p.pid, sig) == nil || found
		queue = append(queue, children[p.pid]...)
		delete(children, p.pid)
	}
	return found
}

type process struct {
	pid, parent, group int
	zombie             bool
}
