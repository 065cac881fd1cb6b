package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// This file gets hold of a caller's socket, or makes one for it.

// returnMuteSocket answers a request for a UDP socket with one that can never
// send. Java and others need one only to ask about the machine's interfaces.
func (s *Supervisor) returnMuteSocket(call kernel.Syscall) {
	s.hasMuteSocket.Store(true)
	fd, err := s.newSocket(call.Int(0), call.Int(1))
	if err != nil {
		call.Return(err)
		return
	}
	defer unix.Close(fd)
	call.ReturnDescriptor(fd, call.Int(1)&unix.SOCK_CLOEXEC != 0)
}

// newSocket returns a socket that is fit for a command: one for UDP cannot send, unless the network is open.
func (s *Supervisor) newSocket(family, kind int) (int, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	isStream := kind&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK) == unix.SOCK_STREAM
	if err != nil || isStream || family == unix.AF_UNIX || s.opensNetwork() {
		return fd, err
	}
	// On a socket that is not connected this reports ENOTCONN, and takes effect for good.
	if err := unix.Shutdown(fd, unix.SHUT_WR); err != nil && !errors.Is(err, unix.ENOTCONN) {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// withSocket runs connect on the socket that a call names first.
func (s *Supervisor) withSocket(call kernel.Syscall, connect func(fd int) error) error {
	fd, err := call.Descriptor(call.Int(0))
	if isForbidden(err) {
		return s.replaceSocket(call, connect)
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return connect(fd)
}

// isForbidden tells the errors with which a container refuses a system call.
func isForbidden(err error) bool { return errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) }

// disconnect answers a connect to AF_UNSPEC.
func disconnect(call kernel.Syscall) error {
	fd, err := call.Descriptor(call.Int(0))
	if isForbidden(err) { // its next connect gets a new socket anyway
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var nowhere unix.RawSockaddr
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nowhere)), unsafe.Sizeof(nowhere)); errno != 0 {
		return errno
	}
	return nil
}

// protocols has the family, and the types to try, for each name that the kernel gives a socket.
var protocols = map[string]struct {
	family int
	kinds  []int
}{
	"TCP":         {unix.AF_INET, []int{unix.SOCK_STREAM}},
	"TCPv6":       {unix.AF_INET6, []int{unix.SOCK_STREAM}},
	"UDP":         {unix.AF_INET, []int{unix.SOCK_DGRAM}},
	"UDPv6":       {unix.AF_INET6, []int{unix.SOCK_DGRAM}},
	"UNIX-STREAM": {unix.AF_UNIX, []int{unix.SOCK_STREAM}},
	"UNIX":        {unix.AF_UNIX, []int{unix.SOCK_STREAM, unix.SOCK_DGRAM, unix.SOCK_SEQPACKET}},
}

// replaceSocket connects a new socket, and puts it in the place of the caller's.
// Options and a local address that the caller has set are lost.
func (s *Supervisor) replaceSocket(call kernel.Syscall, connect func(fd int) error) error {
	name, inode, err := describeSocket(call)
	if err != nil {
		return unix.ENOTSOCK
	}
	if _, isOurs := s.replaced.Load(inode); isOurs {
		return s.progressOf(inode)
	}
	if isPolled(call, inode) {
		s.say("a program would wait for ever on a connection that it began to watch too early; " +
			"the user can let it connect by starting this container with --cap-add SYS_PTRACE")
		return unix.EACCES
	}
	protocol := protocols[name]
	err = unix.EAFNOSUPPORT
	for _, kind := range protocol.kinds {
		err = s.connectNew(call, protocol.family, kind, descriptorFlags(call), connect)
		if mayBeWrongType := errors.Is(err, unix.EPROTOTYPE) || errors.Is(err, unix.ECONNREFUSED); !mayBeWrongType {
			break
		}
	}
	return err
}

// describeSocket returns what /proc shows of the socket that a call names first.
func describeSocket(call kernel.Syscall) (protocol string, inode uint64, err error) {
	file, name := call.Proc("fd/"+strconv.Itoa(call.Int(0))), make([]byte, 32)
	var stat unix.Stat_t
	err = call.AsCaller(func() error {
		_, err := unix.Getxattr(file, "system.sockprotoname", name)
		return errors.Join(err, unix.Stat(file, &stat))
	})
	return unix.ByteSliceToString(name), stat.Ino, err
}

// descriptorFlags returns those of the descriptor that a call names first, as open(2) takes them.
func descriptorFlags(call kernel.Syscall) int {
	flags, _ := strconv.ParseInt(call.Info(call.Int(0)).Field("flags"), 8, 32) // unread, there are none
	return int(flags)
}

// connectNew is one try of replaceSocket. The flags are those of the caller's descriptor.
func (s *Supervisor) connectNew(call kernel.Syscall, family, kind, flags int, connect func(fd int) error) error {
	fd, err := s.newSocket(family, kind|flags&unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err = connect(fd); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return err
	}
	// This is the option that clients set most, and one that is set in vain does no harm.
	isTCP := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) == nil
	var made unix.Stat_t
	if isTCP && unix.Fstat(fd, &made) == nil {
		s.replaced.Store(made.Ino, true)
	}
	return cmp.Or(call.ReplaceDescriptor(call.Int(0), fd, flags&unix.O_CLOEXEC != 0), err)
}

// progressOf answers a second connect, by which some programs ask how the first has gone.
func (s *Supervisor) progressOf(inode uint64) error {
	const connecting = "02"
	for _, row := range tcpSockets() {
		switch {
		case row[tcpInode] != strconv.FormatUint(inode, 10):
		case row[tcpState] == connecting:
			return unix.EALREADY
		default:
			return unix.EISCONN
		}
	}
	s.replaced.Delete(inode) // a third is a new attempt
	return unix.ECONNREFUSED
}

// isPolled reports whether the caller has given a socket to epoll, which would never hear of another in its place.
func isPolled(call kernel.Syscall, inode uint64) bool {
	return slices.ContainsFunc(call.Descriptors("[eventpoll]"), func(fd int) bool {
		return strings.Contains(string(call.Info(fd)), fmt.Sprintf(" ino:%x ", inode))
	})
}
