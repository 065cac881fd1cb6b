// Package setup takes a user from nothing to protected: [NewPlan] works out the
// policy and the hooks, [Plan.Apply] writes them, and [Prove] sees them work.
package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/setup/doctor"
)

// A Plan is every change that setup would make. Making one writes nothing.
type Plan struct {
	Policy UserPolicy
	Hooks  []Hook
}

// A Hook is one harness's hook, as it should be.
type Hook struct {
	install.Target
	Flags install.HookFlags
	// Earlier is the hook that it replaces, if there is one.
	Earlier *install.Installation
	Change  install.Change
	// CanConfine says that shellguard's own sandbox works here.
	CanConfine bool
	// Err says why the harness's settings cannot be changed. The other hooks go ahead.
	Err error

	inForce call.Setup
}

// LeftOpen returns what the hook does not protect. It reads the harness's settings, so it comes after Apply.
func (h Hook) LeftOpen() []string { return doctor.LeftOpen(h.Harness, h.Place, h.Flags, h.inForce) }

// Present returns the harnesses that the user has.
func Present(place dirs.Place) []*harness.Harness {
	return slices.DeleteFunc(slices.Clone(harness.All), func(h *harness.Harness) bool { return !install.IsPresent(h, place) })
}

// NewPlan plans for the harnesses, whose hooks will call binary. sandbox is the choice of whose holds commands.
func NewPlan(ctx context.Context, place dirs.Place, binary string, harnesses []*harness.Harness, sandbox string) (*Plan, error) {
	policy, err := planPolicy(ctx, place)
	if err != nil {
		return nil, err
	}
	policy.planImport(place, harnesses)
	p := &Plan{Policy: policy}
	for _, h := range harnesses {
		p.Hooks = append(p.Hooks, planHook(ctx, install.Target{Harness: h, Place: place, Binary: binary}, policy.inForce, sandbox))
	}
	return p, nil
}

func planHook(ctx context.Context, target install.Target, users *config.Config, sandbox string) Hook {
	hook := Hook{Target: target}
	if earlier, ok := target.Installed(); ok {
		hook.Earlier, hook.Flags = &earlier, earlier.Flags
	}
	// A policy that the user chose for the hook stays, unless their own now does all that it did.
	if doctor.IsReplacedBySandboxed(hook.Flags.Preset) && users.Text(config.Preset) != "" {
		hook.Flags.Preset = ""
	}
	inForce := call.NewSetup(users)
	if hook.Flags.Preset != "" || hook.Flags.Policy != "" {
		if inForce, hook.Err = call.Load(hook.Flags.PolicyOptions()); hook.Err != nil {
			return hook
		}
	} else if doctor.GrantsNoFolder(users) {
		hook.Err = errors.New("your policy grants no folder, so every call would be refused; " + doctor.AddPreset(config.UserFiles(target.Place)[0]))
		return hook
	}
	if hook.Flags.Sandbox, hook.Err = chooseSandbox(ctx, sandbox, target, hook.Flags, inForce); hook.Err != nil {
		return hook
	}
	hook.CanConfine = doctor.CanConfine(target.Harness, inForce)
	hook.Flags.Wrap = hook.Flags.Wrap || hook.Flags.InHarnessSandbox() || hook.CanConfine || doctor.CanMask(target.Harness, inForce)
	hook.inForce = inForce
	hook.Flags.Approve, hook.Flags.ApproveContained = false, target.Harness.Approves
	hook.Change, hook.Err = target.Install(hook.Flags)
	return hook
}

// ChangesAnything reports whether Apply would write a file.
func (p *Plan) ChangesAnything() bool {
	return p.Policy.Change.Needed() || slices.ContainsFunc(p.Hooks, Hook.IsNeeded)
}

// IsNeeded reports whether the hook can be installed, and is not yet as it should be.
func (h Hook) IsNeeded() bool { return h.Err == nil && h.Change.Needed() }

// Apply writes the policy first, since a hook without one refuses every call.
func (p *Plan) Apply() error {
	if err := p.Policy.Change.Apply(); err != nil {
		return fmt.Errorf("cannot write %s, so no hook was installed: %w", p.Policy.Change.Path, err)
	}
	for i, hook := range p.Hooks {
		if hook.Err == nil {
			p.Hooks[i].Err = hook.SetSandbox(hook.Flags)
		}
		if !p.Hooks[i].IsNeeded() {
			continue
		}
		// Anew, as a harness that is running may have saved its settings while the user thought.
		change, err := hook.Install(hook.Flags)
		if err != nil {
			p.Hooks[i].Err = err
		} else if err := change.Apply(); err != nil {
			p.Hooks[i].Err = fmt.Errorf("cannot change %s: %w", change.Path, err)
		}
	}
	return nil
}
