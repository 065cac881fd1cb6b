package call

import (
	"errors"
	"fmt"

	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/policy"
)

// LeaveApproval is for a hook that is about to have the harness ask the person.
// The token approves this call once, in a later run.
func (c *Call) LeaveApproval(verdict policy.Verdict) (token string, err error) {
	approval := state.Approval{Call: c.digest()}
	for _, finding := range verdict.Findings {
		approval.Questions = append(approval.Questions, state.Question{Code: string(finding.Code), Subject: finding.Subject, Start: finding.Start, End: finding.End})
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
		case !verdict.IsAnsweredBy(findingsOf(approval)):
			return false, errors.New("the approval was given for other findings; make the call again")
		}
		return true, nil
	}
}

func (c *Call) digest() string {
	return state.Digest(fmt.Appendf(nil, "%q %q %q", c.Request.Command, c.Config.Abs(c.Request.Dir), c.Request.Env))
}

func findingsOf(approval state.Approval) (findings []policy.Finding) {
	for _, q := range approval.Questions {
		findings = append(findings, policy.Finding{Code: policy.Code(q.Code), Subject: q.Subject, Start: q.Start, End: q.End})
	}
	return findings
}
