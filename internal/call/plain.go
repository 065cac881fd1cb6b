package call

import (
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// HandOver is for a call that has been admitted, and that the harness will run
// by itself, perhaps after asking. It takes the checkpoint, and returns a warning if that falls short.
func (c *Call) HandOver(verdict policy.Verdict, willAsk bool) (warning string) {
	c.NoteQuestion(verdict, willAsk)
	return c.checkpoint.take(verdict)
}

// NoteQuestion keeps what the harness is about to ask the person, until it reports the call's end.
func (c *Call) NoteQuestion(verdict policy.Verdict, willAsk bool) {
	if !willAsk {
		_, _ = approvals.Claim(c.Config.Place, approvals.Asked, c.pairing()) // an earlier no to the same call must not pass for a yes
		return
	}
	question := c.approvalOf(verdict)
	if !c.Remembers() {
		question.Grants = nil
	}
	_ = approvals.Leave(c.Config.Place, approvals.Asked, c.pairing(), question) // then the person is asked again
}

// Withdraw is for an admitted call that will not run, or will come again through Run.
func (c *Call) Withdraw() { c.checkpoint.abandon() }

// Answered is for the harness's report that a call is over. If it ran, the person has said yes to what was asked.
func (c *Call) Answered(ran bool) {
	c.checkpoint.call = c
	if asked, err := approvals.Claim(c.Config.Place, approvals.Asked, c.pairing()); err == nil && ran {
		c.remember(asked)
		c.checkpoint.accept(findingsOf(asked))
		c.logApproval(asked)
	}
}

// logApproval adds the person's yes to the call that the hook has logged as a question.
func (c *Call) logApproval(asked approvals.Approval) {
	if asked.CallID == "" { // an earlier release asked
		return
	}
	yes := audit.Event{Caller: c.Caller, CallID: asked.CallID, Verdict: policy.Verdict{Decision: policy.Ask}, Approved: true}
	_, _ = audit.Record(c.Config, yes) // the call's first line tells of a log that fails
}

// End is Answered for a call that was handed over, and records what it has changed.
func (c *Call) End(ran bool) error {
	c.Answered(ran)
	store := Store(c.Config.Place)
	root, found := store.FindProject(c.Config.Dir)
	if !found || !c.Config.Bool(config.CheckpointsEnabled) {
		return nil
	}
	project, err := c.Checkpoints(store, root)
	if err != nil {
		return err
	}
	c.checkpoint.project = project
	return c.checkpoint.finish()
}
