package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
)

// The choices of whose sandbox holds commands, besides [install.HarnessSandbox].
// With none, a hook that uses the harness's goes on doing so, and the rest is as for AutoSandbox.
const (
	AutoSandbox = "auto"
	OwnSandbox  = "own"
)

// chooseSandbox returns the hook's --sandbox. A harness whose own cannot be used gets shellguard's, unless the user has chosen it.
func chooseSandbox(ctx context.Context, choice string, t install.Target, earlier install.HookFlags, s call.Setup) (string, error) {
	mode, theirs := s.Config.Text(config.ConfineMode), t.Harness.Sandbox
	isChosen := choice == install.HarnessSandbox || choice == "" && earlier.InHarnessSandbox()
	switch {
	case theirs == nil, choice == OwnSandbox:
		return "", nil
	case isChosen && mode == "required":
		return "", fmt.Errorf(`the policy has mode = %q, which only shellguard's own sandbox meets`, mode)
	case isChosen:
	case mode != "auto", s.Config.IsReportOnly(), confine.Describe(s.SandboxTerms()).HoldsFilesAndHosts():
		return "", nil
	}
	switch err := errors.Join(theirs.Conflict(t.Place), theirs.Try(ctx)); {
	case err == nil:
		return install.HarnessSandbox, nil
	case isChosen:
		return "", fmt.Errorf("its sandbox cannot be used: %w", err)
	}
	return "", nil
}

// Changes returns every file of the user's that Apply would write, as it would be.
func (p *Plan) Changes() ([]install.Change, error) {
	changes := []install.Change{p.Policy.Change}
	for _, hook := range p.Hooks {
		changes = append(changes, hook.Change)
		if hook.Err != nil || !hook.Flags.InHarnessSandbox() {
			continue
		}
		theirs := hook.Harness.Sandbox
		if path := theirs.UserPath(hook.Place); path != hook.Change.Path {
			old, _ := theirs.Read(path) // chooseSandbox has read it
			changes = append(changes, install.Change{Path: path, Old: old, New: old})
		}
		options := config.Options{File: hook.Flags.Policy, Preset: hook.Flags.Preset, Flow: hook.Flags.Flow, Place: hook.Place}
		if options.File == "" && options.Preset == "" && p.Policy.Change.Needed() {
			options.File, options.Content = p.Policy.Change.Path, p.Policy.Change.New
		}
		settings := &changes[len(changes)-1]
		var err error
		if settings.New, err = theirs.Preview(options, settings.New); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(changes, func(c install.Change) bool { return !c.Needed() }), nil
}
