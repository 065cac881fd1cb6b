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

// Processes lists every process.
func Processes() (all []Status, err error) {
	const zombie = 5
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range table {
		all = append(all, Status{int(p.Proc.P_pid), int(p.Eproc.Ppid), int(p.Eproc.Pgid), p.Proc.P_stat == zombie})
	}
	return all, err
}

func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "shellguard")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
