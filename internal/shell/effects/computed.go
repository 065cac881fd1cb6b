package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// computed is the output of the programs that only reshape their arguments.
func (s *step) computed(call *programs.Invocation) stream {
	args := call.Operands
	switch {
	case call.Prints == programs.Echo:
		return s.echo(args)
	case call.Prints == programs.Printf:
		return stream{text: printf(skipDoubleDash(args))}
	case call.Prints == programs.Date:
		return date(call)
	case call.Prints == programs.Program:
		return location(args, s.which)
	case call.Prints == programs.GoSetting:
		return location(args, s.goSetting)
	case call.Prints == programs.Mktemp:
		return s.mktemp(call)
	case call.Prints == programs.GitRoot && len(args) == 0:
		return s.gitRoot()
	case len(args) == 0 || partial.HasAny(args[0].Text) || args[0].Text == "":
		return unknownOutput
	}
	name := args[0].Text
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		name = trimmed
	}
	switch {
	case call.Prints == programs.Basename:
		return basename(path.Base(name), args[1:])
	case call.Prints == programs.Dirname && isOneOperand(args):
		return dirname(name)
	case call.Prints == programs.Realpath && isOneOperand(args):
		return s.realpath(name, call)
	}
	return unknownOutput
}

// isOneOperand reports whether args are a single word, or copies of one listed name.
func isOneOperand(args []partial.Word) bool {
	return !slices.ContainsFunc(args[1:], func(w partial.Word) bool { return w != args[0] || !w.Loose })
}

func dirname(name string) stream {
	dir := strings.TrimRight(dirPrefix(name), "/")
	if dir == "" && path.IsAbs(name) {
		dir = "/"
	} else if dir == "" {
		dir = "."
	}
	if hasListed(afterLastSlash(name)) { // the name may have directories of its own
		return listing([]string{dir, strings.TrimSuffix(dir, "/") + "/" + partial.Listed})
	}
	return line(dir)
}

func (s *step) realpath(name string, call *programs.Invocation) stream {
	if _, isDescriptor := s.descriptorAt(name); isDescriptor {
		return unknownOutput
	}
	resolved := s.resolve(name, true)
	switch {
	case len(resolved) == 0:
		return unknownOutput
	case len(resolved) == 1 && s.realpathSucceeds(name, resolved[0], call):
		return line(resolved[0])
	}
	return repeatedLines(resolved)
}

// realpathSucceeds reports whether realpath surely prints something. It needs
// the parent to exist; with -m nothing, and with -e the file too.
func (s *step) realpathSucceeds(name, resolved string, call *programs.Invocation) bool {
	if call.Has("-m") {
		return true
	}
	return s.surelyDir(path.Dir(resolved)) && !call.Has("-e") && s.surelyDir(dirPrefix(name)+".")
}

// basename is the output of "basename NAME [SUFFIX]", given the last component of NAME.
func basename(name string, rest []partial.Word) stream {
	if len(rest) == 0 {
		return line(name)
	}
	suffix := rest[0]
	listed := partial.IndexListed(name)
	switch {
	case suffix.Loose && listed >= 0: // basename $(ls): it is another listed name
		return line(name)
	case len(rest) > 1 || !partial.Known(suffix.Text):
		return unknownOutput
	case listed >= 0: // without its suffix, the listing's filter no longer holds
		return line(name[:listed] + partial.Listed)
	case name == suffix.Text: // basename .go .go
		return line(name)
	case !partial.Known(name) && !strings.HasSuffix(name, suffix.Text):
		return unknownOutput
	}
	return line(strings.TrimSuffix(name, suffix.Text))
}

// The conversions of date that print no slash or dot.
const (
	dateNumbers = "CdFgGHIjmMNRsSTuUVwWyYz"
	dateNames   = "aAbBhZ"
)

// date is the output of date, as in "log-$(date +%F).txt".
func date(call *programs.Invocation) stream {
	format := "%a %b %d %T %Z %Y"
	switch {
	case len(call.Operands) == 1 && strings.HasPrefix(call.Operands[0].Text, "+") && !call.Has("-I"):
		format = call.Operands[0].Text[1:]
	case len(call.Operands) > 0:
		return unknownOutput
	case call.Has("-I"):
		format = "%Z"
	}
	text, ok := formatDate(format)
	if !ok {
		return unknownOutput
	}
	if call.Has("-d", "-I") { // the value may be rejected, and nothing printed
		return repeatedLines([]string{text})
	}
	return line(text)
}

func formatDate(format string) (text string, ok bool) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		b.WriteString(before)
		if !found {
			break
		}
		verb := strings.TrimLeft(after, "-:0123456789")
		switch {
		case verb != "" && strings.Contains(dateNumbers, verb[:1]):
			b.WriteString(partial.Number)
		case verb != "" && strings.Contains(dateNames, verb[:1]):
			b.WriteString(partial.Name)
		default:
			return "", false
		}
		format = verb[1:]
	}
	text = b.String()
	for strings.Contains(text, partial.Number+partial.Number) { // %Y%m%d is one number
		text = strings.ReplaceAll(text, partial.Number+partial.Number, partial.Number)
	}
	return text, true
}
