package policy

import (
	"fmt"
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/effects"
)

// Problems returns a sentence for each thing that keeps the policy from doing
// what it says: an entry that does nothing, a rule's example that does not
// hold, a runtime directory in which no command may run.
func (p *Policy) Problems() (problems []string) {
	for _, problem := range p.config.Problems {
		problems = append(problems, problem.Error())
	}
	if v := p.Check(Request{Command: "x=1"}); v.Decision != Allow {
		problems = append(problems, v.Findings[0].Message)
	}
	_, wrong := p.VerifyExamples()
	return append(problems, wrong...)
}

// VerifyExamples tries the match and not_match examples of every rule. It
// returns how many there are, and a sentence for each that does not hold.
func (p *Policy) VerifyExamples() (count int, wrong []string) {
	for _, r := range p.rules {
		for i, example := range slices.Concat(r.Rule.Match, r.Rule.NotMatch) {
			count++
			if fault := p.verifyExample(r, example, i < len(r.Rule.Match)); fault != "" {
				wrong = append(wrong, fault)
			}
		}
	}
	return count, wrong
}

func (p *Policy) verifyExample(r rule, example string, shouldMatch bool) (fault string) {
	found := effects.Walk(effects.Input{
		Command: example, Dir: p.config.Dir, LookupEnv: p.config.LookupEnv, MayList: func(string) bool { return false },
	})
	matches := slices.ContainsFunc(found.Runs, func(run effects.Run) bool {
		return !run.Script && r.fit(path.Base(run.Name.Text), run.Call) == yes
	})
	switch {
	case len(found.Runs) == 0:
		return fmt.Sprintf("the example %s of the rule `%s` is not a command", quote(example), r.Text)
	case shouldMatch && !matches:
		return fmt.Sprintf("the rule `%s` does not match its example %s", r.Text, quote(example))
	case !shouldMatch && matches:
		return fmt.Sprintf("the rule `%s` matches %s, which is in its not_match", r.Text, quote(example))
	}
	return ""
}
