package wire

import (
	"errors"
	"os"
	"syscall"
)

// Pair returns the two ends of a connection. Neither is inherited by a child.
func Pair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket"), nil
}

// SendFiles passes open descriptors, or none, to the other end.
func SendFiles(to *os.File, fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	return os.NewSyscallError("sendmsg", syscall.Sendmsg(int(to.Fd()), []byte{0}, rights, nil, 0))
}

// ReceiveFiles is the other end of SendFiles, for up to three descriptors.
func ReceiveFiles(from *os.File) (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(3*4))
	n, size := 0, 0
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, size, _, _, err = syscall.Recvmsg(int(from.Fd()), make([]byte, 1), rights, closeOnExec)
	}
	if err != nil || n == 0 {
		return nil, errors.Join(err, errMalformed)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message) // any other kind holds none
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return files, err
}
