package runner

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// statusLost stands for the status of a child that could not be waited for.
const statusLost syscall.WaitStatus = 125 << 8

// A reaper collects every child of this process, orphans too, while any is waited for.
type reaper struct {
	sync.Mutex
	waiting map[int]chan syscall.WaitStatus
	// stopped gets the children that stop, as far as it has room.
	stopped chan int
	running bool
	// persists keeps it going until there is no child at all.
	persists bool
	idle     *sync.Cond
}

var children = newReaper()

func newReaper() *reaper {
	r := &reaper{waiting: map[int]chan syscall.WaitStatus{}, stopped: make(chan int, 16)}
	r.idle = sync.NewCond(r)
	return r
}

// KeepReaping is for a process that stays on after Run, as the parent of what
// was left running. It reports whether anything may have been.
func KeepReaping() bool {
	children.Lock()
	defer children.Unlock()
	children.persists = true
	for !children.running {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return runtime.GOOS != "linux" // elsewhere orphans are not ours to see
		}
		if pid == 0 {
			children.running = true
			go children.reap()
		}
	}
	return true
}

// AwaitOrphans returns when KeepReaping has no child left to wait for.
func AwaitOrphans() {
	children.Lock()
	defer children.Unlock()
	for children.running {
		children.idle.Wait()
	}
}

func (r *reaper) start(p Process, files []uintptr, ownGroup bool) (int, <-chan syscall.WaitStatus, error) {
	r.Lock() // from before the child exists, so that its end finds its waiter
	defer r.Unlock()
	pid, err := p.fork(files, ownGroup)
	if err != nil {
		return 0, nil, err
	}
	r.waiting[pid] = make(chan syscall.WaitStatus, 1)
	if !r.running {
		r.running = true
		go r.reap()
	}
	return pid, r.waiting[pid], nil
}

func (r *reaper) reap() {
	for more := true; more; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		if status.Stopped() {
			select {
			case r.stopped <- pid:
			default:
			}
			continue
		}
		r.Lock()
		if waiter := r.waiting[pid]; waiter != nil {
			waiter <- status
			delete(r.waiting, pid)
		}
		childless := errors.Is(err, unix.ECHILD)
		if childless {
			r.forgetLost()
		}
		more = len(r.waiting) > 0 || r.persists && !childless
		r.running = more
		r.idle.Broadcast()
		r.Unlock()
	}
}

// forgetLost gives up on the children that something else has collected.
func (r *reaper) forgetLost() {
	for pid, waiter := range r.waiting {
		if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			waiter <- statusLost
			delete(r.waiting, pid)
		}
	}
}

// Await starts p in this process's group, or in the foreground of its own terminal, with
// files as its descriptors. It calls started, and returns how p ended. An error means that p did not start.
func Await(p Process, files []uintptr, started func(pid int)) (Result, error) {
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, exited, err := children.start(p, files, false)
	if err != nil {
		return Result{}, err
	}
	started(pid)
	return resultOf(<-exited), nil
}

// Spawn starts p in this process's group, and does not wait for it.
func Spawn(p Process, streams []uintptr) (pid int, err error) { return p.fork(streams, false) }

// Wait returns how a process that Spawn has started ends.
func Wait(pid int) Result {
	for {
		status := statusLost
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return resultOf(status)
		}
	}
}

// ChildrenOf returns the ids of a process's children. Only Linux tells them.
func ChildrenOf(pid string) (pids []string) {
	tasks := "/proc/" + pid + "/task/"
	threads, _ := os.ReadDir(tasks) // the process may have ended
	for _, thread := range threads {
		text, _ := os.ReadFile(tasks + thread.Name() + "/children") // and so may the thread
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

// CatchSignals returns the signals that are to be passed on to a child.
func CatchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	for _, passed := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(passed) { // as under nohup, which the child should inherit
			signal.Notify(signals, passed)
		}
	}
	return signals
}

// PassSignals sends each signal on to a child that Spawn has started.
func PassSignals(signals <-chan os.Signal, pid int) {
	child := tree{pid: pid}
	for received := range signals {
		child.pass(received.(syscall.Signal))
	}
}

// ExitAs ends this process as another ended, by the same signal if there was one.
func ExitAs(ended Result) {
	if ended.Signal != 0 {
		dieBy(syscall.Signal(ended.Signal))
	}
	os.Exit(ended.Status)
}
