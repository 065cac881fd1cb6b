package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A cursor reads through a script in sed, awk, jq or SQL, and collects its uses.
type cursor struct {
	word partial.Word // the whole script
	rest string       // the part not yet read
	uses []Use
}

// skip consumes any leading bytes of set.
func (c *cursor) skip(set string) { c.rest = strings.TrimLeft(c.rest, set) }

// take consumes the first of the prefixes that comes next, if any does.
func (c *cursor) take(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(c.rest, prefix); ok {
			c.rest = rest
			return true
		}
	}
	return false
}

// advance consumes and returns n bytes.
func (c *cursor) advance(n int) string {
	text := c.rest[:n]
	c.rest = c.rest[n:]
	return text
}

// nextByte consumes and returns one byte, which must be there.
func (c *cursor) nextByte() byte { return c.advance(1)[0] }

// until consumes and returns the text before any byte of set.
func (c *cursor) until(set string) string {
	end := strings.IndexAny(c.rest, set)
	if end < 0 {
		end = len(c.rest)
	}
	return c.advance(end)
}

// since returns what has been consumed since c.rest was start.
func (c *cursor) since(start string) string { return start[:len(start)-len(c.rest)] }

// emit records a file or a command that the script names.
func (c *cursor) emit(role Role, text string) { c.uses = append(c.uses, use(role, c.word.With(text))) }

// giveUp records that the script could open or run anything.
func (c *cursor) giveUp(role Role, why string) { c.uses = append(c.uses, unknown(role, c.word, why)) }

// skipString consumes text up to and including an unescaped delimiter. It
// reports false if the line has none.
func (c *cursor) skipString(delimiter byte) bool { return c.skipDelimited(delimiter, false) }

// skipRegexp is like skipString, but brackets may hold the delimiter: /[/]/
func (c *cursor) skipRegexp(delimiter byte) bool { return c.skipDelimited(delimiter, true) }

func (c *cursor) skipDelimited(delimiter byte, hasBrackets bool) bool {
	for i := 0; i < len(c.rest); i++ {
		switch char := c.rest[i]; {
		case char == delimiter:
			c.advance(i + 1)
			return true
		case char == '\\':
			i++
		case char == '\n':
			return false
		case char == '[' && hasBrackets:
			length := bracketLength(c.rest[i:])
			if length == 0 {
				return false
			}
			i += length - 1
		}
	}
	return false
}

// bracketLength returns the length of a leading bracket expression, or 0 if it is not closed.
func bracketLength(text string) int {
	first := len("[")
	if strings.HasPrefix(text, "[^") {
		first = len("[^")
	}
	for i := first; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == ']' && i > first { // the first ] of []a] is a member
			return i + 1
		}
		opensClass := text[i] == '[' && i+1 < len(text) && isOneOf(text[i+1], ":.=") // [:alpha:]
		if opensClass {
			closer := text[i+1:i+2] + "]"
			length := strings.Index(text[i+2:], closer)
			if length < 0 {
				return 0
			}
			i += len("[:") + length + len(closer) - 1
		}
	}
	return 0
}
