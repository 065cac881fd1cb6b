package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/confine/kernel"
	"github.com/shellguard/shellguard/internal/runner"
)

func (s *Sandbox) idle() bool { return s.mode == "off" || runtime.GOOS != "linux" }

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
		p.Env = append(slices.DeleteFunc(slices.Clone(p.Env), func(entry string) bool { return strings.HasPrefix(entry, "TMPDIR=") }), "TMPDIR="+scratch)
	}
	err = withHelper(s.plan(p, scratch), p, func(helper runner.Process) (err error) {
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
	plan := s.plan(p, "")
	if !plan.Namespaces || kernel.Privileged() {
		if err := p.PassInherited(); err != nil {
			return err
		}
		return kernel.Exec(plan, program(p))
	}
	var status syscall.WaitStatus
	err := withHelper(plan, p, func(helper runner.Process) (err error) {
		status, err = runner.StandIn(helper)
		return err
	})
	if err == nil {
		runner.ExitAs(status)
	}
	return err
}

func program(p runner.Process) kernel.Program {
	return kernel.Program{Path: p.Path, Dir: p.Dir, Args: p.Args, Env: p.Env}
}

// withHelper has run start and await a helper that becomes p. An error from run
// must mean that nothing was started.
func withHelper(plan kernel.Plan, p runner.Process, run func(helper runner.Process) error) error {
	order, err := runner.AnonymousFile()
	if err != nil {
		return err
	}
	defer order.Close()
	helper, err := kernel.NewHelper(order, plan, program(p))
	if err != nil {
		return err
	}
	process := runner.Process{Path: helper.Path, Args: helper.Args, Inherit: append(slices.Clip(p.Inherit), order)}
	if plan.Namespaces && !kernel.Privileged() {
		process.Attr = kernel.UserNamespace()
	}
	if err = run(process); err != nil && process.Attr != nil && !plan.NeedNamespaces {
		process.Attr = nil // the helper then finds that it cannot mount, and does without
		err = run(process)
	}
	return errors.Join(err, helper.Failure())
}
