package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// HasField reports whether name is among the words of list.
func HasField(list, name string) bool {
	if name == "" || !strings.Contains(list, name) {
		return false
	}
	for field := range strings.FieldsSeq(list) {
		if field == name {
			return true
		}
	}
	return false
}

// isOneOf reports whether c is among the bytes of set.
func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

func isIdentifier(text string) bool {
	if text == "" || isDigit(text[0]) {
		return false
	}
	for i := range len(text) {
		if !isWordByte(text[i]) {
			return false
		}
	}
	return true
}

// mayBeAnyWords reports whether word could become any number of words with any
// text, as an unquoted $x can.
func mayBeAnyWords(word partial.Word) bool { return word.Loose && partial.HasAny(word.Text) }
