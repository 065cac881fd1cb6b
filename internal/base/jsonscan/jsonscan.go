// Package jsonscan takes valid JSON apart without decoding it. Unlike
// encoding/json it matches no key loosely, hides no duplicate, and reads a
// command of several MiB only once more.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// MaxItems bounds the fields of an object.
const MaxItems = 1000

// Split returns the elements of a valid JSON array, or the keys and values of an object in turn.
func Split(text []byte) (parts [][]byte, err error) {
	depth, start := 0, 1
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case b == '{' || b == '[':
			depth++
		case depth > 0 && (b == '}' || b == ']'):
			depth--
		case depth == 0 && (b == ',' || b == ':' || b == '}' || b == ']'):
			if part := bytes.TrimSpace(text[start:i]); len(part) > 0 {
				parts = append(parts, part)
			}
			if start = i + 1; len(parts) > 2*MaxItems {
				return nil, errors.New("it has too many fields")
			}
		}
	}
	return parts, nil
}

// Unquote returns the value of a valid JSON string.
func Unquote(quoted []byte) (text string) {
	if bytes.Contains(quoted, []byte(`\u`)) || !utf8.Valid(quoted) {
		_ = json.Unmarshal(quoted, &text) // it is valid
		return text
	}
	var b strings.Builder
	b.Grow(len(quoted))
	for rest := quoted[1 : len(quoted)-1]; ; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			b.Write(rest)
			return b.String()
		}
		b.Write(rest[:i])
		b.WriteByte("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[i+1])])
		rest = rest[i+2:]
	}
}
