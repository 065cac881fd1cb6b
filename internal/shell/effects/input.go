package effects

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// An input is a stream that is open for reading.
type input struct {
	stream
	owner      *syntax.Stmt    // the one statement that is sure to get all of it
	end        int             // where in the command a heredoc or here-string ends
	script     bool            // a shell is reading its commands from here
	delimiter  string          // what read has been splitting it at
	from       programs.Traits // the sensitive traits of the programs that produce it
	partlyRead bool            // something may have taken part of a line
}

// reading returns what the statement gets from a descriptor, and whether that is all of it.
func (s *step) reading(fd int) (_ stream, exact bool) {
	switch d := s.fds[fd]; {
	case d.file == "/dev/null":
		return stream{}, true
	case d.file != "":
		return stream{text: partial.Any, file: d.file}, true
	case d.input == nil || d.input.partlyRead:
		return unknownOutput, false
	default:
		return d.input.stream, d.input.owner == s.stmt && !d.input.repeated
	}
}

// stdin returns the input of a program that reads all that is left.
func (s *step) stdin() stream {
	in, exact := s.reading(0)
	if exact || in.repeated || in.file != "" {
		return in
	}
	if d := s.fds[0].input; d != nil && d.delimiter != noDelimiter && d.delimiter != "\n" {
		return unknownOutput
	}
	return repeatedLines(in.lines())
}

// noDelimiter says that a read may stop at any byte.
const noDelimiter = ""

// consume notes that the statement takes some of a descriptor's input, up to a delimiter.
func (s *step) consume(fd int, delimiter string, by partial.Word) {
	in := s.fds[fd].input
	if in == nil || in.owner == s.stmt {
		return
	}
	if in.script { // echo 'read x' | sh
		s.problem(UnknownCode, by, "reads from the shell's own script, which changes what runs next")
	}
	changesDelimiter := in.delimiter != noDelimiter && in.delimiter != delimiter
	if delimiter == noDelimiter || changesDelimiter {
		in.partlyRead = true
	}
	in.delimiter = delimiter
}
