package call

import (
	"errors"
	"fmt"
	"time"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// sessionLifetime is how long a remembered yes lasts at most. A harness does not say when a session ends.
const sessionLifetime = 24 * time.Hour

// LeaveApproval stores the person's yes, or the question that they are about to be asked.
// The token approves this call once, in a later run.
func (c *Call) LeaveApproval(verdict policy.Verdict) (token string, err error) {
	token, err = approvals.LeaveWithToken(c.Config.Place, c.approvalOf(verdict))
	if err != nil {
		return "", fmt.Errorf("the call needs approval, and there is nowhere to record one: %w", err)
	}
	return token, nil
}

func (c *Call) approvalOf(verdict policy.Verdict) approvals.Approval {
	approval := approvals.Approval{Call: c.digest(), Once: c.isAllowedOnce}
	for _, f := range verdict.Findings {
		approval.Questions = append(approval.Questions, approvals.Question{Code: string(f.Code), Subject: f.Subject, Access: f.Access, Start: f.Start, End: f.End})
	}
	approval.Grants = c.Policy.GrantsFor(verdict.Findings)
	return approval
}

// approveBy returns a function that claims what LeaveApproval left.
func (c *Call) approveBy(token string) func(policy.Verdict) (bool, error) {
	return func(verdict policy.Verdict) (bool, error) {
		approval, err := approvals.ClaimByToken(c.Config.Place, token)
		if err == nil {
			err = c.checkApproval(approval, verdict)
		}
		if err == nil && !approval.Once && !c.isAnsweredLater {
			c.remember(approval)
		}
		return err == nil, err
	}
}

// carryOver takes a yes that was given before another hook rewrote the command. It grants
// what it would have, and answers the same questions wherever in the command they now arise.
func (c *Call) carryOver(token string) {
	approval, err := approvals.ClaimByToken(c.Config.Place, token)
	if err != nil {
		return
	}
	c.Setup, c.carried = NewSetup(c.Config.WithGrants(approval.Grants)), findingsOf(approval)
	c.approve = func(verdict policy.Verdict) (bool, error) { return verdict.IsAnsweredAnywhereBy(c.carried), nil }
}

func (c *Call) checkApproval(approval approvals.Approval, verdict policy.Verdict) error {
	switch {
	case approval.Call != c.digest():
		return errors.New("the approval is for another command")
	case verdict.Decision == policy.Deny && !approval.Once, !verdict.IsAnsweredBy(findingsOf(approval)):
		return errors.New("the approval was given for other findings; make the call again")
	case verdict.Decision == policy.Deny && !c.Policy.IsCuredByGrants(c.fullRequest(), verdict):
		return errors.New("the call would reach something that no approval opens")
	}
	return nil
}

func (c *Call) digest() string {
	r := c.Request
	return files.Digest(fmt.Appendf(nil, "%q %q %q %#v %q", r.Command, c.Config.Abs(r.Dir), r.Env, r.Files, r.URLs))
}

func findingsOf(approval approvals.Approval) (findings []policy.Finding) {
	for _, q := range approval.Questions {
		findings = append(findings, policy.Finding{Code: policy.Code(q.Code), Subject: q.Subject, Access: q.Access, Start: q.Start, End: q.End})
	}
	return findings
}

// claimOnce reports whether the person has run "shellguard allow once" for this call, and uses that up.
func (c *Call) claimOnce(verdict policy.Verdict) bool {
	approval, err := approvals.Claim(c.Config.Place, approvals.AllowedOnce, c.digest())
	c.isAllowedOnce = err == nil && c.checkApproval(approval, verdict) == nil
	return c.isAllowedOnce
}

// offerOnce keeps a stopped call for "shellguard allow once", and gives the verdict its id.
func (c *Call) offerOnce(verdict *policy.Verdict) {
	stop := c.approvalOf(*verdict)
	stop.Once, stop.Command, stop.Dir = true, c.summary(), c.Config.Abs(c.Request.Dir)
	if verdict.MayBeApproved() && approvals.Leave(c.Config.Place, approvals.Stopped, c.ID, stop) != nil {
		return // an id that leads nowhere would only mislead
	}
	verdict.CallID = c.ID
}

// AllowOnce lets the stopped call with an id go ahead, the next time that it is made.
func AllowOnce(place dirs.Place, id string) (approvals.Approval, error) {
	stop, err := approvals.Claim(place, approvals.Stopped, id)
	if err != nil {
		return stop, fmt.Errorf("no stopped call %q is waiting: the id is wrong, used or expired, or the policy denies that call outright", id)
	}
	return stop, approvals.Leave(place, approvals.AllowedOnce, stop.Call, stop)
}

// remember keeps the grants as the person was shown them. The call may since have changed what they would be.
func (c *Call) remember(approval approvals.Approval) {
	if !c.Remembers() {
		return
	}
	for _, grant := range approval.Grants {
		grant.Project, grant.Session, grant.Expires = c.Config.Project(), c.Caller.Session, time.Now().Add(sessionLifetime)
		_ = config.StoreGrant(c.Config.Place, grant) // then the person is asked again
	}
}

// Remembers reports whether what a yes grants holds for the rest of the session.
func (c *Call) Remembers() bool {
	return c.Caller.Session != "" && c.Config.Bool(config.RememberApprovals)
}
