package call

import (
	"errors"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/sandbox/confine"
)

// An Outer says that a harness's own sandbox runs a command in place of shellguard's, and what
// the hook has found of it. The hook then saves and logs, since nothing inside can. The zero value is for none.
type Outer string

const (
	// OuterOpen may let the command do more than the policy does.
	OuterOpen Outer = "open"
	// OuterHolds has settings that are no wider than the policy.
	OuterHolds Outer = "holds"
	// OuterPromised holds, and the hook has skipped a prompt for that reason.
	OuterPromised Outer = "promised"
)

// Holds implements [policy.Sandbox].
func (o Outer) Holds(string) error {
	if o == OuterHolds || o == OuterPromised {
		return nil
	}
	return errors.New("the harness's sandbox does not hold it to the policy")
}

// sandboxFor returns shellguard's own sandbox under a policy, which is off inside a harness's.
func (c *Call) sandboxFor(s Setup) (*confine.Sandbox, error) {
	terms := s.SandboxTerms()
	if c.Outer != "" && terms.Mode != "required" {
		terms.Mode = "off"
	}
	return confine.ForCommands(terms)
}

// isInOuter observes whether this process is in the harness's sandbox, which closes shellguard's state.
func (r *run) isInOuter() bool {
	err := unix.Access(r.Config.StateDir(), unix.W_OK)
	return r.Outer != "" && (errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission))
}

// enterOuter takes the hook's word for the settings, but not for this command's being in the sandbox.
func (r *run) enterOuter() error {
	r.Outer, r.isUnrecorded = r.order.Outer, r.order.Outer != ""
	switch {
	case r.Outer == "" || r.isInOuter():
	case r.Outer == OuterPromised:
		return errors.New("the harness has started this command outside its sandbox, and nobody was asked; " +
			"the user must restart the harness with its sandbox on, or run `shellguard doctor`")
	default:
		r.Outer = OuterOpen
	}
	return nil
}
