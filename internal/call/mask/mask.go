// Package mask replaces known secrets in a command's output with the names of their variables.
//
// It stops accidents, such as printenv or a stack trace. It does not stop a command that
// encodes a secret first. It masks values and never shapes, so code passes unchanged.
package mask

import (
	"io"
	"slices"
	"strings"
)

const (
	minLength = 8
	// A shorter number is more likely a size, a date or a time than a secret.
	minNumberLength = 12

	markerStart, markerEnd = "[hidden: ", "]"
)

// A Secret is a value to hide, and the name to show in its place.
type Secret struct{ Name, Value string }

// A Masker hides a fixed set of secrets. It may be shared between goroutines.
// A nil Masker hides nothing.
type Masker struct{ index }

// New returns a Masker for the secrets. It skips values that ordinary output may hold by chance:
// those under 8 bytes, short numbers, and words such as "disabled".
// Of two secrets with one value, the first gives the name.
func New(secrets []Secret) *Masker {
	var kept []Secret
	for _, s := range secrets {
		// A token read from a file often keeps its newline, and is printed without it.
		if s.Value = strings.TrimSpace(s.Value); !isTrivial(s.Value) {
			kept = append(kept, s)
		}
	}
	return &Masker{newIndex(kept)}
}

// Empty reports whether there is nothing to hide.
func (m *Masker) Empty() bool { return m == nil || m.longest == 0 }

// String returns text with each secret replaced by "[hidden: NAME]".
// Where secrets overlap, the one that begins first is replaced, and of those the longest.
func (m *Masker) String(text string) string {
	if m.Empty() {
		return text
	}
	var masked strings.Builder
	_ = m.Writer(&masked).pass([]byte(text), true) // a Builder cannot fail
	return masked.String()
}

// Writer returns a writer that masks as String does, however the text is split into writes.
func (m *Masker) Writer(w io.Writer) *Writer { return &Writer{masker: m, out: w} }

// MarkersIn returns, sorted, the names of the secrets whose markers are in text.
func (m *Masker) MarkersIn(text string) (names []string) {
	if m.Empty() || !strings.Contains(text, markerStart) {
		return nil
	}
	for _, n := range m.needles {
		if marker := string(n.marker); strings.Contains(text, marker) {
			names = append(names, marker[len(markerStart):len(marker)-len(markerEnd)])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isTrivial(value string) bool { return len(value) < minLength || IsOrdinary(value) }

// IsOrdinary reports whether a value that is not empty is a short number, a
// setting or a placeholder, which text may well hold by chance.
func IsOrdinary(value string) bool {
	isShortNumber := len(value) < minNumberLength && strings.Trim(value, "0123456789.-") == ""
	isOneRepeatedByte := strings.Trim(value, value[:1]) == ""
	return isShortNumber || isOneRepeatedByte || slices.Contains(ordinaryWords, strings.ToLower(value))
}

// ordinaryWords are settings and placeholders. Masking them would garble code and documents.
var ordinaryWords = []string{
	"disabled", "required", "optional", "undefined", "development", "production",
	"localhost", "password", "changeme", "postgres", "placeholder",
}
