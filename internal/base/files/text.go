package files

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns a file's content as UTF-8, without a byte order mark. The
// mark says whether it is UTF-16. Content that has none is returned as it is.
func DecodeText(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

// TooDeep returns where brackets first nest more deeply than a parser that recurses on them should go, or -1.
func TooDeep(text string) (offset int) {
	const deepest = 1000
	depth := 0
	for i, c := range text {
		switch c {
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			depth = max(0, depth-1)
		}
		if depth > deepest {
			return i
		}
	}
	return -1
}
