package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/internal/settings"
)

type rule struct {
	command  string
	programs string // its first word
	decision Decision
	reason   string
	builtIn  bool
}

func compileRules(written []settings.Rule) []rule {
	rules := make([]rule, 0, len(written)+1)
	for _, r := range written {
		first, _, _ := strings.Cut(r.Command, " ")
		rules = append(rules, rule{r.Command, first, decisionNamed(r.Decision), r.Reason, false})
	}
	return append(rules, rule{"shellguard trust|init|install|uninstall", "shellguard", Deny, "Ask the user to run it.", true})
}

// A match is how well a rule fits a call.
type match int

const (
	no match = iota
	maybe
	yes
)

// applyRules reports whether an allow rule admits the call, and whether another rule met it.
func (c *checker) applyRules(name string, r effects.Run) (admitted, ruled bool) {
	for _, rule := range c.rules {
		if !spells(rule.programs, name) {
			continue
		}
		switch fit := rule.match(r.Call); {
		case fit == no:
		case rule.decision == Allow:
			admitted = admitted || fit == yes
		case fit == maybe:
			decision := Ask
			if c.settings.Shell.OnUnresolved == "deny" {
				decision = Deny
			}
			c.report(decision, UnresolvedRule, r.Segment,
				fmt.Sprintf("a word that is not known until the command runs could complete the %s rule `%s`", rule.decision, rule.command),
				"Write the word out; if it comes from another command, run that first.")
		case rule.builtIn:
			c.report(Deny, SelfCall, r.Segment, "a guarded command may not change what shellguard trusts, or where it is installed", rule.reason)
		default:
			hint := rule.reason
			if ruled = true; rule.decision == Ask {
				hint = strings.TrimSpace(hint + " The user must approve it, or run it.")
			} else if hint == "" {
				hint = "Do this another way, or ask the user to run it."
			}
			c.report(rule.decision, RuleMatched, r.Segment, fmt.Sprintf("%s meets the %s rule `%s`", quote(name), rule.decision, rule.command), hint)
		}
	}
	return admitted, ruled
}

func (c *checker) admittedSubcommands(name string) string {
	var commands []string
	for _, rule := range c.rules {
		if rule.decision == Allow && spells(rule.programs, name) && len(commands) < 3 {
			commands = append(commands, "`"+rule.command+"`")
		}
	}
	return strings.Join(commands, ", ")
}

// spells reports whether text is one of the spellings, in which * is a wildcard.
func spells(spellings, text string) bool {
	if !strings.Contains(spellings, text) && !strings.Contains(spellings, "*") {
		return false
	}
	for spelling := range strings.SplitSeq(spellings, "|") {
		head, _, wild := strings.Cut(spelling, "*")
		if spelling == text || wild && strings.HasPrefix(text, head) && partial.Match(strings.ReplaceAll(partial.Quote(spelling), `\*`, "*"), text) {
			return true
		}
	}
	return false
}

// match fits the rule's words in order, and its flags anywhere.
func (r rule) match(call *programs.Call) match {
	positionals := slices.Clip(call.Positionals)
	for _, command := range call.Commands {
		for _, word := range command.Words {
			positionals = append(positionals, programs.Positional{Word: word})
		}
	}
	fit := yes
	var words []string
	for tokens := strings.Fields(r.command)[1:]; len(tokens) > 0; tokens = tokens[1:] {
		if len(tokens[0]) < 2 || tokens[0][0] != '-' {
			if tokens[0] != "*" || len(tokens) > 1 { // a last star adds nothing
				words = append(words, tokens[0])
			}
			continue
		}
		options, found := r.flag(tokens[0], call)
		if fit = min(fit, found); len(tokens) > 1 && tokens[1][0] != '-' && len(options) > 0 && options[0].HasValue {
			tokens = tokens[1:] // the flag's value, as in "curl -X DELETE"
			value := no
			for _, option := range options {
				value = max(value, wordFit(tokens[0], option.Value.Text))
			}
			fit = min(fit, value)
		}
	}
	return min(fit, r.words(words, positionals))
}

func wordFit(spellings, text string) match {
	if partial.Known(text) {
		if spells(spellings, text) {
			return yes
		}
		return no
	}
	known := text[:partial.Index(text)]
	for spelling := range strings.SplitSeq(spellings, "|") {
		head, _, wild := strings.Cut(spelling, "*")
		if wild && (strings.HasPrefix(known, head) || partial.HasAny(text) && strings.HasPrefix(head, known)) ||
			!wild && partial.Match(partial.Quote(text), spelling) && (partial.HasAny(text) || !strings.HasPrefix(spelling, ".") && !strings.HasPrefix(spelling, ":")) {
			return maybe
		}
	}
	return no
}

// words fits the rule's words to the positionals. For a deny or ask rule, those
// that are not subcommands may lie between; an allow rule must fit exactly.
func (r rule) words(words []string, positionals []programs.Positional) match {
	if len(words) == 0 {
		return yes
	}
	best := no
	for i, positional := range positionals {
		if positional.Loose && partial.HasAny(positional.Text) {
			return max(best, maybe)
		}
		if r.decision == Allow && positional.MayBeValue {
			return no
		}
		if fit := wordFit(words[0], positional.Text); fit > best {
			best = max(best, min(fit, r.words(words[1:], positionals[i+1:])))
		}
		if positional.Fixed || r.decision == Allow || best == yes {
			break
		}
	}
	return best
}

// flag finds the options that spell a flag of the rule.
func (r rule) flag(spellings string, call *programs.Call) (options []programs.Option, fit match) {
	for spelling := range strings.SplitSeq(spellings, "|") {
		name, value, valued := strings.Cut(spelling, "=")
		for _, option := range call.Options {
			short := r.decision != Allow && len(option.Abbreviation) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(name, option.Abbreviation)
			if !short && !slices.ContainsFunc(option.Names, func(given string) bool { return spells(name, given) }) {
				continue
			}
			if valued {
				fit = max(fit, wordFit(value, option.Value.Text))
			} else {
				options, fit = append(options, option), yes
			}
		}
		// A cluster such as -rf needs each of its letters.
		if len(spelling) > 2 && spelling[1] != '-' && !strings.ContainsFunc(spelling[1:], func(r rune) bool { return !call.Has("-" + string(r)) }) {
			fit = yes
		}
		// Some programs' flags are not scanned, and to kill, -1 is an operand.
		if (call.Traits.Has(programs.Literal) || partial.Numeric(spelling)) &&
			slices.ContainsFunc(call.Positionals, func(p programs.Positional) bool { return p.Text == spelling || inCluster(spelling, p.Text) }) {
			fit = yes
		}
	}
	unsure := len(call.Unsure) > 0 ||
		(call.Traits.Has(programs.Literal) || partial.Numeric(spellings)) && slices.ContainsFunc(call.Positionals, func(p programs.Positional) bool { return partial.HasAny(p.Text) })
	if fit == no && unsure {
		return nil, maybe
	}
	return options, fit
}

func inCluster(flag, word string) bool {
	return len(flag) == 2 && !partial.Numeric(flag) && len(word) > 2 && word[0] == '-' && word[1] != '-' && strings.Contains(word, flag[1:])
}
