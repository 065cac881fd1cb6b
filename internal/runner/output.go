package runner

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Output is what was captured from one stream.
type Output struct {
	Text        string
	Truncated   bool // the middle was left out
	InvalidUTF8 bool // some bytes were replaced by U+FFFD
}

// keptBytes is how much is kept of a stream's head, and again of its tail.
const keptBytes = 256 << 10

// A headAndTail keeps the two ends of what is written to it.
type headAndTail struct {
	head, tail []byte
	total      int64
}

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	room := min(len(p), keptBytes-len(b.head))
	b.head, b.tail = append(b.head, p[:room]...), append(b.tail, p[room:]...)
	if len(b.tail) > 4*keptBytes {
		b.tail = b.tail[:copy(b.tail, b.tail[len(b.tail)-keptBytes:])]
	}
	return len(p), nil
}

func (b *headAndTail) output() (o Output) {
	head, tail, gap := b.head, b.tail, ""
	if o.Truncated = b.total > 2*keptBytes; o.Truncated {
		// Cut between characters, so that the cut is not taken for bad input.
		tail = tail[len(tail)-keptBytes:]
		for i := 1; i < utf8.UTFMax && !utf8.RuneStart(tail[0]); i++ {
			tail = tail[1:]
		}
		for i := 1; i < utf8.UTFMax; i++ {
			if last := head[len(head)-i:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
				head = head[:len(head)-i]
				break
			}
		}
		gap = fmt.Sprintf("\n[shellguard: %d bytes left out]\n", b.total-int64(len(head)+len(tail)))
	}
	text := string(head) + gap + string(tail)
	o.Text, o.InvalidUTF8 = strings.ToValidUTF8(text, "\uFFFD"), !utf8.ValidString(text)
	return o
}
