package child

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// maxBytes is above any command with its environment, and any captured output.
const maxBytes = 256 << 20

// A Conn carries values and open files between two shellguard processes.
// The values go by gob, which unlike JSON keeps every byte of a string.
type Conn struct{ file *os.File }

// NewConn returns the connection on a socket.
func NewConn(fd int) *Conn { return &Conn{os.NewFile(uintptr(fd), "socket")} }

// Pair returns the two ends of a connection. Neither is inherited by a child.
func Pair() (ours, theirs *Conn, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return NewConn(ends[0]), NewConn(ends[1]), nil
}

// Fd returns the socket's descriptor.
func (c *Conn) Fd() int { return int(c.file.Fd()) }

// Close closes this end. It may be closed already.
func (c *Conn) Close() { _ = c.file.Close() } // a socket has nothing to flush

// Send writes one value, after its length, so that the reader takes no byte that comes with files.
func (c *Conn) Send(value any) error {
	var message bytes.Buffer
	if err := gob.NewEncoder(&message).Encode(value); err != nil {
		return err
	}
	length := binary.BigEndian.AppendUint32(nil, uint32(message.Len()))
	_, err := c.file.Write(append(length, message.Bytes()...))
	return err
}

// Receive reads one value into what pointer points to.
func (c *Conn) Receive(pointer any) error {
	var length uint32
	if err := binary.Read(c.file, binary.BigEndian, &length); err != nil {
		return err
	}
	if length > maxBytes {
		return fmt.Errorf("a message of %d bytes is too long", length)
	}
	return gob.NewDecoder(io.LimitReader(c.file, int64(length))).Decode(pointer)
}

// Interrupt closes the channel that Interrupted has returned at the other end.
func (c *Conn) Interrupt() { _, _ = c.file.Write([]byte{0}) } // if that end has gone, there is nothing to interrupt

// Interrupted returns a channel that is closed when the other end interrupts, or has gone.
// Nothing more can be received.
func (c *Conn) Interrupted() <-chan struct{} {
	interrupted := make(chan struct{})
	go func() {
		_, _ = c.file.Read(make([]byte, 1)) // an error is an end too
		close(interrupted)
	}()
	return interrupted
}

// SendFiles passes open descriptors, or none, to the other end.
func (c *Conn) SendFiles(fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	return os.NewSyscallError("sendmsg", syscall.Sendmsg(c.Fd(), []byte{0}, rights, nil, 0))
}

// ReceiveFiles is the other end of SendFiles, for up to three descriptors.
func (c *Conn) ReceiveFiles() (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(3*4))
	n, size := 0, 0
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, size, _, _, err = syscall.Recvmsg(c.Fd(), make([]byte, 1), rights, closeOnExec)
	}
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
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
