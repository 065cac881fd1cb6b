package partial

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// HasGlob reports whether pattern has an unescaped wildcard.
func HasGlob(pattern string) bool {
	bracket := false
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			bracket = true
		case ']':
			if bracket {
				return true
			}
		}
	}
	return false
}

// Quote returns a pattern that matches only text.
func Quote(text string) string {
	const special = `\*?[]!^-`
	if !strings.ContainsAny(text, special) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// Unquote removes the backslash from each escaped character.
func Unquote(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		b.WriteByte(pattern[i])
	}
	return b.String()
}

// Match reports whether the shell pattern can match the whole of text. A marker
// in the pattern matches what it may stand for. The locale is not known, so a
// wildcard may take a character outside ASCII whole or byte by byte.
func Match(pattern, text string) bool {
	// reach[i] says that the pattern so far can match text[:i].
	size := len(text) + 1
	var small [128]bool // keeps most matches off the heap
	both := small[:]
	if 2*size > len(both) {
		both = make([]bool, 2*size)
	}
	reach, next := both[:size], both[size:2*size]
	reach[0] = true
	for pattern != "" {
		var item string
		item, pattern = cutItem(pattern)
		clear(next)
		if !advance(item, text, reach, next) {
			return false
		}
		reach, next = next, reach
	}
	return reach[len(text)]
}

// advance marks in next where item can end, and reports whether it can at all.
func advance(item, text string, reach, next []bool) (alive bool) {
	repeats := item == "*" || IsMarker(item[0])
	mayBeEmpty := item == "*" || item == Count || item == Any
	takesOneCharacter := item == "?" || isBracketExpression(item)
	for i := range reach {
		if reach[i] && mayBeEmpty {
			next[i] = true
		}
		alive = alive || next[i]
		continues := repeats && next[i]
		mayTakeByte := reach[i] || continues
		if i == len(text) || !mayTakeByte {
			continue
		}
		if takesOneCharacter && text[i] >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(text[i:])
			next[i+1], next[i+size] = true, true
		} else if accepts(item, text[i]) {
			next[i+1] = true
		}
	}
	return alive
}

func isBracketExpression(item string) bool { return item[0] == '[' && len(item) > 1 }

// accepts reports whether item can match the byte c.
func accepts(item string, c byte) bool {
	switch {
	case item == Number || item == Count:
		return isDigit(c) || strings.IndexByte("-+:", c) >= 0
	case item == Name:
		return inClass("alnum", rune(c))
	case item == "*" || item == "?" || IsMarker(item[0]):
		return true
	case isBracketExpression(item):
		return inBrackets(item[1:len(item)-1], c)
	}
	return item[len(item)-1] == c
}

// How far the end of a [...] and of a [:class:] is sought.
const (
	maxBracketLength = 1024
	maxClassLength   = 32
)

// negates reports whether c, first in a bracket expression, inverts it.
func negates(c byte) bool { return c == '!' || c == '^' }

// cutItem splits off one character, escape or bracket expression.
func cutItem(pattern string) (item, rest string) {
	if pattern[0] == '\\' && len(pattern) > 1 {
		return pattern[:2], pattern[2:]
	}
	if pattern[0] == '[' {
		i := 1
		if i < len(pattern) && negates(pattern[i]) {
			i++
		}
		for first := i; i < min(len(pattern), maxBracketLength); i++ {
			if n := namedClass(pattern[i:]); n > 0 {
				i += n - 1
			} else if pattern[i] == '\\' {
				i++
			} else if pattern[i] == ']' && i > first { // in []a], the first is a member
				return pattern[:i+1], pattern[i+1:]
			}
		}
	}
	return pattern[:1], pattern[1:]
}

// namedClass returns the length of a leading [:class:], [=c=] or [.c.], or 0.
func namedClass(set string) int {
	if len(set) < 5 || set[0] != '[' || strings.IndexByte(":=.", set[1]) < 0 {
		return 0
	}
	if end := strings.Index(set[3:min(len(set), maxClassLength)], set[1:2]+"]"); end >= 0 {
		return end + 5
	}
	return 0
}

// inBrackets reports whether c may be in set, the inside of a bracket expression.
func inBrackets(set string, c byte) bool {
	if !Known(set) || strings.Contains(set, "[=") || strings.Contains(set, "[.") {
		return true // these depend on the locale
	}
	negated := negates(set[0])
	if negated {
		set = set[1:]
	}
	for set != "" {
		if n := namedClass(set); n > 0 {
			if inClass(set[2:n-2], rune(c)) {
				return !negated
			}
			set = set[n:]
			continue
		}
		var low, high byte
		low, set = cutMember(set)
		high = low
		if len(set) > 1 && set[0] == '-' {
			high, set = cutMember(set[1:])
		}
		if low <= c && c <= high {
			return !negated
		}
	}
	return negated
}

func cutMember(set string) (byte, string) {
	if set[0] == '\\' && len(set) > 1 {
		set = set[1:]
	}
	return set[0], set[1:]
}

func inClass(class string, r rune) bool {
	switch class {
	case "alpha":
		return unicode.IsLetter(r)
	case "digit":
		return unicode.IsDigit(r)
	case "alnum":
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	case "word":
		return r == '_' || inClass("alnum", r)
	case "upper":
		return unicode.IsUpper(r)
	case "lower":
		return unicode.IsLower(r)
	case "space":
		return unicode.IsSpace(r)
	case "blank":
		return r == ' ' || r == '\t'
	case "punct":
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	case "xdigit":
		return strings.ContainsRune("0123456789abcdefABCDEF", r)
	case "cntrl":
		return unicode.IsControl(r)
	case "graph":
		return r > ' ' && r < 0x7f
	case "print":
		return unicode.IsPrint(r)
	}
	return class == "ascii"
}
