package runner

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans has nothing to do: on macOS an orphan that leaves the process
// group is out of reach.
func adoptOrphans() error { return nil }

// dieWithParent has nothing to do: macOS has no such signal.
func dieWithParent(*syscall.SysProcAttr) {}

// dieBy leaves the signal to show in the exit status, as a shell does.
func dieBy(syscall.Signal) {}

// stopBy stops this process, and returns when it is continued. Go cannot restore a signal's default action.
func stopBy(syscall.Signal) { _ = unix.Kill(os.Getpid(), unix.SIGSTOP) }

// ignoresStops cannot tell, as os/signal does not know what was inherited.
func ignoresStops() bool { return false }

// Processes lists every process.
func Processes() (all []Status, err error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range table {
		all = append(all, statusFrom(&table[i]))
	}
	return all, err
}

// StatusOf returns a process's status, if there is such a process.
func StatusOf(pid int) (Status, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Status{}, false
	}
	return statusFrom(p), true
}

func statusFrom(p *unix.KinfoProc) Status {
	const zombie = 5
	return Status{
		Pid: int(p.Proc.P_pid), Parent: int(p.Eproc.Ppid), Group: int(p.Eproc.Pgid),
		Foreground: int(p.Eproc.Tpgid), Zombie: p.Proc.P_stat == zombie,
	}
}

func widenPipe(uintptr) {}

func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "shellguard")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
