package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// A cursor reads through a script in one of the small languages.
type cursor struct {
	word partial.Word
	rest string
	uses []Use
}

func (c *cursor) skip(set string) { c.rest = strings.TrimLeft(c.rest, set) }

func (c *cursor) take(prefix string) (ok bool) {
	c.rest, ok = strings.CutPrefix(c.rest, prefix)
	return ok
}

// until consumes and returns the text before any byte of set.
func (c *cursor) until(set string) string {
	end := strings.IndexAny(c.rest, set)
	if end < 0 {
		end = len(c.rest)
	}
	text := c.rest[:end]
	c.rest = c.rest[end:]
	return text
}

func (c *cursor) emit(role Role, text string) { c.uses = append(c.uses, use(role, c.word.With(text))) }

func (c *cursor) giveUp(role Role, why string) { c.uses = append(c.uses, unknown(role, c.word, why)) }

// delimited consumes text up to and including an unescaped delimiter. In a
// regular expression, a bracket expression may hold the delimiter.
func (c *cursor) delimited(delimiter byte, regexp bool) bool {
	for i := 0; i < len(c.rest); i++ {
		switch char := c.rest[i]; {
		case char == delimiter:
			c.rest = c.rest[i+1:]
			return true
		case char == '\\':
			i++
		case char == '\n':
			return false
		case char == '[' && regexp:
			length := bracketLength(c.rest[i:])
			if length == 0 {
				return false
			}
			i += length - 1
		}
	}
	return false
}

// bracketLength returns the length of a leading bracket expression, or 0.
func bracketLength(text string) int {
	i := 1
	if strings.HasPrefix(text[i:], "^") {
		i++
	}
	for first := i; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == ']' && i > first {
			return i + 1
		}
		if text[i] == '[' && i+1 < len(text) && strings.IndexByte(":.=", text[i+1]) >= 0 {
			end := strings.Index(text[i+2:], text[i+1:i+2]+"]")
			if end < 0 {
				return 0
			}
			i += end + 3
		}
	}
	return 0
}

// readSed finds the files and commands in a GNU sed script.
func readSed(word partial.Word) []Use {
	c := cursor{word: word, rest: word.Text}
	if !partial.Tame(word.Text) {
		c.giveUp(UnknownCode, "is a sed script with an unknown part, which could run a command")
		return c.uses
	}
	for c.skip(" \t\r\n\v\f;"); c.rest != ""; c.skip(" \t\r\n\v\f;") {
		if !c.sedAddresses() || !c.sedCommand() {
			const why = "is not a valid sed script: a command is missing, unknown or not closed"
			c.uses = append(c.uses, unknown(UnknownCode, c.word, why).because(InvalidSed))
			break
		}
	}
	return c.uses
}

func (c *cursor) sedAddresses() bool {
	for c.rest != "" {
		switch char := c.rest[0]; {
		case char == '/' || char == '\\' && len(c.rest) > 1:
			c.take(`\`)
			delimiter := c.rest[0]
			if c.rest = c.rest[1:]; !c.delimited(delimiter, true) {
				return false
			}
			c.skip("IM \t")
		case char == partial.Number[0] || char == partial.Count[0] || strings.IndexByte("0123456789$,~+! \t", char) >= 0:
			c.rest = c.rest[1:]
		default:
			return true
		}
	}
	return false
}

func (c *cursor) sedCommand() bool {
	command := c.rest[0]
	c.rest = c.rest[1:]
	switch command {
	case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	case 'l', 'L', 'q', 'Q':
		c.skip(" \t0123456789")
	case '#':
		c.until("\n")
	case ':', 'b', 't', 'T', 'v':
		c.skip(" \t")
		c.until(" \t\r\n\v\f;")
	case 'a', 'i', 'c':
		c.sedText()
	case 'r', 'R':
		c.sedFile(Read)
	case 'w', 'W':
		c.sedFile(Write)
	case 'e':
		if text := strings.TrimSpace(c.sedText()); text == "" || strings.Contains(text, `\`) {
			c.giveUp(UnknownCode, "has sed run its input as a command")
		} else {
			c.emit(Shell, text)
		}
	case 's', 'y':
		return c.sedSubstitution(command == 's')
	default:
		return false
	}
	return true
}

// sedText consumes up to a newline that is not escaped.
func (c *cursor) sedText() string {
	end := 0
	for ; end < len(c.rest) && c.rest[end] != '\n'; end++ {
		if c.rest[end] == '\\' {
			end++
		}
	}
	end = min(end, len(c.rest))
	text := c.rest[:end]
	c.rest = c.rest[end:]
	// In "a\\", the first backslash only introduces the text, and versions of
	// sed differ on whether the second escapes the newline.
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.Trim(trimmed, `\`) == "" && len(trimmed) > 2 {
		c.giveUp(UnknownCode, "has text of nothing but backslashes")
	}
	return text
}

func (c *cursor) sedFile(role Role) {
	c.skip(" \t")
	c.emit(role, c.until("\n"))
}

func (c *cursor) sedSubstitution(regexp bool) bool {
	if c.rest == "" || c.rest[0] == '\\' || c.rest[0] >= 0x80 || isWordByte(c.rest[0]) && !partial.Known(c.rest) {
		return false
	}
	delimiter := c.rest[0]
	if c.rest = c.rest[1:]; !c.delimited(delimiter, regexp) || !c.delimited(delimiter, false) {
		return false
	}
	for regexp {
		c.skip("gpiImM0123456789 \t")
		switch {
		case c.take(partial.Number), c.take(partial.Count):
		case c.take("e"):
			c.giveUp(UnknownCode, "has sed run its output as a command")
		case c.take("w"):
			c.sedFile(Write)
			return true
		default:
			return c.rest == "" || strings.IndexByte(";}#\r\n", c.rest[0]) >= 0
		}
	}
	return true
}

// sedScripts reads all -e scripts as one, as sed does, and adds the backups of -i.
func sedScripts(s *scanner) {
	var pieces []string
	var script partial.Word
	for _, option := range s.Options {
		if option.Names[0] == "-e" {
			if pieces = append(pieces, option.Value.Text); len(pieces) == 1 {
				script = option.Value
			}
			script.End = option.Value.End
		}
	}
	s.add(readSed(script.With(strings.Join(pieces, "\n")))...)
	// Written for macOS, "sed -i '' /a/d f" has GNU sed look for a file /a/d, and find none.
	for i := range s.Uses {
		s.Uses[i].IfExists = len(s.Operands) > 2 && s.Operands[0].Text == "" && s.Uses[i].Word == s.Operands[1]
	}
	backup, _ := s.Option("-i")
	if suffix := backup.Value.Text; strings.ContainsAny(suffix, "/*") || !partial.Tame(suffix) {
		s.add(unknown(UnknownPath, backup.Value, "puts the backup in another place"))
	} else if suffix != "" {
		for _, u := range s.Uses {
			if u.Role == Replace {
				s.add(use(Replace, u.With(u.Text+suffix)))
			}
		}
	}
}

// sedArguments drops the empty suffix of macOS's "sed -i ”", which would
// otherwise be taken for the script.
func sedArguments(s *scanner, args []partial.Word) {
	for i := 1; i < len(args) && bsd; i++ {
		if args[i-1].Text == "-i" && args[i].Text == "" {
			args = append(args[:i:i], args[i+1:]...)
		}
	}
	s.scan(args)
}
