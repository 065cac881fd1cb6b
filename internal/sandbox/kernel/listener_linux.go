package kernel

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supervision returns why a supervisor could not make a program's connections for it, or nil.
func Supervision() error {
	if err := Filters(); err != nil {
		return err
	}
	// Up to level 1, Yama lets an ancestor reach into a process.
	level, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent without Yama
	if text := strings.TrimSpace(string(level)); text == "3" || text == "2" && !Privileged() {
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	// With a descriptor that does not exist, only a system that forbids the call gives another error.
	if _, err := unix.PidfdGetfd(-1, 0, 0); !errors.Is(err, unix.EBADF) {
		return fmt.Errorf("pidfd_getfd is forbidden, as in a container without CAP_SYS_PTRACE (%w)", err)
	}
	return nil
}

// A CallKind is a system call that the filter hands over.
type CallKind int

// The kinds.
const (
	Kill CallKind = iota + 1
	Socket
	Connect
)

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

// Next waits for a call. It returns io.EOF, and closes the listener, once no process is left.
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
		return Syscall{Kind: kindOf(n), Thread: int(n.pid), Args: n.args, id: n.id, listener: l}, nil
	}
}

func kindOf(n notification) CallKind {
	for _, c := range conventions() {
		switch {
		case c.arch != n.arch:
		case n.number == c.kill:
			return Kill
		case n.number == c.socket:
			return Socket
		case n.number == c.connect:
			return Connect
		}
	}
	return 0
}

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
	request := struct {
		id                              uint64
		flags, source, target, newFlags uint32
	}{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}
	if closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	if err := c.listener.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request)); err != nil {
		c.Return(err)
	}
}

// stillWaits makes sure that what was read by the caller's id was the caller's.
func (c Syscall) stillWaits() error {
	return c.listener.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// Read copies from the caller's memory.
func (c Syscall) Read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(c.Thread, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if err != nil {
		return nil, err
	}
	return data[:n], c.stillWaits()
}

// Descriptor returns a copy of one of the caller's descriptors.
func (c Syscall) Descriptor(fd int) (int, error) {
	process, err := unix.PidfdOpen(c.Process(), 0)
	if err != nil {
		return 0, err
	}
	defer release(process)
	if err := c.stillWaits(); err != nil {
		return 0, err
	}
	return unix.PidfdGetfd(process, fd, 0)
}

// Process returns the id of the process whose thread made the call, or 0.
func (c Syscall) Process() int {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(c.Thread) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	line, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}
