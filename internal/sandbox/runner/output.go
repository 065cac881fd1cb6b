package runner

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Output is what was captured from one stream.
type Output struct {
	Text        string
	Truncated   bool // the middle was left out
	InvalidUTF8 bool // some bytes were replaced by U+FFFD
	// Lost is why some could not be passed on, as to a full disk.
	Lost error
}

const defaultMaxOutput = 512 << 10

// A headAndTail keeps the two ends of what is written to it.
type headAndTail struct {
	kept       int // bytes of each end
	head, tail []byte
	total      int64
}

func newHeadAndTail(maxOutput int) *headAndTail {
	return &headAndTail{kept: cmp.Or(maxOutput, defaultMaxOutput) / 2}
}

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	room := min(len(p), b.kept-len(b.head))
	b.head, b.tail = append(b.head, p[:room]...), append(b.tail, p[room:]...)
	if len(b.tail) > 4*b.kept {
		b.tail = b.tail[:copy(b.tail, b.tail[len(b.tail)-b.kept:])]
	}
	return len(p), nil
}

func (b *headAndTail) output() (o Output) {
	head, tail, gap := b.head, b.tail, ""
	if o.Truncated = b.total > 2*int64(b.kept); o.Truncated {
		// Cut between characters, so that the cut is not taken for bad input.
		head, tail = withoutCutEnd(head), withoutCutStart(tail[len(tail)-b.kept:])
		gap = fmt.Sprintf("\n[shellguard: %d bytes left out]\n", b.total-int64(len(head)+len(tail)))
	}
	text := string(head) + gap + string(tail)
	o.Text, o.InvalidUTF8 = strings.ToValidUTF8(text, "\uFFFD"), !utf8.ValidString(text)
	return o
}

// Abridge returns text with its middle left out, as a captured stream's would be.
func Abridge(text string, maxOutput int) string {
	b := newHeadAndTail(maxOutput)
	_, _ = b.Write([]byte(text)) // it cannot fail
	return b.output().Text
}

// withoutCutStart drops the rest of a character that began before text.
func withoutCutStart(text []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// withoutCutEnd drops the beginning of a character that ends after text.
func withoutCutEnd(text []byte) []byte {
	for i := 1; i < utf8.UTFMax && i <= len(text); i++ {
		if last := text[len(text)-i:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
			return text[:len(text)-i]
		}
	}
	return text
}
