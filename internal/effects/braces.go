package effects

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

const tooManyBraces limit = "braces expand to more words than the limit of 20,000"

// braces returns the words that brace expansion makes of one. It works on the
// word's text, with a number between NULs in place of each part that is not literal.
func (s *step) braces(word *syntax.Word) [][]syntax.WordPart {
	if !slices.ContainsFunc(word.Parts, hasBrace) {
		return [][]syntax.WordPart{word.Parts}
	}
	var b strings.Builder
	for i, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			b.WriteString(lit.Value)
		} else {
			fmt.Fprintf(&b, "\x00%d\x00", i)
		}
	}
	text := b.String()
	if strings.Count(text, "{") > 1000 {
		panic(tooManyBraces)
	}
	e := braceExpander{walker: s.walker}
	texts := e.expand(text, true)
	if len(texts) == 1 && texts[0] == text && !e.unsure {
		return [][]syntax.WordPart{word.Parts}
	}
	if s.posix {
		s.unsupported(word, "brace expansion is bash syntax, and the text is for sh")
	}
	words := make([][]syntax.WordPart, len(texts))
	for i, text := range texts {
		words[i] = e.rebuild(text, word.Parts)
	}
	if e.unsure || strings.Contains(strings.ReplaceAll(text, `\$`, ""), "$") {
		s.problem(UnknownCode, partial.Word{Text: s.source.Text(word), Span: s.source.span(word)}, "has braces that may form a new expansion")
	}
	return words
}

func hasBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{")
}

type braceExpander struct {
	*walker
	unsure bool // bash may read the result in a way that is not followed
}

func (e *braceExpander) rebuild(text string, original []syntax.WordPart) (parts []syntax.WordPart) {
	for i, chunk := range strings.Split(text, "\x00") {
		if i%2 == 1 {
			index, _ := strconv.Atoi(chunk)
			parts = append(parts, original[index])
		} else if chunk != "" {
			if n := len(parts); n > 0 && syntax.ValidName("a"+chunk[:1]) { // $a{b,c} is $ab $ac
				param, ok := parts[n-1].(*syntax.ParamExp)
				e.unsure = e.unsure || ok && param.Short && syntax.ValidName(param.Param.Value)
			}
			parts = append(parts, &syntax.Lit{Value: chunk})
		}
	}
	return parts
}

func (e *braceExpander) expand(text string, wordStart bool) []string {
	for open := 0; open < len(text); open++ {
		if text[open] == '\\' {
			open++
			continue
		}
		if text[open] != '{' || open == 0 && wordStart && strings.HasPrefix(text, "{}") {
			continue
		}
		e.spend(1 + (len(text)-open)/64)
		items, rest, ok := cutBraces(text[open+1:])
		if !ok {
			continue
		}
		var middles []string
		if len(items) == 1 {
			middles = e.sequence(items[0])
		}
		for i := 0; i < len(items) && len(items) > 1; i++ {
			if middles = append(middles, e.expand(items[i], true)...); len(middles) > maxBraceWords {
				panic(tooManyBraces)
			}
		}
		tails := e.expand(rest, true)
		if len(middles)*len(tails) > maxBraceWords {
			panic(tooManyBraces)
		}
		e.spend(len(middles) * len(tails) * (1 + len(text)/32))
		words := make([]string, 0, len(middles)*len(tails))
		for _, middle := range middles {
			for _, tail := range tails {
				words = append(words, text[:open]+middle+tail)
			}
		}
		return words
	}
	return []string{text}
}

// cutBraces splits the text after "{" at its own commas. As in bash, "}" closes
// it only after a comma or "..".
func cutBraces(text string) (items []string, rest string, ok bool) {
	depth, from, dots := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case depth > 0:
		case c == '}' && (items != nil || dots):
			return append(items, text[from:i]), text[i+1:], true
		case c == ',':
			items, from = append(items, text[from:i]), i+1
		case strings.HasPrefix(text[i:], "..") && !strings.HasPrefix(text[i:], "..}"):
			dots = true
		}
	}
	return nil, "", false
}

// sequence expands 1..5, a..e or 0..10..2; anything else stays as it was.
func (e *braceExpander) sequence(text string) (items []string) {
	bounds := append(strings.Split(text, ".."), "1")
	stride, err := strconv.Atoi(bounds[min(2, len(bounds)-1)])
	from, fromErr := strconv.Atoi(bounds[0])
	to, toErr := strconv.Atoi(bounds[1])
	letters := len(bounds[0]) == 1 && len(bounds[1]) == 1 && syntax.ValidName(bounds[0]) && syntax.ValidName(bounds[1]) && !strings.Contains(text, "_")
	if err != nil || len(bounds) > 4 || !letters && (fromErr != nil || toErr != nil) {
		e.unsure = e.unsure || strings.ContainsAny(text, "\x00,")
		return []string{"{" + text + "}"}
	}
	format := "%d"
	if letters {
		format, from, to = "%c", int(bounds[0][0]), int(bounds[1][0])
		e.unsure = e.unsure || (from < 'a') != (to < 'a') // passes through \ and `
	} else if padded := func(n string) bool { n = strings.TrimPrefix(n, "-"); return len(n) > 1 && n[0] == '0' }; padded(bounds[0]) || padded(bounds[1]) {
		format = "%0" + strconv.Itoa(min(64, max(len(bounds[0]), len(bounds[1])))) + "d"
	}
	stride = max(stride, -stride, 1)
	distance := max(from, to) - min(from, to)
	if distance < 0 || distance/stride >= maxBraceWords {
		panic(tooManyBraces)
	}
	if to < from {
		stride = -stride
	}
	for i := range distance/max(stride, -stride) + 1 {
		items = append(items, fmt.Sprintf(format, from+i*stride))
	}
	return items
}
