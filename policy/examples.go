package policy

import (
	"fmt"
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/effects"
)

// VerifyExamples tries the match and not_match examples of every rule. It
// returns how many there are, and a sentence for each that does not hold.
func (p *Policy) VerifyExamples() (count int, wrong []string) {
	for i, written := range p.settings.Shell.Rules {
		for j, example := range slices.Concat(written.Match, written.NotMatch) {
			count++
			found := effects.Walk(effects.Input{
				Command: example, Dir: p.settings.Dir, LookupEnv: p.settings.LookupEnv, MayList: func(string) bool { return false },
			})
			met := slices.ContainsFunc(found.Runs, func(r effects.Run) bool {
				return !r.Script && spells(p.rules[i].programs, path.Base(r.Name.Text)) && p.rules[i].match(r.Call) == yes
			})
			switch should := j < len(written.Match); {
			case len(found.Runs) == 0:
				wrong = append(wrong, fmt.Sprintf("the example %s of the rule `%s` is not a command", quote(example), written.Command))
			case should && !met:
				wrong = append(wrong, fmt.Sprintf("the rule `%s` does not match its example %s", written.Command, quote(example)))
			case !should && met:
				wrong = append(wrong, fmt.Sprintf("the rule `%s` matches %s, which is in its not_match", written.Command, quote(example)))
			}
		}
	}
	return count, wrong
}
