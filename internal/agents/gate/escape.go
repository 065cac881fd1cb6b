package gate

import (
	"fmt"
	"strings"
	"unicode"
)

// needsEscape is true of a character that a terminal would obey and not show,
// that reorders the text round it, or that YAML cannot hold as it is.
func needsEscape(r rune) bool {
	switch r {
	case '\n', '\t':
		return false
	case '\u2028', '\u2029', '\uFEFF', '\uFFFE', '\uFFFF':
		return true
	}
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
}

// EscapeControls writes each such character as \u001b, which is also how JSON
// and YAML spell it inside double quotes. Line feeds and tabs stay.
func EscapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if needsEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
