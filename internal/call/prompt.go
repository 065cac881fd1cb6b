package call

import (
	"cmp"

	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/policy"
)

// A prompt is the harness's own question about a call.
type prompt struct {
	// detail is whatever tells the call from others, besides its request.
	detail string
}

// AnswerPrompt is for a harness that is about to ask the person about this call by itself. The admission
// is approved after "shellguard allow once", and marked Away if the call is refused. Otherwise the prompt goes ahead.
func (c *Call) AnswerPrompt(detail string) (a Admission) {
	c.ID, c.prompt = cmp.Or(c.ID, newID()), &prompt{detail}
	a.Verdict = policy.OwnPrompt()
	a.Approved = c.claimOnce(a.Verdict)
	if !a.Approved && !approvals.IsAway(c.Config.Place) {
		c.SettleQuestion()
		return a
	}
	if !a.Approved {
		c.offerOnce(&a.Verdict)
	}
	_, _ = c.log(a, nil) // the call's own line has told of a log that fails
	return a
}

// PassPrompt has a yes to this call answer the harness's own prompt too, if that follows at once.
func (c *Call) PassPrompt() {
	prompted := *c
	prompted.prompt, prompted.isAllowedOnce = &prompt{}, true
	yes := prompted.approvalOf(policy.OwnPrompt())
	_ = approvals.LeaveBriefly(c.Config.Place, approvals.AllowedOnce, prompted.gistDigest(), yes) // then the harness asks
}

// ForgetPromptAnswer makes sure that no earlier yes answers the prompt in which the harness puts shellguard's question.
func (c *Call) ForgetPromptAnswer(detail string) {
	prompted := *c
	prompted.prompt = &prompt{detail}
	_, _ = approvals.Claim(c.Config.Place, approvals.AllowedOnce, prompted.gistDigest()) // there is seldom one
}
