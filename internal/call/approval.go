package call

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/policy"
)

// LeaveApproval is for a hook that is about to have the harness ask the person.
// The token approves this call once, in a later run.
func (c *Call) LeaveApproval(verdict policy.Verdict) (token string, err error) {
	approval := state.Approval{Call: c.digest()}
	for _, finding := range verdict.Findings {
		approval.Questions = append(approval.Questions, question(finding))
	}
	token, err = c.Config.LeaveApproval(approval)
	if err != nil {
		return "", fmt.Errorf("the call needs approval, and there is nowhere to record one: %w", err)
	}
	return token, nil
}

// ApproveBy returns an Approve that claims what LeaveApproval left.
func (c *Call) ApproveBy(token string) func(policy.Verdict) (bool, error) {
	return func(verdict policy.Verdict) (bool, error) {
		approval, err := c.Config.ClaimApproval(token)
		switch {
		case err != nil:
			return false, err
		case approval.Call != c.digest():
			return false, errors.New("the approval is for another command")
		case !answers(approval, verdict):
			return false, errors.New("the approval was given for other findings; make the call again")
		}
		return true, nil
	}
}

func (c *Call) digest() string {
	return state.Digest(fmt.Appendf(nil, "%q %q %q", c.Request.Command, c.Config.Abs(c.Request.Dir), c.Request.Env))
}

func question(f policy.Finding) state.Question {
	return state.Question{Code: string(f.Code), Subject: f.Subject}
}

// answers reports whether the person was asked about all that the verdict asks.
// A hook cannot see the shell's variables, so a yes to "git $verb" as an unknown
// word is a yes to what it turns out to be.
func answers(approval state.Approval, verdict policy.Verdict) bool {
	unknown := []policy.Code{policy.UnresolvedPath, policy.UnresolvedCommand, policy.UnresolvedRule}
	wasUnknown := func(q state.Question) bool { return slices.Contains(unknown, policy.Code(q.Code)) }
	isNew := func(f policy.Finding) bool { return !slices.Contains(approval.Questions, question(f)) }
	return slices.ContainsFunc(approval.Questions, wasUnknown) || !slices.ContainsFunc(verdict.Findings, isNew)
}
