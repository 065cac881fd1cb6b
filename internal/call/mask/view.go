package mask

import (
	"bytes"
	"sort"
)

const escape = 0x1b

// A view is text without its decoration, which is carriage returns and colour codes. A terminal
// puts the one into a secret that has line breaks, and grep the other around a part that matches.
type view struct {
	raw, plain []byte
	gaps       []gap
	// followsWord says that a letter or a digit came just before raw.
	followsWord bool

	buffer []byte // kept for its capacity
}

// A gap is decoration that lay before plain[at], and ended at raw[end].
type gap struct{ at, end int }

// set makes v a view of text. Unless the text is the last, it leaves out a colour code that is cut short.
func (v *view) set(text []byte, isLast bool) {
	v.gaps, v.buffer = v.gaps[:0], v.buffer[:0]
	next := func(b byte, from int) int {
		if i := bytes.IndexByte(text[from:], b); i >= 0 {
			return from + i
		}
		return len(text)
	}
	copied := 0
	for cr, esc := next('\r', 0), next(escape, 0); min(cr, esc) < len(text); {
		at, length := min(cr, esc), 1
		if at == cr {
			cr = next('\r', at+1)
		} else {
			var isCut bool
			if length, isCut = colourCode(text[at:]); isCut && !isLast {
				text = text[:at]
				break
			}
			esc = next(escape, at+1)
		}
		if length > 0 {
			v.buffer, copied = append(v.buffer, text[copied:at]...), at+length
			v.gaps = append(v.gaps, gap{len(v.buffer), copied})
		}
	}
	v.raw, v.plain = text, text
	if len(v.gaps) > 0 {
		v.buffer = append(v.buffer, text[copied:]...)
		v.plain = v.buffer
	}
}

// colourCode measures ESC [ 1;31 m, or the ESC [ K that grep adds to it, at the start of text.
func colourCode(text []byte) (length int, isCut bool) {
	const longest = 64
	for i := 1; i < longest; i++ {
		switch {
		case i == len(text):
			return 0, true
		case i == 1 && text[i] == '[':
		case i > 1 && '0' <= text[i] && text[i] <= ';':
		case i > 1 && (text[i] == 'm' || text[i] == 'K'):
			return i + 1, false
		default:
			return 0, false
		}
	}
	return 0, false
}

// lastGap returns the last gap before plain[at].
func (v *view) lastGap(at int) gap {
	if i := sort.Search(len(v.gaps), func(i int) bool { return v.gaps[i].at > at }); i > 0 {
		return v.gaps[i-1]
	}
	return gap{}
}

// rawOffset returns where plain[at] is in raw.
func (v *view) rawOffset(at int) int {
	g := v.lastGap(at)
	return g.end + at - g.at
}

// followsGap reports whether there was decoration just before plain[at]. That parts words.
func (v *view) followsGap(at int) bool {
	g := v.lastGap(at)
	return g.at == at && g.end > 0
}

func (v *view) mayBeginWord(at int) bool {
	if at == 0 {
		return !v.followsWord || v.followsGap(at)
	}
	return !isLetterOrDigit(v.plain[at-1]) || v.followsGap(at)
}

func (v *view) mayEndWord(at int) bool {
	return at == len(v.plain) || !isLetterOrDigit(v.plain[at]) || v.followsGap(at)
}

func isLetterOrDigit(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// appendColours appends the colour codes in raw[from:to], so that what follows keeps its colour.
func (v *view) appendColours(out []byte, from, to int) []byte {
	for at := from; at < to; at++ {
		if v.raw[at] == escape {
			length, _ := colourCode(v.raw[at:])
			out = append(out, v.raw[at:at+length]...)
		}
	}
	return out
}
