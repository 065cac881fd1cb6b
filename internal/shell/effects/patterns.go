package effects

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// maxMatched bounds the values that patterns are applied to; longer ones become unknown.
const maxMatched = 1024

// pattern expands the pattern of ${x#pattern} and the like. What is not followed becomes Any.
func (s *step) pattern(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var b strings.Builder
	for _, p := range s.expandParts(nil, word.Parts, inWord) {
		mayBeExtended := p.globs && s.opts.has(extGlob) && strings.Contains(p.text, "(") // p='+(a)'; ${x#$p}
		isFollowed := !p.extended && !mayBeExtended && !p.boundary
		switch {
		case !isFollowed || b.Len()+len(p.text) > maxMatched:
			b.WriteString(partial.Any)
		case p.globs:
			b.WriteString(p.text)
		default:
			b.WriteString(partial.Quote(p.text))
		}
	}
	return b.String()
}

// matchable reports whether applying pattern to text has one answer in any locale.
func (s *step) matchable(text, pattern string) bool {
	s.spend(len(text) * (1 + len(text)*len(pattern)/256))
	matchesWideCharacter := strings.ContainsAny(pattern, "?[") && hasWide(text)
	needsLocale := matchesWideCharacter || containsOneOf(pattern, "[=", "[.")
	return len(text) <= maxMatched && partial.Known(pattern) && !needsLocale
}

// A trimOp is one of #, ##, % and %%.
type trimOp struct {
	suffix  bool // % or %%
	longest bool // ## or %%
}

func parseTrimOp(op string) trimOp { return trimOp{suffix: op[0] == '%', longest: len(op) == 2} }

// apply removes the match from text, in which a marker is taken for an ordinary character.
func (op trimOp) apply(text, pattern string) string {
	for i := range len(text) + 1 {
		size := i
		if op.longest {
			size = len(text) - i
		}
		removed, kept := text[:size], text[size:]
		if op.suffix {
			kept, removed = text[:len(text)-size], text[len(text)-size:]
		}
		if partial.Match(pattern, removed) {
			return kept
		}
	}
	return text
}

// trim applies ${x#pattern} or ${x%pattern}.
func (s *step) trim(text, pattern string, op trimOp) string {
	if len(text) > maxMatched || partial.HasAny(text) || !s.matchable(strings.Map(markerAsLetter, text), pattern) {
		return partial.Any
	}
	result := op.apply(text, pattern)
	if partial.Known(text) {
		return result
	}
	return s.trimPartial(text, pattern, op, result)
}

// markerAsLetter keeps a marker, which is not valid UTF-8, from counting as a wide character.
func markerAsLetter(r rune) rune {
	if r == utf8.RuneError {
		return 'x'
	}
	return r
}

// trimPartial allows for a match that lies inside an unknown part, given the
// result if none does.
func (s *step) trimPartial(text, pattern string, op trimOp, result string) string {
	removed := len(text) - len(result)
	removedText := text[:removed]
	if op.suffix {
		removedText = text[len(result):]
	}
	removedOnlyKnown := removed > 0 && partial.Known(removedText)
	couldMatchMore := op.longest && partial.HasGlob(pattern)
	isBasename := pattern == "*/" && op == trimOp{longest: true} // ${f##*/}
	isDirname := pattern == "/*" && op == trimOp{suffix: true}   // ${f%/*}
	listed := partial.IndexListed(text)
	switch {
	case removedOnlyKnown && !couldMatchMore:
		return result
	case isBasename, isDirname && listed < 0:
		return result
	case listed >= 0 && op.suffix: // ${f%.txt}
		// What is left of a listed name is taken for one, but the filter no longer holds.
		return s.choose(text[:listed]+partial.Listed, result)
	case listed < 0 && partial.Numeric(text):
		return partial.Count
	}
	return partial.Any
}

// An anchor says where the pattern of ${x/pattern/with} must match.
type anchor int

const (
	anywhere anchor = iota
	atStart         // ${x/#pattern/with}
	atEnd           // ${x/%pattern/with}
)

func leadingAnchor(pattern string) anchor {
	switch {
	case strings.HasPrefix(pattern, "#"):
		return atStart
	case strings.HasPrefix(pattern, "%"):
		return atEnd
	}
	return anywhere
}

// writtenAnchor returns the anchor that stands unquoted in the command itself.
func writtenAnchor(op *syntax.Replace) anchor {
	if op.All || op.Orig == nil || len(op.Orig.Parts) == 0 {
		return anywhere
	}
	if lit, ok := op.Orig.Parts[0].(*syntax.Lit); ok {
		return leadingAnchor(lit.Value)
	}
	return anywhere
}

// replace applies ${x/pattern/with}.
func (s *step) replace(text, pattern, with string, op *syntax.Replace) string {
	where := writtenAnchor(op)
	if where != anywhere {
		pattern = pattern[1:]
	} else if !op.All && leadingAnchor(pattern) != anywhere {
		return partial.Any // whether a quoted or expanded one anchors depends on the version
	}
	if len(text) > maxMatched/4 || !partial.Known(text) || !s.matchable(text, pattern) {
		return partial.Any
	}
	mayInsertMatch := strings.ContainsAny(with, `&\`)         // since bash 5.2
	slashesAreAmbiguous := pattern == "" || pattern[0] == '/' // ${x///a}
	switch {
	case mayInsertMatch, len(with) > maxMatched, op.All && slashesAreAmbiguous:
		return partial.Any
	case pattern == "" && where == anywhere:
		return text
	}
	mayMatchNothing := where != anywhere || text == ""
	var b strings.Builder
	for start := 0; start <= len(text); start++ {
		end := s.longestMatch(text, pattern, start, where)
		isEmptyMatch := end == start && mayMatchNothing
		if end > start || isEmptyMatch {
			b.WriteString(with)
			if !op.All || end == len(text) {
				return b.String() + text[end:]
			}
			start = end - 1
		} else if start < len(text) {
			b.WriteByte(text[start])
		}
	}
	return b.String()
}

// longestMatch returns the end of the longest match that begins at start, or -1.
func (s *step) longestMatch(text, pattern string, start int, where anchor) int {
	if where == atStart && start != 0 {
		return -1
	}
	earliestEnd := start
	if where == atEnd {
		earliestEnd = len(text)
	}
	for end := len(text); end >= earliestEnd; end-- {
		s.spend(1)
		if partial.Match(pattern, text[start:end]) {
			return end
		}
	}
	return -1
}
