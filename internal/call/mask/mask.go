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
)

// A Secret is a value to hide, and the name to show in its place.
type Secret struct{ Name, Value string }

// A Masker hides a fixed set of secrets. It may be shared between goroutines.
// A nil Masker hides nothing.
type Masker struct {
	byFirstByte [256][]needle // the longest first
	longest     int
	grams       gramTable
}

type needle struct{ value, marker []byte }

// New returns a Masker for the secrets. It skips values that ordinary output may hold by chance:
// those under 8 bytes, short numbers, and words such as "disabled".
// Of two secrets with one value, the first gives the name.
func New(secrets []Secret) *Masker {
	m := &Masker{}
	for _, s := range secrets {
		// A token read from a file often keeps its newline, and is printed without it.
		value := strings.TrimSpace(s.Value)
		if isTrivial(value) {
			continue
		}
		n := needle{[]byte(value), []byte("[hidden: " + s.Name + "]")}
		m.byFirstByte[value[0]] = append(m.byFirstByte[value[0]], n)
		m.longest = max(m.longest, len(value))
		m.grams.add(n.value)
	}
	for _, needles := range m.byFirstByte {
		slices.SortStableFunc(needles, func(a, b needle) int { return len(b.value) - len(a.value) })
	}
	return m
}

// Empty reports whether there is nothing to hide.
func (m *Masker) Empty() bool { return m == nil || m.longest == 0 }

// String returns text with each secret replaced by "[hidden: NAME]".
// Where secrets overlap, the one that begins first is replaced, and of those the longest.
func (m *Masker) String(text string) string {
	if m.Empty() {
		return text
	}
	masked, _ := m.replace(nil, []byte(text), true)
	return string(masked)
}

// Writer returns a writer that masks as String does, however the text is split into writes.
// It holds back only an ending that could begin a secret. Close writes that, and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &writer{masker: m, out: w} }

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
