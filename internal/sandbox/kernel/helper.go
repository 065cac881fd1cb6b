package kernel

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"github.com/shellguard/shellguard/internal/base/wire"
)

// A Helper is this binary started again, to confine itself and become the
// program. It is how a program is confined while its parent is not, and the only
// way into a user namespace, which a process with threads cannot enter.
//
// It must be started with an empty environment, so that nothing meant for the
// program, such as LD_PRELOAD, acts before the plan does.
type Helper struct {
	Path string
	// Socket must be inherited. The order goes in through it, and
	// the listener or the reason for a failure comes back.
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
		if err := serve(socket); err != nil {
			_, _ = socket.WriteString(err.Error()) // failing that, the status says as much
		}
	}
	os.Exit(125)
}

// Entered is how a plan was put into force.
type Entered struct {
	Mounted  bool      // in a namespace
	Listener *Listener // nil unless it is supervised
}

// serve puts a plan into force, reports on that, and becomes the program if there is one.
func serve(socket *os.File) error {
	var o order
	if err := wire.Receive(socket, o.fields()...); err != nil {
		return err
	}
	// Every step acts on the calling thread alone, and exec ends the others.
	runtime.LockOSThread()
	var failure string
	mounted, listener, err := o.enter()
	if err != nil {
		failure, listener = err.Error(), nil
	}
	err = errors.Join(wire.SendFiles(socket, listener...), wire.Send(socket, &mounted, &failure))
	if err != nil || failure != "" || o.Path == "" {
		return err
	}
	// Only now, since the old directory lies beneath the new mounts.
	if err := os.Chdir(o.Dir); err != nil {
		return err
	}
	return &os.PathError{Op: "exec", Path: o.Path, Err: syscall.Exec(o.Path, o.Args, o.Env)}
}

// NewHelper returns a helper that is yet to be started.
func NewHelper() (*Helper, error) {
	ours, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	return &Helper{Path: "/proc/self/exe", Socket: theirs, ours: ours}, nil
}

// Args returns the helper's arguments, if it gets its socket as descriptor fd.
func (*Helper) Args(fd uintptr) []string { return []string{helperName, strconv.Itoa(int(fd))} }

// ErrKilled says that a helper ended before it had confined itself.
var ErrKilled = errors.New("the attempt was killed")

// Order tells a helper that has been started what to do, and waits until it is
// confined. With no program, it only finds out whether the plan can be put into
// force. After an error the helper starts nothing.
func (h *Helper) Order(plan Plan, program Program) (entered Entered, err error) {
	_ = h.Socket.Close() // the helper has its own now
	o := order{plan, program}
	if wire.Send(h.ours, o.fields()...) != nil {
		return entered, ErrKilled
	}
	var failure string
	files, err := wire.ReceiveFiles(h.ours)
	if err != nil || wire.Receive(h.ours, &entered.Mounted, &failure) != nil {
		return entered, ErrKilled
	}
	if failure != "" {
		return entered, errors.New(failure)
	}
	if len(files) > 0 {
		entered.Listener = &Listener{files[0]}
	}
	return entered, nil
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
