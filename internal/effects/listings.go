package effects

import (
	"path"
	"slices"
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
		s.listsFrom(start.Text)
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

func (s *step) listsFrom(dir string) {
	found := s.resolve(dir, true)
	if found == nil && (partial.HasAny(dir) || len(s.listedFrom) == 0) {
		found = []string{partial.Any}
	}
	for _, dir := range found {
		if !slices.Contains(s.listedFrom, dir) {
			s.spend(len(s.listedFrom) / 16)
			s.listedFrom = append(s.listedFrom, dir)
		}
	}
}

// listedNamesArePlain reports whether no name that a listing can have produced
// means anything to a shell, as it must for sh -c 'wc {}' to be followed.
func (w *walker) listedNamesArePlain() bool {
	plain := func(name string) bool {
		return !strings.ContainsAny(name, ";&|$`<>()'\"\\\n*?[{#~=") && partial.Tame(name)
	}
	for name := range w.Tree.made {
		if w.spend(1); !plain(name) {
			return false
		}
	}
	for _, start := range w.listedFrom {
		for pending := []string{start}; len(pending) > 0 && !w.plainDirs[start]; pending = pending[1:] {
			if w.globbed > maxGlobNames/2 || start == partial.Any || !w.in.MayList(pending[0]) {
				return false
			}
			names := w.Tree.list(pending[0], 0)
			w.globbed += len(names)
			for _, name := range names {
				if !plain(name) {
					return false
				}
				if name = path.Join(pending[0], name); w.Tree.kinds(name).has(pathcheck.Dir) {
					pending = append(pending, name)
				}
			}
		}
		put(&w.plainDirs, start, true)
	}
	return len(w.listedFrom) > 0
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
