package mask

import (
	"bytes"
	"encoding/binary"
)

// The search looks at four bytes, a gram, in every five. The first eight bytes of a secret hold
// five grams, so wherever it lies in the text, the search meets one of them.
const (
	gramSize = 4
	stride   = minLength - gramSize + 1
	hashBits = 14
)

// A gramTable has, for the hash of a gram, one bit for each offset at which some secret holds it.
type gramTable [1 << hashBits]uint8

func (g *gramTable) add(value []byte) {
	for offset := range stride {
		g[hashGram(value[offset:])] |= 1 << offset
	}
}

func hashGram(text []byte) uint32 {
	const goldenRatio = 0x9e3779b1
	return binary.LittleEndian.Uint32(text) * goldenRatio >> (32 - hashBits)
}

// replace appends the masked text to out. Unless the text is the last, it stops
// where more text could change the outcome, and returns the rest as tail.
func (m *Masker) replace(out, text []byte, isLast bool) (masked, tail []byte) {
	settled := len(text)
	if !isLast {
		settled = m.unfinished(text, 0)
	}
	done := 0
	for {
		at, found := m.find(text, done)
		if found == nil || at >= settled {
			return append(out, text[done:settled]...), text[settled:]
		}
		out = append(out, text[done:at]...)
		out = append(out, found.marker...)
		done = at + len(found.value)
		if done > settled {
			settled = m.unfinished(text, done)
		}
	}
}

// find returns the first whole secret in text[from:], or nil.
func (m *Masker) find(text []byte, from int) (at int, found *needle) {
	for i := from + stride - 1; i+gramSize <= len(text); i += stride {
		offsets := m.grams[hashGram(text[i:i+gramSize])]
		if offsets == 0 {
			continue
		}
		for offset := stride - 1; offset >= 0; offset-- {
			if offsets&(1<<offset) == 0 {
				continue
			}
			if n := m.secretAtStart(text[i-offset:]); n != nil {
				return i - offset, n
			}
		}
	}
	return 0, nil
}

func (m *Masker) secretAtStart(text []byte) *needle {
	needles := m.byFirstByte[text[0]]
	for i := range needles {
		if bytes.HasPrefix(text, needles[i].value) {
			return &needles[i]
		}
	}
	return nil
}

// unfinished returns the first place, at or after from, where the rest of
// the text is the beginning of a longer secret. If there is none, it returns len(text).
func (m *Masker) unfinished(text []byte, from int) int {
	for i := max(from, len(text)-m.longest+1); i < len(text); i++ {
		rest := text[i:]
		for _, n := range m.byFirstByte[rest[0]] {
			if len(n.value) > len(rest) && bytes.HasPrefix(n.value, rest) {
				return i
			}
		}
	}
	return len(text)
}
