package policy

import (
	"fmt"
	"path"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
)

// HarnessRules are a harness's own rules about commands. A hook that rewrites a
// command hides it from them, so the check applies them in the harness's place.
type HarnessRules interface {
	// Stops returns the rule that denies a simple command or asks about it, if one does.
	Stops(words []string) (HarnessRule, bool)
}

// A HarnessRule is one of [HarnessRules].
type HarnessRule struct {
	Decision Decision
	// Text is the rule as it is written, and Origin is where.
	Text, Origin string
}

func (c *checker) checkHarnessRules(r effects.Run) {
	if c.request.HarnessRules == nil {
		return
	}
	words := []string{partial.Show(r.Name.Text)}
	for _, arg := range r.Args {
		words = append(words, partial.Show(arg.Text))
	}
	rule, stops := c.request.HarnessRules.Stops(words)
	if !stops {
		return
	}
	hint := "Do this another way, or ask the user to run it."
	if rule.Decision == Ask {
		hint = "The user must approve it, or run it."
	}
	name := path.Base(words[0])
	c.report(r.Segment, Finding{
		Decision: rule.Decision, Code: RuleMatched, Subject: name, Origin: rule.Origin,
		Message: fmt.Sprintf("%s meets the harness's own rule `%s`, in %s", quote(name), rule.Text, rule.Origin),
		Hint:    hint,
	})
}
