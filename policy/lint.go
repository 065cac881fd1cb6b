package policy

import (
	"fmt"
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
)

// Problems returns a sentence for each thing that keeps the policy from doing
// what it says: an entry that does nothing, a rule's example that does not
// hold, a runtime directory in which no command may run.
func (p *Engine) Problems() (problems []string) {
	for _, problem := range p.config.Problems {
		problems = append(problems, problem.Error())
	}
	if v := p.Check(Request{Command: "x=1"}); v.Decision != Allow {
		problems = append(problems, v.Findings[0].Message)
	}
	grants := p.Permissions()
	for _, g := range slices.Concat(grants.ToolsRead, grants.ToolsWrite) {
		if denial := p.denied.matching(g.Path); denial != nil {
			problems = append(problems, fmt.Sprintf("%s: %q does nothing, as denied_paths denies it (%s, %s); %s",
				g.Origin, g.Entry, denial.Text, denial.Origin, cureForDenial))
		}
	}
	if p.grantsHome() {
		problems = append(problems, "shellguard started in or above the home directory, and {{runtime.cwd}} makes all of it writable; start in a project's folder")
	}
	if p.config.LacksProjectRoot() {
		problems = append(problems, "shellguard started in or above the home directory, where {{project.root}} grants nothing; start in a project's folder")
	}
	_, wrong := p.VerifyExamples()
	return append(problems, wrong...)
}

func (p *Engine) grantsHome() bool {
	isWholeRuntimeDir := func(e *config.Entry) bool { return e.Text == "{{runtime.cwd}}" }
	return p.config.ProjectRoot == "" && slices.ContainsFunc(p.config.List(config.AllowedPaths), isWholeRuntimeDir)
}

// VerifyExamples tries the match and not_match examples of every rule. It
// returns how many there are, and a sentence for each that does not hold.
func (p *Engine) VerifyExamples() (count int, wrong []string) {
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

func (p *Engine) verifyExample(r rule, example string, shouldMatch bool) (fault string) {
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

const cureForDenial = `to give it to one program, use [[credentials]]; to let every program read it, add a "!" exception to denied_paths`

// ExplainDenial says what denies a resolved path and what would open it, or returns "".
func (p *Engine) ExplainDenial(resolved string) string {
	denial := p.denied.matching(resolved)
	if denial == nil {
		return ""
	}
	return fmt.Sprintf("denied_paths denies it (%s, %s); %s", denial.Text, denial.Origin, cureForDenial)
}
