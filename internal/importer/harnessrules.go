package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/policy"
)

// CommandRules returns what the user's and the project's files for a harness say
// about commands, to be matched as the harness would. It is nil if they stop none.
func CommandRules(place state.Place, harness string) (policy.HarnessRules, error) {
	format, known := formatOf(harness)
	if !known {
		return nil, nil
	}
	files, err := format.found(place)
	if err != nil {
		return nil, err
	}
	d := newDraft(place)
	if err := format.read(d, files); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(d.commands, command.isSpecificStop) {
		return nil, nil
	}
	return commandRules(d.commands), nil
}

// isSpecificStop leaves out a rule for every command, which still matches a rewritten one.
func (c command) isSpecificStop() bool { return !c.grants() && !c.isEverything() }

type commandRules []command

// Stops implements [policy.HarnessRules].
func (rules commandRules) Stops(words []string) (policy.HarnessRule, bool) {
	byName := slices.Concat([]string{path.Base(words[0])}, words[1:])
	var winner *command
	for i, c := range rules {
		matches := c.matches(words) || !c.grants() && c.matches(byName)
		if matches && (winner == nil || c.beats(*winner)) {
			winner = &rules[i]
		}
	}
	if winner == nil || !winner.isSpecificStop() {
		return policy.HarnessRule{}, false
	}
	return policy.HarnessRule{Decision: winner.decision, Text: winner.text, Origin: winner.where}, true
}

// beats prefers, of two equal rules, the one that names the command.
func (c command) beats(other command) bool {
	isEqual := c.rank == other.rank && c.decision == other.decision
	return c.outranks(other.entry) || isEqual && other.isEverything()
}

// matches reports whether a command's text fits the pattern.
func (p pattern) matches(words []string) bool {
	wanted, text := strings.Join(p.words, " "), strings.Join(words, " ")
	if p.isEverything() || matchesWildcard(wanted, text) {
		return true
	}
	return p.open && matchesWildcard(wanted+" *", text)
}
