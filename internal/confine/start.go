package confine

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/confine/kernel"
	"github.com/shellguard/shellguard/internal/runner"
)

func (s *Sandbox) idle() bool { return s.terms.Mode == "off" || runtime.GOOS != "linux" }

// Run is [runner.Run] inside the sandbox.
func (s *Sandbox) Run(p runner.Process, o runner.Options) (result runner.Result, err error) {
	if s.idle() {
		return runner.Run(p, o)
	}
	var scratch string
	if s.root != "" {
		// The system's own temporary directory may hold the root's siblings.
		if scratch, err = os.MkdirTemp("", "shellguard-"); err != nil {
			return result, fmt.Errorf("cannot make a temporary directory for the program: %w", err)
		}
		defer os.RemoveAll(scratch)
		p.Env = runner.WithVariable(p.Env, "TMPDIR", scratch)
	}
	announce := o.Started
	err = s.launch(p, scratch).through(func(helper runner.Process, started func()) (err error) {
		o.Started = func(pid int) {
			if announce != nil {
				announce(pid)
			}
			started()
		}
		result, err = runner.Run(helper, o)
		return err
	})
	return result, err
}

// Exec is [runner.Exec] inside a sandbox for commands: it returns only if p did not start.
func (s *Sandbox) Exec(p runner.Process) error {
	if s.idle() {
		return runner.Exec(p)
	}
	l := s.launch(p, "")
	if !l.namespaces || kernel.Privileged() {
		if err := p.PassInherited(); err != nil {
			return err
		}
		return kernel.Exec(l.plan(), l.program())
	}
	var status syscall.WaitStatus
	err := l.through(func(helper runner.Process, started func()) (err error) {
		status, err = runner.StandIn(helper, started)
		return err
	})
	if err == nil {
		runner.ExitAs(status)
	}
	return err
}

// A launch is a process to be started under a plan.
type launch struct {
	process runner.Process
	// plan is made while the helper starts, which takes about as long.
	plan                       func() kernel.Plan
	namespaces, needNamespaces bool
}

func (s *Sandbox) launch(p runner.Process, scratch string) launch {
	return launch{
		process:        p,
		plan:           func() kernel.Plan { return s.plan(p, scratch) },
		namespaces:     s.terms.Namespaces,
		needNamespaces: s.restsOnNamespaces(),
	}
}

func (l launch) program() kernel.Program {
	return kernel.Program{Path: l.process.Path, Dir: l.process.Dir, Args: l.process.Args, Env: l.process.Env}
}

// through has run start a helper, call started, and wait for the program that
// the helper becomes. An error from run must mean that nothing was started.
func (l launch) through(run func(helper runner.Process, started func()) error) error {
	helper, err := kernel.NewHelper()
	if err != nil {
		return err
	}
	process := runner.Process{Path: helper.Path, Args: helper.Args, Inherit: append(slices.Clip(l.process.Inherit), helper.Socket)}
	if l.namespaces && !kernel.Privileged() {
		process.Attr = kernel.UserNamespace()
	}
	var unsent error
	order := func() { unsent = helper.Order(l.plan(), l.program()) }
	if err = run(process, order); err != nil && process.Attr != nil && !l.needNamespaces {
		process.Attr = nil // the helper then finds that it cannot mount, and does without
		err = run(process, order)
	}
	return cmp.Or(err, unsent, helper.Close())
}
