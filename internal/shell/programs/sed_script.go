package programs

import (
	"strings"
	"unicode/utf8"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// sedSeparators may stand between two commands.
const sedSeparators = " \t\r\n\v\f;"

// readSed finds the files and commands in a GNU sed script.
func readSed(word partial.Word) []Use {
	c := cursor{word: word, rest: word.Text}
	if !partial.Tame(word.Text) {
		c.giveUp(UnknownCode, "is a sed script with an unknown part, which could run a command")
		return c.uses
	}
	for c.skip(sedSeparators); c.rest != ""; c.skip(sedSeparators) {
		if !c.sedAddresses() || !c.sedCommand() {
			const why = "is not a valid sed script: a command is missing, unknown or not closed"
			return append(c.uses, unknown(UnknownCode, word, why).because(InvalidSed))
		}
	}
	return c.uses
}

// sedAddresses consumes the "1,/end/!" before a command, and reports whether a command follows.
func (c *cursor) sedAddresses() bool {
	for c.rest != "" {
		char := c.rest[0]
		hasOwnDelimiter := char == '\\' && len(c.rest) > 1 // \,regexp,
		switch {
		case char == '/' || hasOwnDelimiter:
			c.take(`\`)
			delimiter := c.nextByte()
			if !c.skipRegexp(delimiter) {
				return false
			}
			c.skip("IM \t")
		case isOneOf(char, "0123456789$,~+! \t"+partial.Number+partial.Count):
			c.advance(1)
		default:
			return true
		}
	}
	return false
}

// sedCommand consumes one command, and reports whether it is valid.
func (c *cursor) sedCommand() bool {
	switch c.nextByte() {
	case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z': // take nothing
	case 'l', 'L', 'q', 'Q': // take a number
		c.skip(" \t0123456789")
	case '#':
		c.until("\n")
	case ':', 'b', 't', 'T', 'v': // take a label or a version
		c.skip(" \t")
		c.until(sedSeparators)
	case 'a', 'i', 'c':
		c.sedText()
	case 'r', 'R':
		c.sedFile(Read)
	case 'w', 'W':
		c.sedFile(Write)
	case 'e':
		c.sedExecute()
	case 's':
		return c.sedPair(c.skipRegexp) && c.sedFlags()
	case 'y':
		return c.sedPair(c.skipString)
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
	text := c.advance(min(end, len(c.rest)))
	// The first backslash after "a" only introduces the text, so versions of sed
	// differ on whether a run of them escapes the newline.
	trimmed := strings.TrimSpace(text)
	if len(trimmed) > 2 && strings.Trim(trimmed, `\`) == "" {
		c.giveUp(UnknownCode, "has text of nothing but backslashes")
	}
	return text
}

// sedFile consumes the file name of "w file", which runs to the end of the line.
func (c *cursor) sedFile(role Role) {
	c.skip(" \t")
	c.emit(role, c.until("\n"))
}

// sedExecute consumes the command of "e ls". A bare "e" runs each line of input.
func (c *cursor) sedExecute() {
	command := strings.TrimSpace(c.sedText())
	if command == "" || strings.Contains(command, `\`) {
		c.giveUp(UnknownCode, "has sed run its input as a command")
		return
	}
	c.emit(Shell, command)
}

// sedPair consumes the "/from/to/" of an s or y command.
func (c *cursor) sedPair(skipFrom func(delimiter byte) bool) bool {
	if c.rest == "" {
		return false
	}
	delimiter := c.nextByte()
	if delimiter == '\\' || delimiter >= utf8.RuneSelf {
		return false
	}
	// In "s1a${n}1b1", the unknown number could hold the delimiter.
	if isWordByte(delimiter) && !partial.Known(c.rest) {
		return false
	}
	return skipFrom(delimiter) && c.skipString(delimiter)
}

// sedFlags consumes the flags of an s command, and reports whether they are valid.
func (c *cursor) sedFlags() bool {
	for {
		c.skip("gpiImM0123456789 \t")
		switch {
		case c.take(partial.Number, partial.Count):
		case c.take("e"):
			c.giveUp(UnknownCode, "has sed run its output as a command")
		case c.take("w"):
			c.sedFile(Write)
			return true
		default:
			return c.rest == "" || isOneOf(c.rest[0], ";}#\r\n")
		}
	}
}
