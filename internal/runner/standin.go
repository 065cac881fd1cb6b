package runner

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Await starts p with this process's streams and process group, calls started,
// and returns how p ended. An error means that p did not start.
func Await(p Process, started func(pid int)) (status syscall.WaitStatus, err error) {
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, err := p.fork([]uintptr{0, 1, 2}, false)
	if err != nil {
		return 0, err
	}
	started(pid)
	for {
		switch _, err := syscall.Wait4(pid, &status, 0, nil); {
		case err == nil:
			return status, nil
		case !errors.Is(err, unix.EINTR):
			return statusLost << 8, nil
		}
	}
}

// StandIn is the nearest thing to [Exec] for a process that needs p.Attr. It is
// [Await] with signals passed on, and [ExitAs] should follow.
func StandIn(p Process, started func()) (syscall.WaitStatus, error) {
	return Await(p, func(pid int) {
		// Before the command can start, or an early USR1 would be lost.
		go passSignals(catchSignals(), pid)
		started()
	})
}

func passSignals(signals <-chan os.Signal, pid int) {
	for received := range signals {
		// The terminal sends its signals to the whole group.
		if sig := received.(syscall.Signal); sig != unix.SIGINT && sig != unix.SIGQUIT || !inForeground() {
			_ = unix.Kill(pid, sig) // it may have just exited
		}
	}
}

// ExitAs ends this process as another ended, by the same signal if there was one.
func ExitAs(status syscall.WaitStatus) {
	if status.Signaled() {
		dieBy(status.Signal())
	}
	os.Exit(shellStatus(status))
}

// statusLost stands for the status of a child that could not be waited for.
const statusLost = 125

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// catchSignals returns the signals that are to be passed on to a child.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	for _, passed := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(passed) { // as under nohup, which the child should inherit
			signal.Notify(signals, passed)
		}
	}
	return signals
}
