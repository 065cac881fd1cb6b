package setup

import (
	"context"
	"fmt"

	"github.com/shellguard/shellguard/internal/agents/harness"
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

// chooseSandbox returns the hook's --sandbox. A harness that has none to offer gets shellguard's.
func chooseSandbox(ctx context.Context, choice string, h *harness.Harness, earlier install.HookFlags, s call.Setup) (string, error) {
	mode := s.Config.Text(config.ConfineMode)
	switch {
	case h.Sandbox == nil, choice == OwnSandbox:
		return "", nil
	case choice == install.HarnessSandbox, choice == "" && earlier.InHarnessSandbox():
		if mode == "required" {
			return "", fmt.Errorf(`the policy has mode = %q, which only shellguard's own sandbox meets`, mode)
		}
		if err := h.Sandbox.Lack(); err != nil {
			return "", fmt.Errorf("its sandbox would not start: %w", err)
		}
		return install.HarnessSandbox, nil
	}
	own := confine.Describe(s.SandboxTerms())
	ownHoldsAll := own.Confined() && own.HoldsNetwork() == nil
	if mode == "auto" && !ownHoldsAll && !s.Config.IsReportOnly() && h.Sandbox.Works(ctx) {
		return install.HarnessSandbox, nil
	}
	return "", nil
}
