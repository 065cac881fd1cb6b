package call

import (
	"errors"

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
// Linux's does that with a mount, and macOS's with EPERM. A folder's mere mode gives EACCES.
func (r *run) isInOuter() bool {
	err := unix.Access(r.Config.StateDir(), unix.W_OK)
	return errors.Is(err, unix.EROFS) || errors.Is(err, unix.EPERM)
}

// enterOuter takes the hook's word for the settings, but not for this command's being in the sandbox.
// Outside it, the call is confined and recorded like any other.
func (r *run) enterOuter() error {
	switch {
	case r.order.Outer == "":
	case r.isInOuter():
		r.Outer, r.isUnrecorded = r.order.Outer, true
	case r.order.Outer == OuterPromised:
		return errors.New("the harness has started this command outside its sandbox, and nobody was asked; " +
			"the user must restart the harness with its sandbox on, or run `shellguard doctor`")
	}
	return nil
}
