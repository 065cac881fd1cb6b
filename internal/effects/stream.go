package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

// A stream is what passes through a pipe, a substitution or a heredoc.
type stream struct {
	text     string
	repeated bool   // any number of text's lines, in any order
	listing  bool   // the lines are file names, however they are separated
	leads    string // lines that stand before the first colon of each line; text is then Any
	file     string // the content of this file; text is then Any
}

var unknownOutput = stream{text: partial.Any}

// maxPrinted bounds the output that is pieced together from several commands.
const maxPrinted = 64 << 10

func repeatedLines(lines []string) stream {
	lines = union(lines, nil)
	if len(lines) == 0 {
		return stream{}
	}
	text := strings.Join(lines, "\n") + "\n"
	if partial.HasAny(text) || strings.Contains(text, "\x00") {
		return unknownOutput
	}
	return stream{text: text, repeated: true}
}

func (a stream) lines() []string {
	if a.text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(a.text, "\n"), "\n")
}

func (a stream) whole() bool { return a.text == "" || strings.HasSuffix(a.text, "\n") }

func (a stream) join(b stream) stream {
	if a == b {
		return a
	}
	if !a.whole() || !b.whole() {
		return unknownOutput
	}
	joined := repeatedLines(append(a.lines(), b.lines()...))
	joined.listing = joined.repeated && (a.listing || a.text == "") && (b.listing || b.text == "")
	return joined
}

// print adds to what the enclosing pipe or substitution receives.
func (w *world) print(printed stream) {
	switch {
	case !w.fds[1].captured || printed.text == "":
	case w.out.text == "":
		w.out = printed
	case w.out.repeated || printed.repeated:
		w.out = w.out.join(printed)
	case w.out.text == partial.Any || len(w.out.text)+len(printed.text) > maxPrinted:
		w.out = unknownOutput
	default:
		w.out = stream{text: w.out.text + printed.text}
	}
}

// values returns what a command substitution may yield for the stream.
func (a stream) values() []string {
	text := strings.TrimRight(strings.ReplaceAll(a.text, "\x00", ""), "\n")
	lines := a.lines()
	switch {
	case !a.repeated:
		return []string{text}
	case !slices.ContainsFunc(lines, func(line string) bool { return !partial.Numeric(line) }):
		return []string{partial.Count}
	case a.listing && len(lines) > 1:
		return append([]string{"", text}, lines...)
	case len(lines) == 1 && (a.listing || partial.IndexListed(text) >= 0 || !strings.ContainsAny(text, " \t")):
		return []string{"", text}
	}
	return anything.values
}

// An input is a stream that is open for reading.
type input struct {
	stream
	owner     *syntax.Stmt // the one statement that is sure to get all of it
	end       int          // where in the command a heredoc or here-string ends
	script    bool         // a shell is reading its commands from here
	delimiter string       // what read has been splitting it at
	spoiled   bool         // something may have taken part of a line
}

// reading returns what the statement gets from a descriptor, and whether that is all of it.
func (s *step) reading(fd int) (_ stream, exact bool) {
	switch d := s.fds[fd]; {
	case d.file == "/dev/null":
		return stream{}, true
	case d.file != "":
		return stream{text: partial.Any, file: d.file}, true
	case d.input == nil || d.input.spoiled:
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
	if d := s.fds[0].input; d != nil && d.delimiter != "" && d.delimiter != "\n" {
		return unknownOutput
	}
	return repeatedLines(in.lines())
}

// consume notes that the statement takes some of a descriptor's input, up to a
// delimiter or, if there is none, to anywhere.
func (s *step) consume(fd int, delimiter string, by partial.Word) {
	in := s.fds[fd].input
	if in == nil || in.owner == s.stmt {
		return
	}
	if in.script {
		s.problem(UnknownCode, by, "reads from the shell's own script, which changes what runs next")
	}
	in.spoiled = in.spoiled || delimiter == "" || in.delimiter != "" && in.delimiter != delimiter
	in.delimiter = delimiter
}
