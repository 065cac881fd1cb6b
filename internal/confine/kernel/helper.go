package kernel

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
)

// A Helper is this binary started again, to confine itself and become the
// program. It is how a program is confined while its parent is not, and the only
// way into a user namespace, which a process with threads cannot enter.
//
// It must be started with an empty environment, so that nothing meant for the
// program, such as LD_PRELOAD, acts before the plan does.
type Helper struct {
	Path string
	Args []string
	// Socket must be inherited under its own number. The order goes in through
	// it, and the reason for a failure comes back.
	Socket *os.File

	ours *os.File
}

const helperName = "shellguard: confine"

// init takes over a helper, so that any binary that can start one can be one.
func init() {
	if len(os.Args) != 2 || os.Args[0] != helperName {
		return
	}
	if fd, err := strconv.Atoi(os.Args[1]); err == nil {
		syscall.CloseOnExec(fd)
		socket := os.NewFile(uintptr(fd), "helper")
		if err = obey(socket); err == nil {
			os.Exit(0)
		}
		_, _ = socket.WriteString(err.Error()) // failing that, the status says as much
	}
	os.Exit(125)
}

func obey(socket io.Reader) error {
	var length [4]byte
	if _, err := io.ReadFull(socket, length[:]); err != nil {
		return err
	}
	text := make([]byte, binary.BigEndian.Uint32(length[:]))
	if _, err := io.ReadFull(socket, text); err != nil {
		return err
	}
	o, err := decode(string(text))
	switch {
	case err != nil:
		return err
	case o.Path == "":
		return o.enter()
	}
	return Exec(o.Plan, o.Program)
}

// NewHelper returns a helper that is yet to be started.
func NewHelper() (*Helper, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return &Helper{
		Path: "/proc/self/exe", Args: []string{helperName, strconv.Itoa(ends[1])},
		Socket: os.NewFile(uintptr(ends[1]), "helper"), ours: os.NewFile(uintptr(ends[0]), "helper"),
	}, nil
}

// Order tells a helper that has been started what to do. With no program, it
// only finds out whether the plan can be put into force. After an error the
// helper starts nothing.
func (h *Helper) Order(plan Plan, program Program) error {
	_ = h.Socket.Close() // the helper has its own now
	text, err := (&order{plan, program}).encode()
	// The length marks the end, since an outer sandbox may forbid shutdown(2).
	// After an error the order is empty, which the helper refuses.
	_, unsent := h.ours.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...))
	return errors.Join(err, unsent)
}

// Close returns, once the helper has ended, why it did not start the program, if it did not.
func (h *Helper) Close() error {
	_ = h.Socket.Close() // unless Order has
	defer h.ours.Close()
	if reason, _ := io.ReadAll(h.ours); len(reason) > 0 { // an error only says that it was killed
		return errors.New(string(reason))
	}
	return nil
}
