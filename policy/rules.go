package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// A rule is an entry of [[tools.shell.rules]].
type rule struct {
	*config.Entry
	programs string // the spellings of its first word
	decision Decision
}

func newRule(e *config.Entry) rule {
	first, _, _ := strings.Cut(e.Text, " ")
	return rule{e, first, decisionNamed(e.Rule.Decision)}
}

func (r rule) deniesAllOf(program string) bool {
	return r.decision == Deny && !r.Rule.Exact && len(r.tokens()) == 1 && spells(r.programs, program)
}

func (r rule) isFromPreset() bool {
	return r.Origin.Source != nil && r.Origin.Source.Role == config.FromPreset
}

func compileRules(entries []*config.Entry) []rule {
	rules := make([]rule, len(entries))
	for i, e := range entries {
		rules[i] = newRule(e)
	}
	return rules
}

// selfCall holds under every policy.
var selfCall = rule{
	Entry:    &config.Entry{Text: "shellguard trust|init|install|uninstall|allow|revoke|review|away|hook|prefix|setup", Rule: &config.Rule{}},
	programs: "shellguard",
	decision: Deny,
}

// historyCalls hold under every policy too. Listing the calls needs no question.
var historyCalls = []rule{
	askAboutSelf("shellguard rewind **", "This takes back earlier calls."),
	askAboutSelf("shellguard undo", "This takes back an earlier call."),
	askAboutSelf("shellguard diff", "This shows saved copies of files, which the policy may keep from commands."),
}

func askAboutSelf(command, reason string) rule {
	return rule{Entry: &config.Entry{Text: command, Rule: &config.Rule{Reason: reason}}, programs: "shellguard", decision: Ask}
}

// A ruling is what the rules together made of one call.
type ruling struct {
	admitted bool // an allow rule matches, so the program needs no listing
	stopped  bool // a deny or ask rule matches
}

// applyRules reports every deny and ask rule that matches, so the strictest
// wins. The one exception is an ask for which there is a narrower allow.
func (c *checker) applyRules(name string, r effects.Run) (result ruling) {
	for _, rule := range c.rules {
		switch fit := rule.fit(name, r.Call); {
		case fit == no: // it says nothing of this call
		case rule.decision == Allow:
			result.admitted = result.admitted || fit == yes
		case rule.isOverruled(name, r.Call): // so there is no finding
		case result.stopped && rule.isFromPreset() && strings.HasSuffix(rule.Text, programs.NotKnownToRead): // a closer rule has said why
		case fit == maybe && name == "kill" && rule.isFromPreset() && c.isHeld(): // kill -9 $(cat server.pid)
		case fit == maybe:
			c.reportPossibleMatch(rule, name, r)
		default:
			result.stopped = true
			c.reportMatch(rule, name, r)
		}
	}
	switch at := slices.IndexFunc(historyCalls, func(call rule) bool { return call.fit(name, r.Call) != no }); {
	case at < 0:
	case c.isSupervised(): // a yes would not help
		c.deny(r.Segment, SelfCall, "a confined command cannot reach the checkpoints", "Ask the user to run it.")
	default:
		c.reportMatch(historyCalls[at], name, r)
	}
	switch selfCall.fit(name, r.Call) {
	case yes:
		c.deny(r.Segment, SelfCall, "a guarded command may not change what shellguard trusts or allows, or where it is installed", "Ask the user to run it.")
	case maybe:
		c.reportPossibleMatch(selfCall, name, r)
	}
	return result
}

// isOverruled reports whether an allow rule takes this call out of an ask rule,
// as "kubectl get" does out of "kubectl". The merge has said which allow rules
// may try: those of the ask's own version 2 file, and any against a preset's ask.
func (r rule) isOverruled(name string, call *programs.Invocation) bool {
	return slices.ContainsFunc(r.Exceptions, func(e *config.Entry) bool {
		allow := newRule(e)
		return allow.fit(name, call) == yes && allow.beats(r)
	})
}

func (c *checker) reportRule(r rule, run effects.Run, f Finding) {
	switch {
	case c.mayBeWaived(r) && !run.Remote:
		c.waivable = append(c.waivable, waivable{f, run})
	case r.asksAboutEveryPush() && f.Code == RuleMatched && !run.Remote:
		c.reportPush(run, f)
	default:
		c.report(run.Segment, f)
	}
}

func (c *checker) reportMatch(r rule, name string, run effects.Run) {
	hint := r.Rule.Reason
	if r.decision == Ask {
		hint = strings.TrimSpace(hint + " The user must approve it, or run it.")
	} else if hint == "" {
		hint = "Do this another way, or ask the user to run it."
	}
	c.reportRule(r, run, Finding{
		Decision: r.decision, Code: RuleMatched, Subject: name, Origin: originOf(r.Entry),
		Message: describeCall(name, run.Call) + " meets " + r.describe(),
		Hint:    hint,
	})
}

// reportPossibleMatch is for a call such as git push "$(cat flags)".
func (c *checker) reportPossibleMatch(r rule, name string, run effects.Run) {
	hint := "Write the word out; if it comes from another command, run that first."
	if r.Rule.Reason != "" {
		hint += " The rule's reason: " + r.Rule.Reason
	}
	decision := Ask
	if c.config.Text(config.OnUnresolved) == "deny" {
		decision = Deny
	}
	c.reportRule(r, run, Finding{
		Decision: decision, Code: UnresolvedRule, Subject: name, Origin: originOf(r.Entry),
		Message: "with a word that is not known until the command runs, " + describeCall(name, run.Call) + " could meet " + r.describe(),
		Hint:    hint,
	})
}
