package kernel

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supervision returns why a program's system calls could not be handed to a supervisor, or nil.
func Supervision() error {
	if err := Filters(); err != nil {
		return err
	}
	switch err := onSpareThread(tryListener); {
	case errors.Is(err, unix.EBUSY):
		return errors.New("an outer sandbox already supervises system calls, and there can be only one " +
			"(run outside it; under WSL2, try networkingMode=nat in .wslconfig)")
	case err != nil:
		return fmt.Errorf("system calls cannot be supervised, as they can from Linux 5.14 (%w)", err)
	}
	return nil
}

// tryListener gives the thread a listener, and asks that for the newest thing that we need.
func tryListener() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	fd, err := install(allow(), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if err != nil {
		return err
	}
	trial := Syscall{listener: &Listener{file: os.NewFile(uintptr(fd), "listener")}}
	defer trial.listener.Close()
	// A kernel that knows the request gets as far as looking for the call.
	if err := trial.addDescriptor(unix.SECCOMP_ADDFD_FLAG_SEND, fd, 0, false); !errors.Is(err, unix.ENOENT) {
		return err
	}
	return nil
}

// Inspection returns why a supervisor could not read a program's memory, or nil.
func Inspection() error {
	// Up to level 1, Yama lets an ancestor reach into a process.
	level, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent without Yama
	if text := strings.TrimSpace(string(level)); text == "3" || text == "2" && capabilities()&(1<<unix.CAP_SYS_PTRACE) == 0 {
		return errors.New("kernel.yama.ptrace_scope is above 1 (set it to 1 with sysctl)")
	}
	return nil
}

// A Syscall is a system call that waits for its answer. It must get exactly one.
type Syscall struct {
	Kind   CallKind
	Thread int
	Args   [6]uint64

	id       uint64
	listener *Listener
}

// notification is struct seccomp_notif.
type notification struct {
	id           uint64
	pid, flags   uint32
	number, arch uint32
	pointer      uint64
	args         [6]uint64
}

func (l *Listener) control(request uintptr, argument unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, l.file.Fd(), request, uintptr(argument)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// Next waits for a call that the plan alone does not answer. It returns io.EOF,
// and closes the listener, once no process is left.
func (l *Listener) Next() (Syscall, error) {
	for {
		state := []unix.PollFd{{Fd: int32(l.file.Fd()), Events: unix.POLLIN}}
		_, err := unix.Poll(state, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || state[0].Revents&unix.POLLIN == 0 {
			return Syscall{}, errors.Join(io.EOF, l.file.Close())
		}
		var n notification
		err = l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
		if errors.Is(err, unix.ENOENT) { // a signal has interrupted the caller
			continue
		}
		if err != nil {
			return Syscall{}, errors.Join(err, l.file.Close())
		}
		call := Syscall{Kind: kindOf(n), Thread: int(n.pid), Args: n.args, id: n.id, listener: l}
		switch attribute, isAttribute := attributeCalls[call.Kind]; {
		case isAttribute:
			go call.changeAttribute(attribute)
		case call.Kind == ioctl, call.Kind == open, call.Kind == openat:
			go call.openTerminal()
		default:
			return call, nil
		}
	}
}

// Landlock returns what holds the caller, should its call continue.
func (c Syscall) Landlock() Landlock { return c.listener.plan.Landlock }

// Int returns an argument that is a C int.
func (c Syscall) Int(index int) int { return int(int32(c.Args[index])) }

// respond fails only if the caller has died meanwhile.
func (c Syscall) respond(errno unix.Errno, flags uint32) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id, errno: -int32(errno), flags: flags}
	_ = c.listener.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
}

// Continue lets the kernel carry the call out, under the program's own confinement.
// Another thread can change what its pointers lead to first.
func (c Syscall) Continue() { c.respond(0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE) }

// Return ends the call with an error, or with 0 for nil.
func (c Syscall) Return(err error) {
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		errno = unix.EACCES
	}
	c.respond(errno, 0)
}

// ReturnDescriptor ends the call with a copy of fd as its result.
func (c Syscall) ReturnDescriptor(fd int, closeOnExec bool) {
	if err := c.addDescriptor(unix.SECCOMP_ADDFD_FLAG_SEND, fd, 0, closeOnExec); err != nil {
		c.Return(err)
	}
}

// ReplaceDescriptor puts a copy of ours in the place of one of the caller's. The call still waits.
func (c Syscall) ReplaceDescriptor(theirs, ours int, closeOnExec bool) error {
	return c.addDescriptor(unix.SECCOMP_ADDFD_FLAG_SETFD, ours, theirs, closeOnExec)
}

func (c Syscall) addDescriptor(flags uint32, source, target int, closeOnExec bool) error {
	request := struct {
		id                              uint64
		flags, source, target, newFlags uint32
	}{id: c.id, flags: flags, source: uint32(source), target: uint32(target)}
	if closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	return c.listener.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

// stillWaits makes sure that what was read by the caller's id was the caller's.
func (c Syscall) stillWaits() error {
	return c.listener.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}
