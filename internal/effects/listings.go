package effects

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// listedMarker returns the marker for the names of a selection.
func (w *walker) listedMarker(only programs.Selection) string {
	same := func(o programs.Selection) bool {
		return slices.Equal(o.Names, only.Names) && o.Containing == only.Containing && o.SkipsGit == only.SkipsGit
	}
	i := slices.IndexFunc(w.filters, same)
	if i < 0 && !same(programs.Selection{}) && len(w.filters) < partial.Filters {
		i, w.filters = len(w.filters), append(w.filters, only)
	}
	if i < 0 {
		return partial.Listed
	}
	return partial.Filtered(i)
}

// listed returns the names that a recursive listing of the starts may print.
func (s *step) listed(starts []partial.Word, call *programs.Call) (names []string) {
	for _, start := range starts {
		kinds := s.kindsAt(start.Text, true)
		selected := call.Selects.Names == nil || !partial.Known(start.Text) ||
			slices.ContainsFunc(call.Selects.Names, func(pattern string) bool { return partial.Match(pattern, path.Base(start.Text)) })
		if selected = selected || !call.Traits.Has(programs.Find); selected && (call.SelectsStart || kinds != only(pathcheck.Dir) && kinds != only(pathcheck.Missing)) {
			names = append(names, start.Text)
		}
		if kinds != only(pathcheck.File) || s.Tree.made != nil {
			names = append(names, strings.TrimSuffix(start.Text, "/")+"/"+s.listedMarker(call.Selects))
		}
	}
	return names
}

// listing returns a stream of file names. Too many to follow are judged by their directories.
func listing(names []string) stream {
	if len(names) > maxChoices/2 {
		for i, name := range names {
			if partial.Known(name) {
				names[i] = name[:strings.LastIndexByte(name, '/')+1] + partial.Listed
			}
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "\n") }) {
		return unknownOutput
	}
	lines := repeatedLines(names)
	lines.listing = lines.repeated
	return lines
}

func substitute(words []partial.Word, placeholder, text string) []partial.Word {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.Contains(word.Text, placeholder) {
			words[i].Text = strings.ReplaceAll(word.Text, placeholder, text)
		}
	}
	return words
}

// repeatedly runs a wrapped command that may run any number of times.
func (s *step) repeatedly(words []partial.Word) {
	before := s.out
	s.out = stream{}
	s.wrapped(words, false)
	printed := stream{}.join(s.out)
	s.out = before
	s.print(printed)
}

func (s *step) find(name partial.Word, call *programs.Call) {
	files := s.listed(call.Operands, call)
	for _, file := range files {
		found := call.Operands[0].With(file)
		if call.Has("-delete") && file != "." {
			s.apply(name.Text, programs.Use{Role: programs.Remove, Word: found})
		}
		for _, command := range call.Commands {
			if !command.InDir {
				s.repeatedly(substitute(command.Words, "{}", file))
				continue
			}
			inside := s.fork(s.world)
			inside.dir = s.chooseDir(path.Dir(strings.TrimSuffix(file, "/")) + "/")
			inside.repeatedly(substitute(command.Words, "{}", "./"+path.Base(file)))
			s.print(unknownOutput)
		}
	}
	for i := 0; len(files) == 0 && i < len(call.Commands); i++ { // dead code is checked too
		s.repeatedly(substitute(call.Commands[i].Words, "{}", partial.Name))
	}
	switch {
	case call.Prints == programs.Listing:
		s.print(listing(files))
	case len(call.Commands) == 0 || call.Has("-print", "-print0", "-printf", "-ls", "-fprint", "-fprintf", "-fprint0", "-fls"):
		s.print(unknownOutput)
	}
}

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
	case delimited || strings.ContainsAny(in.text, "'\"\\\x00\r\v\f"):
		texts = anything.values
	case byLine:
		for _, line := range in.lines() {
			texts = append(texts, strings.TrimLeft(line, " \t"))
		}
	default:
		texts = strings.FieldsFunc(in.text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	}
	s.spend(wordWork * len(texts))
	for _, text := range texts {
		text, _, _ = strings.Cut(text, "\x00")
		items = append(items, partial.Word{Text: text, Span: name.Span, Loose: in.repeated || !partial.Tame(text)})
	}
	return items
}
