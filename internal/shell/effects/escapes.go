package effects

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// unescape removes the backslash before each of the special bytes.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// decodeEscapes decodes the backslash escapes of $'...' and printf. Those that
// depend on the locale, or that the two read differently, become Any.
func decodeEscapes(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if after == "" {
			if found {
				b.WriteByte('\\')
			}
			return b.String()
		}
		decoded, length := decodeEscape(after)
		b.WriteString(decoded)
		text = after[length:]
	}
}

// Each letter of simpleEscapes stands for the byte at the same place in simpleEscapeValues.
const (
	simpleEscapes      = `abeEfnrtv\'"?`
	simpleEscapeValues = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
)

// decodeEscape decodes the escape that text begins with, whose backslash is already removed.
func decodeEscape(text string) (decoded string, length int) {
	if i := strings.IndexByte(simpleEscapes, text[0]); i >= 0 {
		return simpleEscapeValues[i : i+1], 1
	}
	start, maxDigits, base := 1, 0, 16
	largestKnown := uint64(math.MaxUint8)
	switch c := text[0]; {
	case c == 'x':
		maxDigits = 2
	case c == 'u':
		maxDigits, largestKnown = 4, utf8.RuneSelf-1 // beyond ASCII, the locale decides
	case c == 'U':
		maxDigits, largestKnown = 8, utf8.RuneSelf-1
	case c >= '0' && c <= '7':
		start, maxDigits, base = 0, 3, 8
	case c == 'c' || partial.IsMarker(c):
		return partial.Any, 1
	default:
		return `\` + text[:1], 1
	}
	for length = min(len(text), start+maxDigits); length > start; length-- {
		if code, err := strconv.ParseUint(text[start:length], base, 32); err == nil {
			if code > largestKnown {
				return partial.Any, length
			}
			return partial.FromOutside(string([]byte{byte(code)})), length
		}
	}
	return partial.Any, 1
}
