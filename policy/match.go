package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// A match is how well a rule fits a call. It is maybe where a word is not known until the command runs.
type match int

const (
	no match = iota
	maybe
	yes
)

// spells reports whether text is one of the spellings, which | separates and in which * is a wildcard.
func spells(spellings, text string) bool {
	if !strings.Contains(spellings, text) && !strings.Contains(spellings, "*") {
		return false
	}
	for spelling := range strings.SplitSeq(spellings, "|") {
		if spelling == text || matchesWildcard(spelling, text) {
			return true
		}
	}
	return false
}

func matchesWildcard(spelling, text string) bool {
	head, _, wild := strings.Cut(spelling, "*")
	if !wild || !strings.HasPrefix(text, head) {
		return false
	}
	return partial.Match(strings.ReplaceAll(partial.Quote(spelling), `\*`, "*"), text)
}

func isFlag(token string) bool { return len(token) > 1 && token[0] == '-' }

// fit matches the rule's program, its words in order, and its flags anywhere.
func (r rule) fit(name string, call *programs.Invocation) match {
	if !spells(r.programs, name) {
		return no
	}
	if r.decision == Ask && r.isFromPreset() && call.Traits.Has(programs.Sends) {
		call = withPlainAddresses(call)
	}
	fit := yes
	var words, flags []string
	for tokens := r.tokens()[1:]; len(tokens) > 0; tokens = tokens[1:] {
		if !isFlag(tokens[0]) {
			words = append(words, tokens[0])
			continue
		}
		flags = append(flags, tokens[0])
		options, found := r.fitFlag(tokens[0], call)
		fit = min(fit, found)
		// In "curl -X DELETE", the word after the flag is its value.
		takesValue := len(options) > 0 && options[0].HasValue
		if takesValue && len(tokens) > 1 && tokens[1][0] != '-' {
			tokens = tokens[1:]
			fit = min(fit, r.fitValue(tokens[0], options))
		}
	}
	positionals := allPositionals(call)
	if r.Rule.Exact {
		fit = min(fit, fitNothingMore(len(words), flags, positionals, call))
	}
	return min(fit, r.fitWords(words, positionals))
}

// withPlainAddresses returns the call with each partly unknown address taken for one
// word that is no option, as in gh api jobs/$id/logs and curl "$url".
func withPlainAddresses(call *programs.Invocation) *programs.Invocation {
	isAddress := func(word partial.Word) bool {
		isOnlyOperand := len(call.Operands) == 1 && !word.Loose
		hasPath := strings.Contains(word.Text, "/") && !isFlag(word.Text)
		return slices.Contains(call.Operands, word) && (isOnlyOperand || hasPath)
	}
	plain := *call
	plain.Unsure = slices.DeleteFunc(slices.Clone(call.Unsure), isAddress)
	plain.Positionals = slices.Clone(call.Positionals)
	for i, p := range plain.Positionals {
		known, _, _ := strings.Cut(p.Text, partial.Any)
		isPastHost := strings.Contains(strings.Replace(known, "://", "", 1), "/")
		if isAddress(p.Word) && isPastHost {
			plain.Positionals[i].Word = partial.Word{Text: partial.Show(p.Text)}
		}
	}
	return &plain
}

// allPositionals includes the words of a command that the program runs, for a rule such as "sudo rm".
func allPositionals(call *programs.Invocation) []programs.Positional {
	positionals := slices.Clip(call.Positionals)
	for _, command := range call.Commands {
		for _, word := range command.Words {
			positionals = append(positionals, programs.Positional{Word: word})
		}
	}
	return positionals
}

// fitValue needs one value to fit a deny or ask rule, and all to fit an allow
// rule: "curl -X GET -X DELETE" deletes.
func (r rule) fitValue(spellings string, options []programs.Option) match {
	best, worst := no, yes
	for _, option := range options {
		fit := fitWord(spellings, option.Value.Text)
		best, worst = max(best, fit), min(worst, fit)
	}
	if r.decision == Allow {
		return worst
	}
	return best
}

// fitNothingMore is for an exact rule: the call has no word or flag beyond the rule's.
func fitNothingMore(words int, flags []string, positionals []programs.Positional, call *programs.Invocation) match {
	for _, option := range call.Options {
		if !slices.ContainsFunc(flags, func(flag string) bool { return namesOption(flag, option) }) {
			return no
		}
	}
	certain := 0
	for _, positional := range positionals {
		if !positional.Loose && !slices.Contains(flags, positional.Text) {
			certain++
		}
	}
	loose := slices.ContainsFunc(positionals, func(p programs.Positional) bool { return p.Loose })
	switch {
	case certain > words:
		return no
	case loose, len(call.Unsure) > 0: // $flags may be anything, or nothing
		return maybe
	}
	return yes
}

