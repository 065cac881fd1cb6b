package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

func line(text string) stream { return stream{text: text + "\n"} }

// output returns what a program prints, as far as that is certain.
func (s *step) output(call *programs.Call) stream {
	var files []partial.Word
	for _, use := range call.Uses {
		if use.Role == programs.Read && slices.Contains(call.Operands, use.Word) {
			files = append(files, use.Word)
		} else if use.Role == programs.Write && call.Prints == programs.Lines {
			return unknownOutput
		}
	}
	switch call.Prints {
	case programs.Nothing:
		return stream{}
	case programs.Input, programs.Lines, programs.Pieces, programs.FirstField, programs.Count:
		return s.filtered(call, files)
	case programs.Numbers:
		return repeatedLines([]string{partial.Number})
	case programs.Name:
		return repeatedLines([]string{partial.Name})
	case programs.Relative, programs.Ref:
		return s.relativeNames(call)
	case programs.Matches:
		return s.matches(call, files)
	case programs.Listing:
		if len(files) == 0 {
			s.listsFrom(".")
			return listing([]string{s.listedMarker(call.Selects)})
		}
		return listing(s.listed(files, call))
	case programs.Entries:
		return s.entries(call, files)
	}
	return s.computed(call)
}

func (s *step) filtered(call *programs.Call, files []partial.Word) stream {
	if call.Prints == programs.Count {
		if len(call.Options) == 0 || len(files) > 1 || len(files) == 1 && !call.Has("--count") || len(call.Options) > 1 && !call.Has("--count") {
			return s.countAndName(call, files)
		}
		if _, exact := s.reading(0); len(files) == 0 && !call.Has("--count") && (exact || s.fds[0].input != nil) && s.fds[0].file == "" {
			return line(partial.Number)
		}
		return line(partial.Count)
	}
	in := s.stdin()
	if len(files) == 1 && call.Prints == programs.Input {
		if fd, ok := s.descriptorAt(files[0].Text); ok && fd != 0 {
			if in, ok = s.reading(fd); !ok && !in.repeated {
				return unknownOutput
			}
		} else if !ok && files[0].Text != "-" {
			return stream{text: partial.Any, file: s.absolute(files[0].Text)}
		}
	} else if len(files) > 0 {
		return unknownOutput
	}
	switch {
	case call.Prints == programs.Input:
		return in
	case call.Prints == programs.Pieces || call.Prints == programs.FirstField:
		return pieces(call, in)
	case in.listing && call.LineEnds != nil:
		return s.narrowed(in, call.LineEnds)
	case in.repeated || in.leads != "":
		return in
	}
	return repeatedLines(in.lines())
}

// countAndName is the output of "wc -l FILE".
func (s *step) countAndName(call *programs.Call, files []partial.Word) stream {
	if len(files) != 1 || len(call.Options) != 1 || call.Has("--count") || !partial.Known(files[0].Text) || strings.Contains(files[0].Text, "\n") {
		return unknownOutput
	}
	return repeatedLines([]string{partial.Number + " " + files[0].Text})
}

// pieces is the output of cut, tr -d and awk, of which only numbers and grep's file names are followed.
func pieces(call *programs.Call, in stream) stream {
	separator := call.Separator
	if field, _ := call.Option("--fields"); field.Value.Text == "1" {
		delimiter, _ := call.Option("--delimiter")
		separator = delimiter.Value.Text
	}
	if in.leads != "" && separator == ":" {
		return stream{text: in.leads, repeated: true, listing: !partial.Numeric(strings.TrimSpace(in.leads))}
	}
	for _, text := range in.lines() {
		if separator == " " {
			text, _, _ = strings.Cut(text, " ")
		}
		if !partial.Numeric(text) {
			return unknownOutput
		}
	}
	return stream{text: partial.Count}
}

// relativeNames is the output of git's listings, which repeat a ".." that they are given.
func (s *step) relativeNames(call *programs.Call) stream {
	for _, word := range call.Operands {
		if strings.HasPrefix(word.Text, "/") || strings.HasPrefix(word.Text, ":") || partial.HasAny(word.Text) ||
			slices.Contains(strings.Split(word.Text, "/"), "..") {
			return unknownOutput
		}
	}
	if call.Prints == programs.Relative {
		s.atGitTop().listsFrom(".")
		return listing([]string{s.listedMarker(call.Selects)})
	}
	s.listsFrom(partial.Any)
	names := []string{s.listedMarker(programs.Selection{Names: []string{"/"}})} // which no file matches
	for _, word := range call.Operands {
		names = append(names, word.Text)
	}
	return listing(names)
}

// matches is the output of grep -n and grep -r.
func (s *step) matches(call *programs.Call, files []partial.Word) stream {
	leads := line(partial.Number)
	switch {
	case call.Has("-r") && len(files) == 0:
		s.listsFrom(".")
		leads = listing([]string{s.listedMarker(call.Selects)})
	case len(files) > 1 || call.Has("-r") && s.surelyDir(files[0].Text):
		leads = listing(s.listed(files, call))
	case call.Has("-r") || len(files) == 1 && files[0].Loose:
		return unknownOutput
	}
	if !leads.whole() || strings.Contains(leads.text, ":") {
		return unknownOutput
	}
	return stream{text: partial.Any, leads: leads.text}
}

// narrowed returns a listing of which only the names that match a pattern remain.
func (s *step) narrowed(in stream, patterns []string) stream {
	names := in.lines()
	for i, name := range names {
		if last := len(name) - 1; last >= 0 && partial.IndexListed(name) == last {
			only := s.selection(name, last)
			only.Names = patterns
			names[i] = name[:last] + s.listedMarker(only)
		}
	}
	return listing(slices.DeleteFunc(names, func(name string) bool {
		return partial.Known(name) && !slices.ContainsFunc(patterns, func(pattern string) bool { return partial.Match(pattern, name) })
	}))
}

// entries is the output of ls.
func (s *step) entries(call *programs.Call, files []partial.Word) stream {
	var names []string
	for _, file := range files {
		kinds := s.kindsAt(file.Text, true)
		s.listsFrom(file.Text)
		if call.Has("-d") || kinds != only(pathcheck.Dir) {
			names = append(names, file.Text)
		}
		if !call.Has("-d") && (kinds.has(pathcheck.Dir) || kinds == 0 || kinds == only(pathcheck.Missing) && !partial.HasGlob(file.Text)) {
			if names = append(names, partial.Listed); len(files) > 1 {
				names = append(names, file.Text+":")
			}
		}
	}
	if len(files) == 0 {
		s.listsFrom(".")
		names = []string{".", partial.Listed}
		if !call.Has("-d") {
			names = names[1:]
		}
	}
	return listing(names)
}
