package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/programs"
)

// beats reports whether an allow rule wins over an ask rule where both match.
// It must speak of every word that the ask does, and be narrower. So
// "git push origin main" beats "git push", but not "git push --tags".
// Between equals the ask wins, unless it is the preset's.
func (r rule) beats(ask rule) bool {
	ours, theirs := r.tokens(), ask.tokens()
	theirs = slices.DeleteFunc(theirs, func(token string) bool { return token == programs.NotKnownToRead })
	switch {
	case !eachIsMet(theirs, ours, overlaps):
		return false
	case len(ours) > len(theirs):
		return true
	case !eachIsMet(theirs, ours, includes), ask.Rule.Exact && !r.Rule.Exact:
		return false
	}
	equal := r.Rule.Exact == ask.Rule.Exact && eachIsMet(ours, theirs, includes)
	return !equal || ask.isFromPreset()
}

// tokens returns the rule's program, words and flags. A last "*" adds nothing.
func (r rule) tokens() []string {
	tokens := strings.Fields(r.Text)
	if last := len(tokens) - 1; last > 0 && tokens[last] == "*" && !r.Rule.Exact {
		return tokens[:last]
	}
	return tokens
}

// eachIsMet reports whether each of wanted stands in a relation to one of given.
func eachIsMet(wanted, given []string, related func(wanted, given string) bool) bool {
	for _, token := range wanted {
		if !slices.ContainsFunc(given, func(other string) bool { return related(token, other) }) {
			return false
		}
	}
	return true
}

// includes reports whether wide matches every spelling of narrow.
func includes(wide, narrow string) bool {
	return !slices.ContainsFunc(strings.Split(narrow, "|"), func(spelling string) bool { return !spells(wide, spelling) })
}

// overlaps reports whether wide matches some spelling of narrow.
func overlaps(wide, narrow string) bool {
	return slices.ContainsFunc(strings.Split(narrow, "|"), func(spelling string) bool { return spells(wide, spelling) })
}
