package call

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/audit"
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
	approval := approvals.Approval{Call: c.digest(), CallID: c.ID, Once: c.isAllowedOnce}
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
	c.approve = func(verdict policy.Verdict) (bool, error) {
		return verdict.Decision == policy.Ask && verdict.IsAnsweredAnywhereBy(c.carried), nil
	}
}

func (c *Call) checkApproval(approval approvals.Approval, verdict policy.Verdict) error {
	isSameCall := approval.Call == c.digest() || approval.Once && approval.Call == c.gistDigest()
	// A retry's filters move the words after them.
	isAnswered := verdict.IsAnsweredBy(findingsOf(approval)) || approval.Once && verdict.IsAnsweredAnywhereBy(findingsOf(approval))
	switch {
	case !isSameCall:
		return errors.New("the approval is for another command")
	case verdict.Decision == policy.Deny && !approval.Once, !isAnswered:
		return errors.New("the approval was given for other findings; make the call again")
	case verdict.Decision == policy.Deny && !c.Policy.IsCuredByGrants(c.fullRequest(), verdict):
		return errors.New("the call would reach something that no approval opens")
	}
	return nil
}

func (c *Call) digest() string { return c.digestWith(c.Request.Command) }

// gistDigest is the same for a call and for a retry that only shapes its output in another way.
func (c *Call) gistDigest() string { return c.digestWith(approvals.Gist(c.Request.Command)) }

func (c *Call) digestWith(command string) string {
	r := c.Request
	identity := fmt.Appendf(nil, "%q %q %q %#v %q", command, c.Config.Abs(r.Dir), r.Env, r.Files, r.URLs)
	if c.prompt != nil {
		identity = fmt.Appendf(identity, " %q %q", c.Caller.Tool, c.prompt.detail)
	} else if c.pushedHead != "" { // the same words on another branch are another call
		identity = fmt.Appendf(identity, " %q", c.pushedHead)
	}
	return files.Digest(identity)
}

// Redact returns a command as the log would have it.
func (c *Call) Redact(command string) string {
	return audit.LineOf(c.Config, audit.Event{Request: policy.Request{Command: command, Env: c.Request.Env}, Secrets: c.Secrets().Known()}).Command
}

// shownForApproval names the call to the person who is to approve it later.
func (c *Call) shownForApproval() string {
	text := cmp.Or(c.Request.Command, c.summary())
	if c.prompt != nil && c.prompt.detail != "" {
		text += " # " + c.prompt.detail
	}
	return c.Redact(text)
}

func findingsOf(approval approvals.Approval) (findings []policy.Finding) {
	for _, q := range approval.Questions {
		findings = append(findings, policy.Finding{Code: policy.Code(q.Code), Subject: q.Subject, Access: q.Access, Start: q.Start, End: q.End})
	}
	return findings
}

// claimOnce reports whether the person has run "shellguard allow once" for this call, and uses that up.
// A call that needs more than they gave leaves it for the one that they meant.
func (c *Call) claimOnce(verdict policy.Verdict) bool {
	for _, name := range slices.Compact([]string{c.gistDigest(), c.digest()}) {
		approval, err := approvals.Peek(c.Config.Place, approvals.AllowedOnce, name)
		if err == nil && c.checkApproval(approval, verdict) == nil {
			_, err = approvals.Claim(c.Config.Place, approvals.AllowedOnce, name)
			c.isAllowedOnce = err == nil
			return c.isAllowedOnce
		}
	}
	return false
}

// MayPrompt reports whether a question about this call is one for a prompt: the person is here, and has not answered it yet.
func (c *Call) MayPrompt() bool {
	_, unanswered := approvals.Peek(c.Config.Place, approvals.AllowedOnce, c.gistDigest())
	return unanswered != nil && !approvals.IsAway(c.Config.Place)
}

// offerOnce keeps a stopped call for "shellguard allow once", and gives the verdict its id.
// A question that nobody is asked now waits for the person.
func (c *Call) offerOnce(verdict *policy.Verdict) {
	if !verdict.MayBeApproved() {
		verdict.CallID = c.ID
		return
	}
	place := c.Config.Place
	verdict.Away = approvals.IsAway(place)
	stop := c.approvalOf(*verdict)
	stop.Call, stop.Once, stop.Command, stop.Dir = c.gistDigest(), true, c.shownForApproval(), path.Clean(c.Config.Abs(c.Request.Dir))
	if approvals.Leave(place, approvals.Stopped, c.ID, stop) != nil {
		return // an id that leads nowhere would only mislead
	}
	verdict.CallID = c.ID
	switch {
	case verdict.Away, verdict.Decision == policy.Ask && !c.IsAsked:
		line := audit.LineOf(c.Config, c.event(Admission{Verdict: *verdict}))
		_ = approvals.Keep(place, approvals.Waiting{Project: c.Config.Project(), WhileAway: verdict.Away, Line: line, Approval: stop}) // the log still has it
	case verdict.Decision == policy.Ask:
		c.SettleQuestion()
	}
}

// SettleQuestion drops the waiting question about this call, which the person has now been asked or no longer needs to be.
func (c *Call) SettleQuestion() { approvals.Settle(c.Config.Place, c.gistDigest()) }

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
