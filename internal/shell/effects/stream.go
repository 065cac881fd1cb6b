package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A stream is what passes through a pipe, a substitution or a heredoc.
type stream struct {
	text         string
	repeated     bool   // any number of text's lines, in any order
	listing      bool   // the lines are file names, however they are separated
	linePrefixes string // what stands before the first colon of each line; text is then Any
	file         string // the content of this file; text is then Any
}

var unknownOutput = stream{text: partial.Any}

// maxPrinted bounds the output that is pieced together from several commands.
const maxPrinted = 64 << 10

// repeatedLines returns the stream that holds any number of these lines.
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

// endsLine reports whether the last line is complete.
func (a stream) endsLine() bool { return a.text == "" || strings.HasSuffix(a.text, "\n") }

func (a stream) join(b stream) stream {
	if a == b {
		return a
	}
	if !a.endsLine() || !b.endsLine() {
		return unknownOutput
	}
	joined := repeatedLines(append(a.lines(), b.lines()...))
	joined.listing = joined.repeated && a.onlyFileNames() && b.onlyFileNames()
	return joined
}

func (a stream) onlyFileNames() bool { return a.listing || a.text == "" }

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
	isOneWord := a.listing || hasListed(text) || !strings.ContainsAny(text, " \t")
	switch {
	case !a.repeated:
		return []string{text}
	case !slices.ContainsFunc(lines, func(line string) bool { return !partial.Numeric(line) }):
		return []string{partial.Count}
	case a.listing && len(lines) > 1:
		return append([]string{"", text}, lines...)
	case len(lines) == 1 && isOneWord:
		return []string{"", text}
	}
	return anything.values
}

func line(text string) stream { return stream{text: text + "\n"} }
