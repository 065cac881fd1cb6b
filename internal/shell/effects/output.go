package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// output returns what a program prints, as far as that is certain.
func (s *step) output(call *programs.Invocation) stream {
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
	case programs.Input, programs.Lines, programs.Pieces, programs.FirstField:
		return s.filtered(call, files)
	case programs.Count:
		return s.counted(call, files)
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
			return s.listingHere(call.Selects)
		}
		return listing(s.listed(files, call))
	case programs.Entries:
		return s.entries(call, files)
	}
	return s.computed(call)
}

// filtered is the output of a program that passes on its input or some of it, such as cat, sort or cut.
func (s *step) filtered(call *programs.Invocation, files []partial.Word) stream {
	in := s.stdin()
	switch {
	case call.Prints == programs.Input && len(files) == 1:
		return s.contentOf(files[0].Text, in)
	case len(files) > 0:
		return unknownOutput
	case call.Prints == programs.Input:
		return in
	case call.Prints == programs.Pieces || call.Prints == programs.FirstField:
		return pieces(call, in)
	case in.listing && call.LineEnds != nil: // ls | grep '\.go$'
		return s.narrowed(in, call.LineEnds)
	case in.repeated || in.linePrefixes != "":
		return in
	}
	return repeatedLines(in.lines())
}

// contentOf is the output of "cat FILE".
func (s *step) contentOf(file string, stdin stream) stream {
	fd, isDescriptor := s.descriptorAt(file)
	switch {
	case !isDescriptor && file != "-":
		return stream{text: partial.Any, file: s.absolute(file)}
	case fd == 0: // cat -, cat /dev/stdin
		return stdin
	}
	if in, exact := s.reading(fd); exact || in.repeated { // cat <(ls)
		return in
	}
	return unknownOutput
}

// counted is the output of wc and of grep --count.
func (s *step) counted(call *programs.Invocation, files []partial.Word) stream {
	isGrep := call.Has("--count")
	printsOneNumber := len(call.Options) == 1 && len(files) == 0 // wc -l
	if isGrep {
		printsOneNumber = len(call.Options) > 0 && len(files) <= 1
	}
	if !printsOneNumber {
		return countAndName(call, files)
	}
	_, exact := s.reading(0)
	isOpen := exact || s.fds[0].input != nil
	if !isGrep && isOpen && s.fds[0].file == "" { // ls | wc -l cannot fail to print
		return line(partial.Number)
	}
	return line(partial.Count)
}

// countAndName is the output of "wc -l FILE".
func countAndName(call *programs.Invocation, files []partial.Word) stream {
	if len(files) != 1 || len(call.Options) != 1 || call.Has("--count") {
		return unknownOutput
	}
	name := files[0].Text
	if !partial.Known(name) || strings.Contains(name, "\n") {
		return unknownOutput
	}
	return repeatedLines([]string{partial.Number + " " + name})
}

// pieces is the output of cut, tr -d and awk, of which only numbers and grep's file names are followed.
func pieces(call *programs.Invocation, in stream) stream {
	separator := call.Separator
	if field, _ := call.Option("--fields"); field.Value.Text == "1" {
		delimiter, _ := call.Option("--delimiter")
		separator = delimiter.Value.Text
	}
	if in.linePrefixes != "" && separator == ":" { // grep -rn x . | cut -d: -f1
		areLineNumbers := partial.Numeric(strings.TrimSpace(in.linePrefixes))
		return stream{text: in.linePrefixes, repeated: true, listing: !areLineNumbers}
	}
	for _, text := range in.lines() {
		if separator == " " { // wc -l file | awk '{print $1}'
			text, _, _ = strings.Cut(text, " ")
		}
		if !partial.Numeric(text) {
			return unknownOutput
		}
	}
	return stream{text: partial.Count}
}

// relativeNames is the output of git's listings, which repeat a ".." that they are given.
func (s *step) relativeNames(call *programs.Invocation) stream {
	for _, word := range call.Operands {
		// A pathspec such as ":/" or ":(top)" starts from the top of the work tree.
		startsElsewhere := strings.HasPrefix(word.Text, "/") || strings.HasPrefix(word.Text, ":")
		if startsElsewhere || partial.HasAny(word.Text) || hasDotDot(word.Text) {
			return unknownOutput
		}
	}
	if call.Prints == programs.Relative {
		return s.atGitTop().listingHere(call.Selects)
	}
	s.listsFrom(partial.Any)
	names := []string{s.listedMarker(programs.Selection{Names: refNames})}
	for _, word := range call.Operands {
		names = append(names, word.Text)
	}
	return listing(names)
}

// matches is the output of grep -n and grep -r.
func (s *step) matches(call *programs.Invocation, files []partial.Word) stream {
	prefixes := line(partial.Number)
	recursive := call.Has("-r")
	switch {
	case recursive && len(files) == 0:
		prefixes = s.listingHere(call.Selects)
	case len(files) > 1, recursive && s.surelyDir(files[0].Text):
		prefixes = listing(s.listed(files, call))
	case recursive, len(files) == 1 && files[0].Loose: // the names may be printed or not
		return unknownOutput
	}
	if !prefixes.endsLine() || strings.Contains(prefixes.text, ":") {
		return unknownOutput
	}
	return stream{text: partial.Any, linePrefixes: prefixes.text}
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
		return partial.Known(name) && !matchesOneOf(patterns, name)
	}))
}

// entries is the output of ls.
func (s *step) entries(call *programs.Invocation, files []partial.Word) stream {
	namesOnly := call.Has("-d")
	if len(files) == 0 {
		s.listsFrom(".")
		if namesOnly {
			return listing([]string{".", partial.Listed})
		}
		return listing([]string{partial.Listed})
	}
	var names []string
	for _, file := range files {
		kinds := s.kindsAt(file.Text, true)
		s.listsFrom(file.Text)
		if namesOnly || kinds != only(pathcheck.Dir) {
			names = append(names, file.Text)
		}
		mayBeMadeLater := kinds == only(pathcheck.Missing) && !partial.HasGlob(file.Text)
		mayBeDir := kinds.has(pathcheck.Dir) || kinds == 0 || mayBeMadeLater
		if namesOnly || !mayBeDir {
			continue
		}
		names = append(names, partial.Listed)
		if len(files) > 1 { // "ls a b" prints a heading for each
			names = append(names, file.Text+":")
		}
	}
	return listing(names)
}
