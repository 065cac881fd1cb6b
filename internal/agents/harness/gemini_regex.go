package harness

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// These stand for ^ and $ while an expression is being expanded.
const (
	beginMark = "\x01"
	endMark   = "\x02"
)

// An expansion turns a regular expression into patterns in which * is any text.
type expansion struct {
	// wider says that the patterns match more than the expression does.
	wider bool
}

// globsOf returns patterns that between them match all that the expression finds.
func globsOf(expression string) (globs []string, exact bool, err error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, false, err
	}
	var x expansion
	for _, text := range x.expand(parsed) {
		text = "*" + text + "*"
		text = text[strings.LastIndex(text, beginMark)+1:]
		text, _, _ = strings.Cut(text, endMark)
		for strings.Contains(text, "**") {
			text = strings.ReplaceAll(text, "**", "*")
		}
		if !slices.Contains(globs, text) {
			globs = append(globs, text)
		}
	}
	return globs, !x.wider, nil
}

func (x *expansion) expand(re *syntax.Regexp) []string {
	const most = 64
	switch re.Op {
	case syntax.OpLiteral:
		x.wider = x.wider || slices.Contains(re.Rune, '*')
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpCharClass:
		return x.class(re.Rune)
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpBeginText, syntax.OpBeginLine:
		return []string{beginMark}
	case syntax.OpEndText, syntax.OpEndLine:
		return []string{endMark}
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		x.wider = true
		return []string{""}
	case syntax.OpCapture:
		return x.expand(re.Sub[0])
	case syntax.OpQuest:
		return append([]string{""}, x.expand(re.Sub[0])...)
	case syntax.OpStar, syntax.OpPlus:
		return x.repeat(re)
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			all = append(all, x.expand(sub)...)
		}
		return all
	case syntax.OpConcat:
		all := []string{""}
		for _, sub := range re.Sub {
			next := x.expand(sub)
			if len(all)*len(next) > most {
				next = x.anything()
			}
			all = product(all, next)
		}
		return all
	}
	return x.anything()
}

func (x *expansion) anything() []string {
	x.wider = true
	return []string{"*"}
}

func (x *expansion) repeat(re *syntax.Regexp) []string {
	sub := re.Sub[0]
	if re.Op == syntax.OpStar && sub.Op == syntax.OpAnyCharNotNL {
		return []string{"*"}
	}
	// Between words, one space means the same as many.
	switch {
	case !slices.Equal(x.expand(sub), []string{" "}):
		return x.anything()
	case re.Op == syntax.OpStar:
		return []string{"", " "}
	}
	return []string{" "}
}

// class spells out a small set of characters, given as pairs of first and last.
func (x *expansion) class(ranges []rune) (all []string) {
	const most = 8
	for i := 0; i < len(ranges); i += 2 {
		for c := ranges[i]; c <= ranges[i+1]; c++ {
			if len(all) == most || c == '*' {
				return x.anything()
			}
			if text := string(max(c, ' ')); !slices.Contains(all, text) {
				all = append(all, text)
			}
		}
	}
	return all
}

// product returns each start followed by each end.
func product(starts, ends []string) (all []string) {
	for _, start := range starts {
		for _, end := range ends {
			all = append(all, start+end)
		}
	}
	return all
}
