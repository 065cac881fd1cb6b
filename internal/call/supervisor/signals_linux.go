package supervisor

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// joinCalls marks this call as running until the process ends, and reports whether it is the project's only one.
// The mark is a shared lock on the project's own byte of an empty file.
func (s *Supervisor) joinCalls() (isAlone bool) {
	_ = os.MkdirAll(s.Config.StateDir(), 0o700) // the open fails too
	fd, err := unix.Open(s.Config.StateDir()+"/running", unix.O_RDONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return false
	}
	place := int64(crc32.ChecksumIEEE([]byte(s.Config.Project())))
	mark := unix.Flock_t{Type: unix.F_RDLCK, Start: place, Len: 1}
	others := unix.Flock_t{Type: unix.F_WRLCK, Start: place, Len: 1}
	err = errors.Join(unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &mark), unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &others))
	return err == nil && others.Type == unix.F_UNLCK
}

// kill answers kill(2). A call may signal what it or the project's other calls
// have started, and nothing else. The kernel would permit only the first.
func (s *Supervisor) kill(call kernel.Syscall) {
	target, sig := call.Int(0), syscall.Signal(call.Int(1))
	switch {
	case !sharesOurProcessIDs(call.Thread): // a sandbox of its own, where it can name nothing outside
		call.Continue()
	case target > 0 && s.isOwn(target):
		call.Continue()
	case target > 0:
		call.Return(s.signalOne(target, sig))
	default:
		call.Return(s.signalGroup(call, -target, sig))
	}
}

// signalByID answers the calls whose first argument is one thread or process. It gets them only where Landlock cannot judge.
func (s *Supervisor) signalByID(call kernel.Syscall) {
	target := call.Int(0)
	if _, exists := runner.StatusOf(target); !sharesOurProcessIDs(call.Thread) || s.supervisorOf(target) != 0 {
		call.Continue()
	} else if exists {
		call.Return(s.refuseSignal(target))
	} else {
		call.Return(unix.ESRCH)
	}
}

// signalByDescriptor answers pidfd_send_signal. It must not continue, since the descriptor could be swapped.
func (s *Supervisor) signalByDescriptor(call kernel.Syscall) {
	pid, err := strconv.Atoi(call.Info(call.Int(0)).Field("Pid"))
	switch {
	case err != nil:
		call.Return(unix.EBADF)
	case call.Int(3) != 0: // the flags are newer than the kernels that need this
		call.Return(unix.EINVAL)
	default:
		call.Return(s.signalOne(pid, syscall.Signal(call.Int(1))))
	}
}

func sharesOurProcessIDs(thread int) bool {
	theirs, err := os.Readlink("/proc/" + strconv.Itoa(thread) + "/ns/pid")
	ours, _ := os.Readlink("/proc/self/ns/pid")
	return err != nil || theirs == ours
}

func (s *Supervisor) signalOne(pid int, sig syscall.Signal) error {
	// A descriptor keeps the id from passing to another process meanwhile.
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return unix.ESRCH
	}
	defer unix.Close(process)
	status, exists := runner.StatusOf(pid)
	switch {
	case s.supervisorOf(pid) != 0:
		return unix.PidfdSendSignal(process, sig, nil, 0)
	case !exists, status.Zombie:
		return unix.ESRCH
	case sig != 0:
		return s.refuseSignal(pid)
	}
	return unix.EPERM
}

func (s *Supervisor) refuseSignal(pid int) error {
	message := fmt.Sprintf("the sandbox refused a signal to process %d, which no call in this project started; ask the user to end it", pid)
	s.refuse(policy.SignalRefused, strconv.Itoa(pid), message)
	return unix.EPERM
}

// attach answers a debugger's ptrace(2). The kernel would refuse it a process of another sandbox too, but not say so.
func (s *Supervisor) attach(call kernel.Syscall) {
	target := call.Int(1)
	if _, exists := runner.StatusOf(target); !exists || !sharesOurProcessIDs(call.Thread) || s.isOwn(target) {
		call.Continue()
		return
	}
	message := fmt.Sprintf("the sandbox refused to attach to process %d: a debugger can attach only to what the same command has started; "+
		"start the program under it, as with gdb --args", target)
	s.refuse(policy.AttachRefused, strconv.Itoa(target), message)
	call.Return(unix.EPERM)
}

// signalGroup signals those members of a group that may be signalled. The
// harness is often one of the others. Group 0 is the caller's, and 1 is every process.
func (s *Supervisor) signalGroup(call kernel.Syscall, group int, sig syscall.Signal) error {
	all, _ := runner.Processes()
	caller := call.Process()
	if status, _ := runner.StatusOf(caller); group == 0 {
		group = status.Group
	}
	var result error = unix.ESRCH
	signalsItself := false
	for _, p := range all {
		switch {
		case group != 1 && p.Group != group, p.Zombie:
		case p.Pid == caller:
			signalsItself = group != 1
		case s.supervisorOf(p.Pid) != 0 && s.signalOne(p.Pid, sig) == nil:
			result = nil
		case result != nil:
			result = unix.EPERM
		}
	}
	if signalsItself { // last, as it may end the caller
		return unix.Kill(caller, sig)
	}
	if errors.Is(result, unix.EPERM) && sig != 0 {
		message := fmt.Sprintf("the sandbox refused a signal to process group %d, which no call in this project started; ask the user to end it", group)
		s.refuse(policy.SignalRefused, strconv.Itoa(-group), message)
	}
	return result
}

// isOwn reports whether this call has started a process.
func (s *Supervisor) isOwn(pid int) bool { return s.supervisorOf(pid) == os.Getpid() }

// supervisorOf returns the supervisor, of this project, that a process descends
// from, or 0. A supervisor adopts orphans, so no process can leave its tree.
func (s *Supervisor) supervisorOf(pid int) int {
	for range 1000 { // ids may pass to other processes while the chain is read
		status, exists := runner.StatusOf(pid)
		if !exists || status.Parent <= 1 {
			return 0
		}
		pid = status.Parent
		if pid == os.Getpid() {
			return pid
		}
		if supervises(pid, s.Config.Project()) {
			return pid
		}
	}
	return 0
}

func supervises(pid int, project string) bool {
	args := runner.ArgumentsOf(pid)
	return len(args) == 3 && args[0] == ProcessName && args[1] == Label(project)
}
