// Package mask replaces a call's secrets in its output with the names of their variables.
//
// It stops accidents, such as printenv or a stack trace. It does not stop a command that
// encodes a secret first. It masks values and never shapes, so code passes unchanged.
package mask

import (
	"io"
	"iter"
	"strings"

	"github.com/shellguard/shellguard/internal/base/secrets"
)

// A Masker hides a fixed set of secrets. It may be shared between goroutines.
type Masker struct{ index }

// New returns a Masker for the secrets. Of two with one value, the first gives the name.
func New(all []secrets.Secret) *Masker { return &Masker{newIndex(all)} }

// Empty reports whether there is nothing to hide.
func (m *Masker) Empty() bool { return m == nil || m.longest == 0 }

// String returns text with each secret replaced by its marker.
// Where secrets overlap, the one that begins first is replaced, and of those the longest.
func (m *Masker) String(text string) string {
	var masked strings.Builder
	_ = m.Writer(&masked).pass([]byte(text), true) // a Builder cannot fail
	return masked.String()
}

// Writer returns a writer that masks as String does, however the text is split into writes.
func (m *Masker) Writer(w io.Writer) *Writer { return &Writer{masker: m, out: w} }

// valuesIn yields each secret that a text holds.
func (m *Masker) valuesIn(text string) iter.Seq[secrets.Secret] {
	return func(yield func(secrets.Secret) bool) {
		var v view
		v.set([]byte(text), true)
		for at, n := m.find(&v, 0); n != nil && yield(n.secret); {
			at, n = m.find(&v, at+1)
		}
	}
}
