package install

import (
	"cmp"
	"fmt"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
)

// HarnessSandbox is the value of --sandbox with which the harness's own sandbox holds commands.
const HarnessSandbox = "harness"

// InHarnessSandbox reports whether the harness's own sandbox stands in for shellguard's.
func (f HookFlags) InHarnessSandbox() bool { return f.Sandbox == HarnessSandbox }

// SandboxPlan returns what the settings of the harness's sandbox should hold for this project, under a hook's flags.
func (t Target) SandboxPlan(flags HookFlags) (*export.Plan, error) {
	if t.Harness.Sandbox == nil {
		return nil, fmt.Errorf("shellguard cannot set up a sandbox of %s's own", t.Harness.Title)
	}
	options := flags.PolicyOptions()
	setup, err := call.Load(options)
	if err == nil && setup.Config.ProjectRoot != setup.Config.Dir { // harnesses are started at the top
		options.Dir = cmp.Or(setup.Config.ProjectRoot, setup.Config.Dir)
		setup, err = call.Load(options)
	}
	if err != nil {
		return nil, err
	}
	if setup.Config.Text(config.ConfineMode) == "required" {
		return nil, fmt.Errorf(`the policy has mode = "required", which only shellguard's own sandbox meets`)
	}
	return t.Harness.Sandbox.Plan(setup, options)
}

// SetSandbox writes the settings of the harness's sandbox if the user's hook has flags that call for them, and else takes them out.
func (t Target) SetSandbox(flags HookFlags) error {
	switch {
	case t.Project || t.Harness.Sandbox == nil:
		return nil
	case !flags.InHarnessSandbox():
		return t.Harness.Sandbox.Uninstall(t.Place)
	}
	plan, err := t.SandboxPlan(flags)
	if err != nil {
		return err
	}
	return plan.Install()
}

// RefreshSandbox passes a changed policy on to the harness's sandbox, if that is in use. It reports whether anything has changed.
func (t Target) RefreshSandbox() (hasChanged bool, err error) {
	hook, _ := t.Installed()
	if !hook.Flags.InHarnessSandbox() {
		return false, nil
	}
	plan, err := t.SandboxPlan(hook.Flags)
	if err != nil {
		return false, err
	}
	return plan.Refresh()
}
