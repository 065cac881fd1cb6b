package call

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// An Order is a call that is to be run, as its caller states it.
//
// Each order gets a process of its own, its owner, which does all the work. The
// caller only waits. So the caller can end with the command while the owner
// stays with a server that the command left running, and a caller that is
// killed leaves nothing half done.
type Order struct {
	// Policy and Flags say what to load. The environment is this process's.
	Policy policy.Options
	Flags  []config.Flag
	// Sources, if set, is the fingerprint of the policy that a hook has judged the command by.
	Sources string

	Command, Dir string
	Env          map[string]string

	Caller audit.Caller
	// ID joins the call's lines in the log. If it is empty, the owner makes one up.
	ID string
	// Approval, if set, is the token of the person's yes to this call.
	Approval string
	// IsRewritten says that another hook has changed the command since the person was asked.
	IsRewritten bool
	// Replaces, if set, names the checkpoint that a hook has taken in case the call did not come here.
	Replaces string
	// Outer is set if the harness runs this in its own sandbox.
	Outer Outer
	// UserShell, if set, runs the command, with the functions in the file Startup.
	UserShell, Startup string
	// AsksAtTerminal puts an ask to the person, instead of refusing it.
	AsksAtTerminal bool

	Timeout time.Duration
	// Capture puts the output in the result, up to MaxOutput bytes of each stream or the default.
	Capture   bool
	MaxOutput int
	// DirFD, if it is not 0, is a descriptor that gets the directory in which the shell ends.
	DirFD int
}

// Run has the order carried out on this process's streams, and passes signals
// on. An error means that shellguard failed. If the command needs no supervisor,
// it takes this process's place.
func (o Order) Run() (Result, error) {
	signals := runner.CatchSignals()
	defer signal.Stop(signals)
	restoreTerminal := runner.SaveTerminal()
	owner, pid, err := o.startOwner([]uintptr{0, 1, 2}, nil)
	if err != nil {
		return Result{}, err
	}
	defer owner.Close()
	go runner.PassSignals(signals, pid)
	runner.PassStops(pid)
	return o.await(owner, pid, restoreTerminal)
}

// RunDetached is Run for a server, which has many calls at once. The command
// has no terminal and no input, and ends when ctx does.
func (o Order) RunDetached(ctx context.Context) (Result, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return Result{}, err
	}
	defer null.Close()
	o.Capture = true
	owner, pid, err := o.startOwner([]uintptr{null.Fd(), null.Fd(), 2}, &syscall.SysProcAttr{Setsid: true})
	if err != nil {
		return Result{}, err
	}
	defer owner.Close()
	defer context.AfterFunc(ctx, owner.Interrupt)()
	return o.await(owner, pid, func() {})
}

func (o Order) startOwner(streams []uintptr, attr *syscall.SysProcAttr) (_ *child.Child, pid int, err error) {
	place, err := dirs.NewPlace(o.Policy.Dir, nil)
	if err != nil {
		return nil, 0, err
	}
	owner, err := child.New(ownerRole, supervisor.Label(config.ProjectAt(place)))
	if err != nil {
		return nil, 0, err
	}
	owner.Process.Env, owner.Process.Attr, owner.Process.Outlives = place.Env, attr, true
	if pid, err = runner.Spawn(owner.Process, streams); err != nil {
		owner.Close()
		return nil, 0, err
	}
	owner.Started()
	_ = owner.Send(o) // if the owner has died, await says so
	return owner, pid, nil
}

// await returns the owner's result. If the owner dies without one, it calls cleanUp.
func (o Order) await(owner *child.Child, pid int, cleanUp func()) (Result, error) {
	var r reply
	if owner.Receive(&r) != nil {
		ended := runner.Wait(pid)
		cleanUp()
		result := Result{ExitCode: ended.Status, Signal: ended.Signal}
		finishRollback(pid, &result)
		if ended.Signal != 0 && !o.Capture {
			return result, nil
		}
		lines := append([]string{"the call was cut short, and the command may have run in part"}, result.Notes...)
		return Result{}, errors.New(strings.Join(lines, "\n"))
	}
	if r.Lingers {
		go runner.Wait(pid)
	} else {
		runner.Wait(pid)
	}
	if p := r.Unsupervised; p != nil {
		return Result{}, p.Exec()
	}
	return r.result()
}
