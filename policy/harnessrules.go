package policy

import (
	"fmt"
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// HarnessRules are a harness's own rules about commands. A hook that rewrites a
// command hides it from them, so the check applies them in the harness's place.
// Each method returns the rule that denies or asks, if one does.
type HarnessRules interface {
	// StopsCommand is for one simple command, as it is written or as its words expand.
	StopsCommand(text string) (HarnessRule, bool)
	// StopsLine is for the rules that span programs, such as "curl * | sh".
	StopsLine(text string) (HarnessRule, bool)
	// StopsPath is for a resolved path that a command opens.
	StopsPath(file string, write bool) (HarnessRule, bool)
}

// A HarnessRule is one of [HarnessRules].
type HarnessRule struct {
	Decision Decision
	// Text is the rule as it is written, and Origin is where.
	Text, Origin string
}

func (c *checker) checkHarnessCommandRules() {
	rules, command := c.request.HarnessRules, c.request.Command
	if rules == nil {
		return
	}
	if rule, stops := rules.StopsLine(command); stops {
		c.reportHarnessRule(partial.Span{End: len(command)}, "the command", rule)
	}
	for _, r := range c.runs {
		name := path.Base(partial.Show(r.Name.Text))
		words := []string{name}
		for _, arg := range r.Args {
			words = append(words, partial.Show(arg.Text))
		}
		for _, text := range []string{strings.Join(words, " "), command[r.Segment.Start:r.Segment.End]} {
			if rule, stops := rules.StopsCommand(text); stops {
				c.reportHarnessRule(r.Segment, name, rule)
				break
			}
		}
	}
}

func (c *checker) checkHarnessPathRules(a effects.Access, file string) {
	onlyLooks := a.Op == effects.Read && programs.NeverOpensFiles(a.Program)
	if c.request.HarnessRules == nil || onlyLooks {
		return
	}
	if rule, stops := c.request.HarnessRules.StopsPath(file, a.Op == effects.Write); stops {
		c.reportHarnessRule(a.Segment, partial.Show(file), rule)
	}
}

func (c *checker) reportHarnessRule(at partial.Span, subject string, rule HarnessRule) {
	hint := "Do this another way, or ask the user to run it."
	if rule.Decision == Ask {
		hint = "The user must approve it, or run it."
	}
	c.report(at, Finding{
		Decision: rule.Decision, Code: RuleMatched, Subject: subject, Origin: rule.Origin,
		Message: fmt.Sprintf("%s meets the harness's own rule `%s`, in %s", quote(subject), rule.Text, rule.Origin),
		Hint:    hint,
	})
}
