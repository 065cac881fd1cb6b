package mask

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/shellguard/shellguard/internal/base/secrets"
)

// The search looks at four bytes, a gram, once in every stride. The beginning of each secret
// holds as many grams as the stride is long, so wherever it lies in the text, the search meets one.
const (
	gramSize = 4
	hashBits = 16
	// minWordLength is the shortest value that can be searched for.
	// One that is shorter than minLength counts only as a whole word.
	minWordLength = gramSize
	minLength     = 8
)

// A needle is a secret as the search knows it.
type needle struct {
	value  []byte // without decoration
	secret secrets.Secret
	// shorter is the longest other needle that this one begins with.
	shorter *needle
}

func (n *needle) isWord() bool { return len(n.value) < minLength }

// An index finds needles.
type index struct {
	needles []needle // sorted by value
	longest int
	stride  int
	// grams has, for the hash of a gram, one bit for each offset at which some needle holds it.
	grams *[1 << hashBits]uint8
	// heads has the hashes of the first minLength bytes of each needle, and of a word's first gram.
	heads *[1 << hashBits]bool
}

// newIndex keeps the first of the secrets that have one value, and none that is under minWordLength.
func newIndex(all []secrets.Secret) index {
	x := index{stride: minLength - gramSize + 1, grams: new([1 << hashBits]uint8), heads: new([1 << hashBits]bool)}
	for _, s := range all {
		var value view
		if value.set([]byte(s.Value), true); len(value.plain) >= minWordLength {
			x.needles = append(x.needles, needle{value: value.plain, secret: s})
			x.longest = max(x.longest, len(value.plain))
			x.stride = min(x.stride, len(value.plain)-gramSize+1)
		}
	}
	slices.SortStableFunc(x.needles, func(a, b needle) int { return bytes.Compare(a.value, b.value) })
	x.needles = slices.CompactFunc(x.needles, func(a, b needle) bool { return bytes.Equal(a.value, b.value) })
	for i := range x.needles {
		n := &x.needles[i]
		if i > 0 {
			n.shorter = x.needles[i-1].longestAtStart(n.value)
		}
		for offset := range x.stride {
			x.grams[hashGram(n.value[offset:])] |= 1 << offset
		}
		if n.isWord() {
			x.heads[hashGram(n.value)] = true
		} else {
			x.heads[hashHead(n.value)] = true
		}
	}
	return x
}

func hash(gram uint32) uint32 {
	const goldenRatio = 0x9e3779b1
	return gram * goldenRatio >> (32 - hashBits)
}

func hashGram(text []byte) uint32 { return hash(binary.LittleEndian.Uint32(text)) }

func hashHead(text []byte) uint32 {
	return hash(hashGram(text) + binary.LittleEndian.Uint32(text[gramSize:]))
}

// mayBeAtStart rules out most texts that begin with no needle. They must hold a gram.
func (x *index) mayBeAtStart(text []byte) bool {
	return x.heads[hashGram(text)] || len(text) >= minLength && x.heads[hashHead(text)]
}

// longestAtStart returns n, or the longest needle that n begins with, if text begins with that.
func (n *needle) longestAtStart(text []byte) *needle {
	for n != nil && !bytes.HasPrefix(text, n.value) {
		n = n.shorter
	}
	return n
}

// after returns the number of the first needle that sorts after text.
func (x *index) after(text []byte) int {
	i, isEqual := slices.BinarySearchFunc(x.needles, text, func(n needle, text []byte) int { return bytes.Compare(n.value, text) })
	if isEqual {
		return i + 1
	}
	return i
}

// find returns the first whole secret in v.plain[from:], or nil.
func (x *index) find(v *view, from int) (at int, found *needle) {
	for i := from + x.stride - 1; ; i += x.stride {
		var offsets uint8
		if i, offsets = x.nextGram(v.plain, i); offsets == 0 {
			return 0, nil
		}
		for offset := x.stride - 1; offset >= 0; offset-- {
			if offsets&(1<<offset) == 0 {
				continue
			}
			if n := x.secretAt(v, i-offset); n != nil {
				return i - offset, n
			}
		}
	}
}

// nextGram steps from i to a gram that some needle may hold. Inlined, its loop would run short of registers.
//
//go:noinline
func (x *index) nextGram(text []byte, i int) (at int, offsets uint8) {
	grams, stride := x.grams, x.stride
	// The shortest stride is taken five at a time.
	for ; stride == 1 && i+8 <= len(text); i += 5 {
		w := binary.LittleEndian.Uint64(text[i : i+8 : i+8])
		at := func(offset int) uint8 { return grams[hash(uint32(w>>(8*offset)))] }
		if at(0)|at(1)|at(2)|at(3)|at(4) != 0 {
			break
		}
	}
	for ; i+gramSize <= len(text); i += stride {
		if offsets := grams[hashGram(text[i:i+gramSize:i+gramSize])]; offsets != 0 {
			return i, offsets
		}
	}
	return i, 0
}

// secretAt returns the longest secret that begins at a place, or nil.
func (x *index) secretAt(v *view, at int) *needle {
	text := v.plain[at:]
	if !x.mayBeAtStart(text) {
		return nil
	}
	next := x.after(text)
	if next == 0 {
		return nil
	}
	for n := x.needles[next-1].longestAtStart(text); n != nil; n = n.shorter {
		if !n.isWord() || v.mayBeginWord(at) && v.mayEndWord(at+len(n.value)) {
			return n
		}
	}
	return nil
}

// shortestBegun returns the length of the shortest secret that more text could complete at a place, or 0.
func (x *index) shortestBegun(v *view, at int) (length int) {
	rest := v.plain[at:]
	if len(rest) >= minLength && !x.mayBeAtStart(rest) {
		return 0
	}
	for i := max(0, x.after(rest)-1); i < len(x.needles); i++ {
		n := &x.needles[i]
		if !bytes.HasPrefix(n.value, rest) {
			if bytes.Compare(n.value, rest) > 0 {
				break
			}
			continue
		}
		isOpen := len(n.value) > len(rest)
		if n.isWord() { // which is not complete until the next byte is known
			isOpen = v.mayBeginWord(at)
		}
		if isOpen && (length == 0 || len(n.value) < length) {
			length = len(n.value)
		}
	}
	return length
}

// unfinished returns the first place, at or after from, where more text could complete a secret.
// If there is none, it returns the end.
func (x *index) unfinished(v *view, from int) int {
	for at := max(from, len(v.plain)-x.longest); at < len(v.plain); at++ {
		if x.shortestBegun(v, at) > 0 {
			return at
		}
	}
	return len(v.plain)
}
