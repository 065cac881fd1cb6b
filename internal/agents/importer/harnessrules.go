package importer

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// ShellRules returns what the user's and the project's files for a harness say about
// shell commands, to be matched as the harness would. It is nil if they stop none.
// An error names the files that cannot be read. The others' rules come with it.
func ShellRules(place dirs.Place, format Format) (policy.HarnessRules, error) {
	if !format.IsKnown() {
		return nil, nil
	}
	files, unopened := format.found(place)
	rules := &shellRules{Draft: newDraft(place)}
	var unparsed error
	if format.Read(rules.Draft, files) != nil {
		unparsed = rules.readWhatParses(format, files)
	}
	rules.paths = slices.DeleteFunc(rules.paths, func(p pathRule) bool { return !p.CoversShell || p.Grants() || p.glob == Project })
	err := errors.Join(unopened, unparsed)
	if len(rules.paths)+len(rules.unparsed) == 0 && !slices.ContainsFunc(rules.commands, command.isSpecificStop) {
		return nil, err
	}
	return rules, err
}

type shellRules struct {
	*Draft
	unparsed []File
}

func (s *shellRules) readWhatParses(format Format, files []File) (err error) {
	var parsed []File
	for _, f := range files {
		if fault := format.Read(newDraft(s.Place), []File{f}); fault != nil {
			s.unparsed, err = append(s.unparsed, f), errors.Join(err, fault)
		} else {
			parsed = append(parsed, f)
		}
	}
	s.Draft = newDraft(s.Place)
	return errors.Join(err, format.Read(s.Draft, parsed))
}

// isSpecificStop leaves out a rule for every command, which still matches a rewritten one.
func (c command) isSpecificStop() bool { return !c.Grants() && !c.isEverything() }

func (e *Entry) asRule() (policy.HarnessRule, bool) {
	return policy.HarnessRule{Decision: e.Decision, Text: e.text, Origin: e.where}, true
}

// StopsCommand implements [policy.HarnessRules].
func (s *shellRules) StopsCommand(text string) (policy.HarnessRule, bool) {
	var winner *command
	for i, c := range s.commands {
		if c.matches(text) && (winner == nil || c.beats(*winner)) {
			winner = &s.commands[i]
		}
	}
	if winner != nil && winner.isSpecificStop() {
		return winner.asRule()
	}
	program, _, _ := strings.Cut(text, " ")
	for _, f := range s.unparsed { // it may have a rule about any program that it names
		if slices.Contains(strings.FieldsFunc(f.text, isNotInName), program) {
			return policy.HarnessRule{Decision: policy.Ask, Text: "(one that cannot be read)", Origin: f.Name}, true
		}
	}
	return policy.HarnessRule{}, false
}

func isNotInName(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-_.+", c)
}

// StopsLine implements [policy.HarnessRules].
func (s *shellRules) StopsLine(text string) (policy.HarnessRule, bool) {
	for _, c := range s.commands {
		if c.isSpecificStop() && c.spansPrograms() && c.matches(strings.TrimSpace(text)) {
			return c.asRule()
		}
	}
	return policy.HarnessRule{}, false
}

// StopsPath implements [policy.HarnessRules].
func (s *shellRules) StopsPath(file string, write bool) (policy.HarnessRule, bool) {
	var winner *Entry
	for _, p := range s.paths {
		if p.writes == write && (winner == nil || p.outranks(winner)) && s.covers(p.glob, file) {
			winner = p.Entry
		}
	}
	if winner == nil {
		return policy.HarnessRule{}, false
	}
	return winner.asRule()
}

// covers reports whether a resolved path matches a glob, or lies beneath a match.
func (s *shellRules) covers(glob, file string) bool {
	base, pattern := doublestar.SplitPattern(glob)
	if !isGlob(glob) {
		base, pattern = glob, "**"
	} else if rest, inProject := strings.CutPrefix(glob, Project+"/"); inProject { // its braces are no pattern
		base, pattern = doublestar.SplitPattern(rest)
		base = Project + "/" + base
	}
	base = new(config.Resolver).Resolve(s.absolute(base))
	rest := strings.TrimPrefix(strings.TrimPrefix(file, base), "/")
	return pathcheck.Within(file, base) && (pattern == "**" || doublestar.MatchUnvalidated(pattern+"{,/**}", rest))
}

// beats prefers, of two equal rules, the one that names the command.
func (c command) beats(other command) bool {
	isEqual := c.Rank == other.Rank && c.Decision == other.Decision
	return c.outranks(other.Entry) || isEqual && other.isEverything()
}

// matches reports whether a command's text fits the pattern.
func (p Pattern) matches(text string) bool {
	wanted := strings.Join(p.words, " ")
	if p.isEverything() || MatchesWildcard(wanted, text) {
		return true
	}
	return p.open && MatchesWildcard(wanted+" *", text)
}
