package effects

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
)

// xargs runs its command with the items of its input.
func (s *step) xargs(name partial.Word, call *programs.Call) {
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
	if !call.Has("-a") {
		s.fds = s.fds.with(0, descriptor{file: "/dev/null"})
	}
	count, _ := call.Option("-n")
	size, err := strconv.Atoi(count.Value.Text)
	if replaces {
		for _, item := range append(items, name.With(partial.Name))[:max(1, len(items))] {
			if !partial.Known(placeholder.Value.Text) || placeholder.Value.Text == "" {
				s.problem(UnknownCode, placeholder.Value, "is not a known placeholder")
				break
			}
			s.repeatedly(append(command[:1:1], substitute(command[1:], placeholder.Value.Text, item.Text)...))
		}
		if !call.Has("-n", "-L", "-l") { // any of which may cancel the replacing
			return
		}
	}
	loose := slices.ContainsFunc(items, func(item partial.Word) bool { return item.Loose })
	if loose || call.Has("-L", "-l", "-s", "-E", "-e") || call.Has("-n") && (err != nil || size < 1) {
		for i := range items {
			if items[i].Loose = true; strings.HasPrefix(items[i].Text, "-") {
				items[i].Text = partial.Any
			}
		}
		size = 0
	}
	if size < 1 || len(items) == 0 {
		s.repeatedly(slices.Concat(command, items))
		return
	}
	for chunk := range slices.Chunk(items, size) {
		s.repeatedly(slices.Concat(command, chunk))
	}
}

func (s *step) xargsItems(name partial.Word, call *programs.Call, byLine bool) (items []partial.Word) {
	in := s.stdin()
	if s.consume(0, "\n", name); call.Has("-a") || partial.HasAny(in.text) {
		in = unknownOutput
	}
	delimiter, delimited := call.Option("-0", "-d")
	separator := "\x00"
	if delimiter.HasValue {
		separator = decodeEscapes(delimiter.Value.Text)
	}
	var texts []string
	switch {
	case in.text == "":
	case in.listing && delimited && (separator == "\x00" || separator == "\n"), in.repeated && separator == "\n":
		texts = in.lines()
	case delimited && partial.Known(in.text) && !in.repeated && len(separator) == 1:
		texts = strings.Split(strings.TrimSuffix(in.text, separator), separator)
	case delimited || strings.ContainsAny(in.text, "\\\x00\r\v\f") || byLine && strings.ContainsAny(in.text, `'"`):
		texts = anything.values
	case byLine:
		for _, line := range in.lines() {
			texts = append(texts, strings.TrimLeft(line, " \t"))
		}
	default:
		texts = quotedFields(in.text)
	}
	s.spend(wordWork * len(texts))
	for _, text := range texts {
		text, _, _ = strings.Cut(text, "\x00")
		items = append(items, partial.Word{Text: text, Span: name.Span, Loose: in.repeated || !partial.Tame(text)})
	}
	return items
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
