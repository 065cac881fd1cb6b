package call

import (
	"slices"

	"github.com/shellguard/shellguard/internal/call/approvals"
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
	hasGrants := c.Remembers() && c.Policy.GrantsFor(verdict.Findings) != nil
	if willAsk && (hasGrants || slices.ContainsFunc(verdict.Findings, isDecidedOnce)) {
		_ = approvals.Leave(c.Config.Place, approvals.Asked, c.pairing(), c.approvalOf(verdict)) // then the person is asked again
	} else if c.Config.Bool(config.RememberApprovals) || c.Config.Bool(config.CheckpointsEnabled) {
		_, _ = approvals.Claim(c.Config.Place, approvals.Asked, c.pairing()) // an earlier no to the same call must not pass for a yes
	}
}

// Withdraw is for an admitted call that will not run, or will come again through Run.
func (c *Call) Withdraw() { c.checkpoint.abandon() }

// Answered is for the harness's report that a call is over. If it ran, the person has said yes to what was asked.
func (c *Call) Answered(ran bool) {
	c.checkpoint.call = c
	if asked, err := approvals.Claim(c.Config.Place, approvals.Asked, c.pairing()); err == nil && ran {
		c.remember(asked)
		c.checkpoint.accept(findingsOf(asked))
	}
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
