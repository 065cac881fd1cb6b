package effects

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// xargs runs its command with the items of its input.
func (s *step) xargs(name partial.Word, call *programs.Invocation) {
	if len(call.Commands) == 0 {
		s.print(unknownOutput)
		return
	}
	command := call.Commands[0].Words
	placeholder, replaces := call.Option("-I", "-i")
	if !placeholder.HasValue {
		placeholder.Value.Text = "{}"
	}
	items := s.xargsItems(name, call, replaces)
	if !call.Has("-a") { // xargs keeps its input from the command
		s.fds = s.fds.with(0, descriptor{file: "/dev/null"})
	}
	if replaces {
		s.xargsReplacing(command, placeholder.Value, items)
	}
	if !replaces || call.Has("-n", "-L", "-l") { // any of which may cancel the replacing
		s.xargsAppending(command, call, items)
	}
}

// xargsReplacing follows "xargs -I{} cp {} dir", which runs the command for each item.
func (s *step) xargsReplacing(command []partial.Word, placeholder partial.Word, items []partial.Word) {
	if !partial.Known(placeholder.Text) || placeholder.Text == "" {
		s.problem(UnknownCode, placeholder, "is not a known placeholder")
		return
	}
	if len(items) == 0 { // dead code is checked too
		items = []partial.Word{{Text: partial.Name}}
	}
	for _, item := range items {
		s.repeatedly(slices.Concat(command[:1], substitute(command[1:], placeholder.Text, item.Text)))
	}
}

// xargsAppending follows "xargs rm" and "xargs -n2 mv", which add the items to the command in groups.
func (s *step) xargsAppending(command []partial.Word, call *programs.Invocation, items []partial.Word) {
	count, _ := call.Option("-n")
	size, err := strconv.Atoi(count.Value.Text)
	hasSize := err == nil && size >= 1
	sizeIsUnknown := call.Has("-n") && !hasSize
	if sizeIsUnknown || slices.ContainsFunc(items, isLoose) || call.Has("-L", "-l", "-s", "-E", "-e") {
		// A group may begin or end at any item.
		for i := range items {
			items[i].Loose = true
			if strings.HasPrefix(items[i].Text, "-") {
				items[i].Text = partial.Any
			}
		}
		hasSize = false
	}
	if !hasSize || len(items) == 0 {
		s.repeatedly(slices.Concat(command, items))
		return
	}
	for group := range slices.Chunk(items, size) {
		s.repeatedly(slices.Concat(command, group))
	}
}

// xargsItems returns the arguments that xargs makes of its input.
func (s *step) xargsItems(name partial.Word, call *programs.Invocation, byLine bool) (items []partial.Word) {
	in := s.stdin()
	s.consume(0, "\n", name)
	if call.Has("-a") || partial.HasAny(in.text) {
		in = unknownOutput
	}
	var texts []string
	switch delimiter, delimited := call.Option("-0", "-d"); {
	case in.text == "":
	case delimiter.HasValue:
		texts = splitAtDelimiter(in, decodeEscapes(delimiter.Value.Text))
	case delimited:
		texts = splitAtDelimiter(in, "\x00")
	default:
		texts = splitAtBlanks(in, byLine)
	}
	s.spend(wordWork * len(texts))
	for _, text := range texts {
		text, _, _ = strings.Cut(text, "\x00")
		items = append(items, partial.Word{Text: text, Span: name.Span, Loose: in.repeated || !partial.Tame(text)})
	}
	return items
}

// splitAtDelimiter divides the input of "xargs -0" and "xargs -d".
func splitAtDelimiter(in stream, delimiter string) []string {
	switch {
	case in.listing && delimiter == "\x00": // find -print0 | xargs -0
		return in.lines()
	case in.repeated && delimiter == "\n":
		return in.lines()
	case !in.repeated && partial.Known(in.text) && len(delimiter) == 1:
		return strings.Split(strings.TrimSuffix(in.text, delimiter), delimiter)
	}
	return anything.values
}

// splitAtBlanks divides the input of a plain xargs, which reads quotes; with -I, only at the ends of lines.
func splitAtBlanks(in stream, byLine bool) (texts []string) {
	switch {
	case strings.ContainsAny(in.text, "\\\x00\r\v\f"):
		return anything.values
	case !byLine:
		return quotedFields(in.text)
	case strings.ContainsAny(in.text, `'"`):
		return anything.values
	}
	for _, line := range in.lines() {
		texts = append(texts, strings.TrimLeft(line, " \t"))
	}
	return texts
}

// quotedFields splits text at white space outside quotes, as xargs does.
func quotedFields(text string) (fields []string) {
	for text = strings.TrimLeft(text, defaultIFS); text != ""; text = strings.TrimLeft(text, defaultIFS) {
		var field strings.Builder
		for text != "" && !onlySpace(text[:1]) {
			length := indexByteIn(text, defaultIFS+`'"`)
			if length > 0 {
				field.WriteString(text[:length])
				text = text[length:]
				continue
			}
			quoted, rest, closed := strings.Cut(text[1:], text[:1])
			if !closed || strings.Contains(quoted, "\n") {
				return anything.values
			}
			field.WriteString(quoted)
			text = rest
		}
		fields = append(fields, field.String())
	}
	return fields
}
