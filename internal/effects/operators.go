package effects

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

// maxMatched bounds the values that patterns are applied to; longer ones become unknown.
const maxMatched = 1024

func (s *step) pattern(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var b strings.Builder
	for _, p := range s.expandParts(nil, word.Parts, inWord) {
		switch {
		case p.extended || p.boundary || b.Len()+len(p.text) > maxMatched || p.globs && s.opts&extGlob != 0 && strings.Contains(p.text, "("):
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
	wide := strings.ContainsAny(pattern, "?[") && strings.ContainsFunc(text, isWide)
	return len(text) <= maxMatched && partial.Known(pattern) && !wide && !strings.Contains(pattern, "[=") && !strings.Contains(pattern, "[.")
}

// trim applies #, ##, % or %%.
func (s *step) trim(text, pattern, op string) string {
	if len(text) > maxMatched || partial.HasAny(text) || !s.matchable(strings.Map(dropMarkers, text), pattern) {
		return partial.Any
	}
	result := text
	for i := range len(text) + 1 {
		cut := i
		if op == "##" || op == "%" {
			cut = len(text) - i
		}
		if op[0] == '#' && partial.Match(pattern, text[:cut]) {
			result = text[cut:]
			break
		} else if op[0] == '%' && partial.Match(pattern, text[cut:]) {
			result = text[:cut]
			break
		}
	}
	if partial.Known(text) {
		return result
	}
	return s.trimPartial(text, pattern, op, result)
}

func dropMarkers(r rune) rune {
	if r == '\uFFFD' {
		return 'x'
	}
	return r
}

// trimPartial allows for a match that lies inside an unknown part, given the
// result if none does.
func (s *step) trimPartial(text, pattern, op, result string) string {
	first, listed := partial.Index(text), partial.IndexListed(text)
	last := len(text) - 1
	for !partial.IsMarker(text[last]) {
		last--
	}
	literal, removed := !partial.HasGlob(pattern), len(text)-len(result)
	switch {
	case removed > 0 && (literal || len(op) == 1) && (op[0] == '#' && removed <= first || op[0] == '%' && len(result) > last):
		return result // the match lies in known text
	case pattern == "*/" && op == "##", pattern == "/*" && op == "%" && listed < 0:
		return result
	case listed >= 0 && op[0] == '%':
		// What is left of a listed name is taken for one, but the filter no longer holds.
		return s.choose(text[:listed]+partial.Listed, result)
	case listed < 0 && partial.Numeric(text):
		return partial.Count
	}
	return partial.Any
}

// replace applies ${x/pattern/with}.
func (s *step) replace(text, pattern, with string, op *syntax.Replace) string {
	anchor := byte(0)
	if written := s.anchor(op); written != 0 {
		anchor, pattern = written, pattern[1:]
	} else if !op.All && (strings.HasPrefix(pattern, "#") || strings.HasPrefix(pattern, "%")) {
		return partial.Any // whether a quoted or expanded one anchors depends on the version
	}
	if len(text) > maxMatched/4 || !partial.Known(text) || !s.matchable(text, pattern) || strings.ContainsAny(with, `&\`) ||
		len(with) > maxMatched || op.All && (pattern == "" || pattern[0] == '/') {
		return partial.Any
	}
	if pattern == "" && anchor == 0 {
		return text
	}
	var b strings.Builder
	for start := 0; start <= len(text); start++ {
		end := s.longestMatch(text, pattern, start, anchor)
		if end > start || end == start && (anchor != 0 || text == "") {
			if b.WriteString(with); !op.All || end == len(text) {
				return b.String() + text[end:]
			}
			start = end - 1
		} else if start < len(text) {
			b.WriteByte(text[start])
		}
	}
	return b.String()
}

func (s *step) anchor(op *syntax.Replace) byte {
	if op.Orig != nil && !op.All && len(op.Orig.Parts) > 0 {
		if lit, ok := op.Orig.Parts[0].(*syntax.Lit); ok && lit.Value != "" && (lit.Value[0] == '#' || lit.Value[0] == '%') {
			return lit.Value[0]
		}
	}
	return 0
}

func (s *step) longestMatch(text, pattern string, start int, anchor byte) int {
	for end := len(text); end >= start && (anchor != '#' || start == 0) && (anchor != '%' || end == len(text)); end-- {
		if s.spend(1); partial.Match(pattern, text[start:end]) {
			return end
		}
	}
	return -1
}

func changeCase(text, pattern, op string) string {
	if pattern != "" || strings.ContainsFunc(text, isWide) {
		return partial.Any
	}
	change, end := strings.ToUpper, len(text)
	if op[0] == ',' {
		change = strings.ToLower
	}
	if len(op) == 1 {
		end = min(end, 1)
	}
	return change(text[:end]) + text[end:]
}

// slice applies ${x:offset:length}.
func (s *step) slice(v value, p *syntax.ParamExp) value {
	offset, err := strconv.Atoi(s.arithmetic(p.Slice.Offset))
	size := len(v.texts)
	if v.list == 0 {
		size = len(strings.Join(v.texts, ""))
	} else if p.Index == nil && offset >= 0 { // the positional parameters count from 1
		offset--
		if offset < 0 {
			err = strconv.ErrRange
		}
	}
	count, countErr := size, error(nil)
	if p.Slice.Length != nil {
		count, countErr = strconv.Atoi(s.arithmetic(p.Slice.Length))
	}
	if offset < 0 {
		offset += size
	}
	if count < 0 && v.list == 0 {
		count += size - offset
	}
	text := strings.Join(v.texts, "")
	if err != nil || countErr != nil || offset < 0 || count < 0 || v.vague || v.list == 0 && strings.ContainsFunc(text, isWide) {
		s.mayAbort()
		return value{anything.values, v.list, v.list != 0}
	}
	offset = min(offset, size)
	end := offset + min(count, size-offset)
	if v.list == 0 {
		return single(text[offset:end], true)
	}
	return value{texts: v.texts[offset:end], list: v.list}
}
