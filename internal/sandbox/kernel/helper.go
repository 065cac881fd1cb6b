package kernel

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"github.com/shellguard/shellguard/internal/sandbox/child"
)

// Helper is this binary started again, to confine itself and become the
// program. It is how a program is confined while its parent is not, and the only
// way into a user namespace, which a process with threads cannot enter.
//
// It must be started with an empty environment, so that nothing meant for the
// program, such as LD_PRELOAD, acts before the plan does.
var Helper = child.Role{Name: helperName, Serve: serve}

const helperName = "shellguard: confine"

// A helper stays on its first thread. Each step of a plan acts on the calling
// thread alone, and only that one is told of its parent's death.
func init() {
	if len(os.Args) > 0 && os.Args[0] == helperName {
		runtime.LockOSThread()
	}
}

// An order is what a helper is told.
type order struct {
	Plan    Plan
	Program Program
}

// A report is a helper's answer. It sends a second one only if the program does not start.
type report struct {
	Mounted bool
	Failure string
}

// serve puts a plan into force, reports on that, and becomes the program if there is one.
func serve(parent *child.Conn) int {
	const statusFailed = 125
	var o order
	if parent.Receive(&o) != nil {
		return statusFailed
	}
	mounted, listener, err := o.Plan.enter()
	answer := report{Mounted: mounted}
	if err != nil {
		answer.Failure, listener = err.Error(), nil
	}
	err = errors.Join(err, parent.SendFiles(listener...), parent.Send(answer))
	if err == nil && o.Program.Path != "" {
		err = o.Program.Exec()                        // which enters its directory only now, on top of the new mounts
		_ = parent.Send(report{Failure: err.Error()}) // failing that, the status says as much
	}
	return statusFailed
}

// Exec replaces this process with the program, and returns only if that fails.
func (p Program) Exec() error {
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	return &os.PathError{Op: "exec", Path: p.Path, Err: syscall.Exec(p.Path, p.Args, p.Env)}
}

// Entered is how a plan was put into force.
type Entered struct {
	Mounted  bool      // in a namespace
	Listener *Listener // nil unless it is supervised
}

// ErrKilled says that a helper ended before it had confined itself.
var ErrKilled = errors.New("the attempt was killed")

// Order tells a helper that has been started what to do, and waits until it is
// confined. With no program, it only finds out whether the plan can be put into
// force. After an error the helper starts nothing.
func Order(helper *child.Conn, plan Plan, program Program) (Entered, error) {
	if helper.Send(order{Plan: plan, Program: program}) != nil {
		return Entered{}, ErrKilled
	}
	var answer report
	files, err := helper.ReceiveFiles()
	if err != nil || helper.Receive(&answer) != nil {
		return Entered{}, ErrKilled
	}
	if answer.Failure != "" {
		return Entered{}, errors.New(answer.Failure)
	}
	entered := Entered{Mounted: answer.Mounted}
	if len(files) > 0 {
		entered.Listener = &Listener{files[0], &plan}
	}
	return entered, nil
}

// WhyNotStarted returns, once a helper has ended, why it did not become its program, or nil.
func WhyNotStarted(helper *child.Conn) error {
	var answer report
	if helper.Receive(&answer) != nil { // it became the program, or was killed
		return nil
	}
	return errors.New(answer.Failure)
}