func namesOption(spellings string, option programs.Option) bool {
	for spelling := range strings.SplitSeq(spellings, "|") {
		name, _, _ := strings.Cut(spelling, "=")
		if slices.ContainsFunc(option.Names, func(given string) bool { return spells(name, given) || inCluster(given, name) }) {
			return true
		}
	}
	return false
}

// fitWord matches one word of the call, which may be partly unknown.
func fitWord(spellings, text string) match {
	if partial.Known(text) {
		if spells(spellings, text) {
			return yes
		}
		return no
	}
	for spelling := range strings.SplitSeq(spellings, "|") {
		if mayBecome(text, spelling) {
			return maybe
		}
	}
	return no
}

// mayBecome reports whether partly unknown text could turn out to match a spelling.
func mayBecome(text, spelling string) bool {
	known := text[:partial.Index(text)]
	if head, _, wild := strings.Cut(spelling, "*"); wild {
		return strings.HasPrefix(known, head) || partial.HasAny(text) && strings.HasPrefix(head, known)
	}
	// In "git restore $(git ls-files)", no listed name is "." or ":/".
	neverListed := strings.HasPrefix(spelling, ".") || strings.HasPrefix(spelling, ":")
	if neverListed && !partial.HasAny(text) {
		return false
	}
	return partial.Match(partial.Quote(text), spelling)
}

// fitWords matches the rule's words to the positionals. For a deny or ask rule,
// those that are not subcommands may lie between. An allow rule skips none.
func (r rule) fitWords(words []string, positionals []programs.Positional) match {
	if len(words) == 0 {
		return yes
	}
	best := no
	for i, positional := range positionals {
		// git $words
		if positional.Loose && partial.HasAny(positional.Text) {
			return max(best, maybe)
		}
		// In "tool -n get delete", get may be the value of -n.
		if r.decision == Allow && positional.MayBeValue {
			return no
		}
		if fit := fitWord(words[0], positional.Text); fit > best {
			best = max(best, min(fit, r.fitWords(words[1:], positionals[i+1:])))
		}
		if positional.Fixed || r.decision == Allow || best == yes {
			break
		}
	}
	return best
}

// fitFlag finds the options that spell a flag of the rule.
func (r rule) fitFlag(spellings string, call *programs.Invocation) (options []programs.Option, fit match) {
	for spelling := range strings.SplitSeq(spellings, "|") {
		name, value, hasValue := strings.Cut(spelling, "=")
		for _, option := range call.Options {
			switch {
			case !r.isSpelledBy(name, option):
			case hasValue: // --mode=wipe
				fit = max(fit, fitWord(value, option.Value.Text))
			default:
				options, fit = append(options, option), yes
			}
		}
		if hasEachLetter(call, spelling) || hasAsOperand(call, spelling) {
			fit = yes
		}
	}
	if fit == no && mayHideFlag(call, spellings) {
		return nil, maybe
	}
	return options, fit
}

// isSpelledBy counts "--forc" as "--force", except in an allow rule: to the
// program it may be short for something else.
func (r rule) isSpelledBy(name string, option programs.Option) bool {
	abbreviates := len(option.Abbreviation) > len("--") && strings.HasPrefix(name, "--") && strings.HasPrefix(name, option.Abbreviation)
	if abbreviates && r.decision != Allow {
		return true
	}
	return slices.ContainsFunc(option.Names, func(given string) bool { return spells(name, given) })
}

// hasEachLetter lets the rule "rm -rf" match "rm -f -r".
func hasEachLetter(call *programs.Invocation, cluster string) bool {
	lacks := func(letter rune) bool { return !call.Has("-" + string(letter)) }
	return isCluster(cluster) && !strings.ContainsFunc(cluster[1:], lacks)
}

func isCluster(word string) bool { return len(word) > 2 && word[0] == '-' && word[1] != '-' }

// inCluster reports whether a flag such as -r is in a word such as -rf.
func inCluster(flag, word string) bool {
	isLetter := len(flag) == 2 && !partial.Numeric(flag)
	return isLetter && isCluster(word) && strings.Contains(word, flag[1:])
}

// flagIsOperand is true where flags are not scanned, and of the -1 in "kill -9 -1".
func flagIsOperand(call *programs.Invocation, spelling string) bool {
	return call.Traits.Has(programs.Literal) || partial.Numeric(spelling)
}

func hasAsOperand(call *programs.Invocation, spelling string) bool {
	isIt := func(p programs.Positional) bool { return p.Text == spelling || inCluster(spelling, p.Text) }
	return flagIsOperand(call, spelling) && slices.ContainsFunc(call.Positionals, isIt)
}

// mayHideFlag reports whether an unknown word could be the flag.
func mayHideFlag(call *programs.Invocation, spellings string) bool {
	if spellings == programs.WipesData || spellings == programs.NotKnownToRead { // nobody types these
		return false
	}
	unknown := func(p programs.Positional) bool { return partial.HasAny(p.Text) }
	return len(call.Unsure) > 0 || flagIsOperand(call, spellings) && slices.ContainsFunc(call.Positionals, unknown)
}
