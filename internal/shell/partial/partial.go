// Package partial represents text that is only partly known before a command
// runs. Each unknown stretch is one marker byte that valid UTF-8 never holds, so
// partial text can be joined, compared and passed on like any other string.
//
// For example, the word "build-$RANDOM.log" expands to "build-" + [Number] + ".log".
package partial

import "strings"

// The markers.
const (
	Any    = "\xff" // any text at all
	Number = "\xfe" // digits, perhaps with a sign, or dashes and colons as in a date
	Count  = "\xfd" // a Number, several of them, or nothing
	Name   = "\xfc" // letters and digits
	Listed = "\xfb" // a relative path that a listing produced; it does not lead upwards

	firstMarker = 0xf5
	// Filters is how many further markers mean Listed, each narrowed to the
	// names that one find command selects.
	Filters = 0xfb - firstMarker
)

// Filtered returns the marker for a listing narrowed by the nth filter.
func Filtered(n int) string { return string([]byte{byte(firstMarker + n)}) }

// FilterOf returns which filter the marker c stands for, or Filters for none.
func FilterOf(c byte) int { return int(c - firstMarker) }

// A Span is a range of bytes in the command.
type Span struct{ Start, End int }

// A Word is one argument after expansion.
type Word struct {
	Text string
	Span
	Loose    bool // may stand for any number of arguments
	Expanded bool // needed a variable, a tilde or a substitution
}

// With returns w with other text.
func (w Word) With(text string) Word {
	w.Text = text
	return w
}

// IsMarker reports whether c stands for unknown text.
func IsMarker(c byte) bool { return c >= firstMarker }

// Index returns the offset of the first marker in text, or -1.
func Index(text string) int {
	for i := range len(text) {
		if IsMarker(text[i]) {
			return i
		}
	}
	return -1
}

// Known reports whether text has no marker.
func Known(text string) bool { return Index(text) < 0 }

// HasAny reports whether some of text could be anything.
func HasAny(text string) bool { return strings.IndexByte(text, Any[0]) >= 0 }

// IndexListed returns the offset of the first listed name in text, or -1.
func IndexListed(text string) int {
	for i := range len(text) {
		if IsMarker(text[i]) && text[i] <= Listed[0] {
			return i
		}
	}
	return -1
}

// Tame reports whether the unknown parts of text are free of punctuation, so
// that they cannot change how a script or a path is read.
func Tame(text string) bool { return !HasAny(text) && IndexListed(text) < 0 }

// Numeric reports whether text is empty or can only be a number.
func Numeric(text string) bool {
	for i := range len(text) {
		c := text[i]
		isSign := c == '-' && i == 0
		isNumberMarker := c == Number[0] || c == Count[0]
		if !isDigit(c) && !isSign && !isNumberMarker {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// FromOutside turns bytes that would pass for a marker into Any.
func FromOutside(text string) string { return replaceMarkers(text, Any) }

// Show returns text for a message, with an ellipsis for each unknown part.
func Show(text string) string { return replaceMarkers(text, "…") }

func replaceMarkers(text, with string) string {
	if Known(text) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if IsMarker(text[i]) {
			b.WriteString(with)
		} else {
			b.WriteByte(text[i])
		}
	}
	return b.String()
}

// MayBe reports whether text could turn out to be known.
func MayBe(text, known string) bool { return Match(replaceMarkers(Quote(text), "*"), known) }

// Join returns text that covers both a and b.
func Join(a, b string) string {
	switch {
	case a == b:
		return a
	case !Numeric(a) || !Numeric(b):
		return Any
	case a == "" || b == "" || strings.Contains(a+b, Count):
		return Count
	}
	return Number
}
