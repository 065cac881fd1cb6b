package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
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
		if b.WriteString(before); after == "" {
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

func decodeEscape(text string) (decoded string, length int) {
	if i := strings.IndexByte(`abeEfnrtv\'"?`, text[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i : i+1], 1
	}
	start, most, base := 1, 0, 16
	switch c := text[0]; {
	case c == 'x':
		most = 2
	case c == 'u':
		most = 4
	case c == 'U':
		most = 8
	case c >= '0' && c <= '7':
		start, most, base = 0, 3, 8
	case c == 'c' || partial.IsMarker(c):
		return partial.Any, 1
	default:
		return `\` + text[:1], 1
	}
	for length = min(len(text), start+most); length > start; length-- {
		if code, err := strconv.ParseUint(text[start:length], base, 32); err == nil {
			if code >= 0x80 && (most > 3 || code > 0xff) {
				return partial.Any, length
			}
			return partial.FromOutside(string([]byte{byte(code)})), length
		}
	}
	return partial.Any, 1
}
