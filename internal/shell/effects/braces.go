package effects

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxOpenBraces = 1000
	maxPadding    = 64 // digits, in {001..100}

	// partDelimiter encloses the index of a part that is not literal. No command holds a NUL.
	partDelimiter = "\x00"
)

// braces returns the words that brace expansion makes of one.
func (s *step) braces(word *syntax.Word) [][]syntax.WordPart {
	if !slices.ContainsFunc(word.Parts, hasBrace) {
		return [][]syntax.WordPart{word.Parts}
	}
	text := flattenParts(word.Parts)
	if strings.Count(text, "{") > maxOpenBraces {
		panic(tooManyBraces)
	}
	e := braceExpander{walker: s.walker}
	texts := e.expand(text)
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
	hasBareDollar := strings.Contains(strings.ReplaceAll(text, `\$`, ""), "$") // {$,}HOME makes $HOME
	if e.unsure || hasBareDollar {
		s.problem(UnknownCode, s.written(word), "has braces that may form a new expansion")
	}
	return words
}

// flattenParts returns a word's text, with its index in place of each part that is not literal.
func flattenParts(parts []syntax.WordPart) string {
	var b strings.Builder
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			b.WriteString(lit.Value)
		} else {
			b.WriteString(partDelimiter + strconv.Itoa(i) + partDelimiter)
		}
	}
	return b.String()
}

func hasBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{")
}

type braceExpander struct {
	*walker
	unsure bool // bash may read the result in a way that is not followed
}

// rebuild undoes flattenParts.
func (e *braceExpander) rebuild(text string, original []syntax.WordPart) (parts []syntax.WordPart) {
	for i, chunk := range strings.Split(text, partDelimiter) {
		if i%2 == 1 {
			index, _ := strconv.Atoi(chunk)
			parts = append(parts, original[index])
		} else if chunk != "" {
			if endsInBareVariable(parts) && continuesName(chunk[:1]) { // $a{b,c} is $ab $ac
				e.unsure = true
			}
			parts = append(parts, &syntax.Lit{Value: chunk})
		}
	}
	return parts
}

// endsInBareVariable reports whether the last part is a $name without braces.
func endsInBareVariable(parts []syntax.WordPart) bool {
	if len(parts) == 0 {
		return false
	}
	param, ok := parts[len(parts)-1].(*syntax.ParamExp)
	return ok && param.Short && syntax.ValidName(param.Param.Value)
}

func (e *braceExpander) expand(text string) []string {
	for open := 0; open < len(text); open++ {
		if text[open] == '\\' {
			open++
			continue
		}
		isEmptyPair := open == 0 && strings.HasPrefix(text, "{}") // as in find -exec rm {} +
		if text[open] != '{' || isEmptyPair {
			continue
		}
		e.spend(1 + (len(text)-open)/64)
		items, rest, ok := cutBraces(text[open+1:])
		if !ok {
			continue
		}
		middles := e.expandItems(items)
		tails := e.expand(rest)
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

// expandItems expands what stands between one pair of braces.
func (e *braceExpander) expandItems(items []string) (texts []string) {
	if len(items) == 1 {
		return e.sequence(items[0])
	}
	for _, item := range items {
		texts = append(texts, e.expand(item)...)
		if len(texts) > maxBraceWords {
			panic(tooManyBraces)
		}
	}
	return texts
}

// cutBraces splits the text after "{" at its own commas. As in bash, "}" closes
// it only after a comma or "..".
func cutBraces(text string) (items []string, rest string, ok bool) {
	depth, from := 0, 0
	canClose := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case depth > 0:
		case c == '}' && canClose:
			return append(items, text[from:i]), text[i+1:], true
		case c == ',':
			items = append(items, text[from:i])
			from = i + 1
			canClose = true
		case strings.HasPrefix(text[i:], "..") && !strings.HasPrefix(text[i:], "..}"):
			canClose = true
		}
	}
	return nil, "", false
}

// sequence expands 1..5, a..e or 0..10..2; anything else stays as it was.
func (e *braceExpander) sequence(text string) (items []string) {
	bounds := append(strings.Split(text, ".."), "1") // the default stride
	first, last := bounds[0], bounds[1]
	stride, strideErr := strconv.Atoi(bounds[min(2, len(bounds)-1)])
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(last)
	letters := isLetter(first) && isLetter(last)
	numbers := fromErr == nil && toErr == nil
	validBounds := letters || numbers
	if !validBounds || strideErr != nil || len(bounds) > 4 {
		e.unsure = e.unsure || strings.ContainsAny(text, partDelimiter+",")
		return []string{"{" + text + "}"}
	}
	format := "%d"
	if letters {
		format = "%c"
		from, to = int(first[0]), int(last[0])
		e.unsure = e.unsure || (from < 'a') != (to < 'a') // {Z..a} passes through \ and `
	} else if isZeroPadded(first) || isZeroPadded(last) {
		width := min(maxPadding, max(len(first), len(last)))
		format = "%0" + strconv.Itoa(width) + "d"
	}
	stride = max(stride, -stride, 1)
	distance := max(from, to) - min(from, to) // negative if it overflows
	steps := distance / stride
	if distance < 0 || steps >= maxBraceWords {
		panic(tooManyBraces)
	}
	if to < from {
		stride = -stride
	}
	for i := range steps + 1 {
		items = append(items, fmt.Sprintf(format, from+i*stride))
	}
	return items
}

func isLetter(text string) bool { return len(text) == 1 && text != "_" && syntax.ValidName(text) }

func isZeroPadded(number string) bool {
	digits := strings.TrimPrefix(number, "-")
	return len(digits) > 1 && digits[0] == '0'
}
