package importer

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/policy"
)

// A rule is one [[tools.shell.rules]].
type rule struct {
	words    []string
	exact    bool
	decision policy.Decision
	reason   string
}

func (r rule) String() string { return strings.Join(r.words, " ") }

func (d *Draft) addRule(r rule) {
	isSame := func(other rule) bool {
		return other.decision == r.decision && other.exact == r.exact && slices.Equal(other.words, r.words)
	}
	if !slices.ContainsFunc(d.rules, isSame) {
		d.rules = append(d.rules, r)
	}
}

// example returns a command that the rule is meant to match.
func (r rule) example() string {
	words := make([]string, len(r.words))
	for i, word := range r.words {
		if word != "*" {
			word = strings.TrimSuffix(word, "*")
		}
		words[i] = shellquote.Word(strings.ReplaceAll(word, "*", "x"))
	}
	return strings.Join(words, " ")
}

func (d *Draft) isValid(r rule) bool {
	_, err := d.load(r.toml())
	return err == nil
}

// matches asks the policy whether the rule fits a command, so that its matching is stated nowhere else.
func (d *Draft) matches(r rule, command string) bool {
	p, err := d.load(r.toml())
	if err != nil {
		return false
	}
	admitted, stopped := true, false
	for _, f := range p.Check(policy.Request{Command: command}).Findings {
		admitted = admitted && (f.Code != policy.CommandNotAllowed || f.Subject != r.words[0])
		stopped = stopped || f.Code == policy.RuleMatched && strings.HasPrefix(f.Origin, trialFile)
	}
	if r.decision == policy.Allow {
		return admitted
	}
	return stopped
}

// spellings returns the rules that a leading * calls for: "*--force*" may be an
// operand, a flag or the program, and a rule's word is only one of those.
func (r rule) spellings() []rule {
	last := len(r.words) - 1
	if last < 0 {
		return nil
	}
	rest, wild := strings.CutPrefix(r.words[last], "*")
	all := []rule{r}
	with := func(words ...string) {
		other := r
		other.words = words
		all = append(all, other)
	}
	before := r.words[:last]
	// "*tee*.config*" is about several words, and would only catch every unknown one.
	if last == 0 && wild && isWild(strings.TrimSuffix(rest, "*")) {
		return nil
	}
	if last == 0 && wild {
		before = []string{"*"}
		with("*", r.words[0])
	}
	if wild && isFlag(rest) {
		with(slices.Concat(before, []string{rest})...)
		with(slices.Concat(before, []string{"-*" + rest})...)
	}
	return all
}

// isRepeatedIn reports whether allow has every word of the rule, and so is the more specific.
func (r rule) isRepeatedIn(allow rule) bool {
	if r.exact && (!allow.exact || len(allow.words) != len(r.words)) {
		return false
	}
	if !MatchesWildcard(r.words[0], allow.words[0]) {
		return false
	}
	for _, word := range r.words[1:] {
		if !slices.ContainsFunc(allow.words, func(given string) bool { return MatchesWildcard(word, given) }) {
			return false
		}
	}
	return true
}
