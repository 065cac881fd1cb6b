package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// listedMarker returns the marker for the names of a selection. Once the
// markers are used up, a selection is widened to any listed name.
func (w *walker) listedMarker(only programs.Selection) string {
	same := func(o programs.Selection) bool {
		return slices.Equal(o.Names, only.Names) && o.Containing == only.Containing && o.SkipsGit == only.SkipsGit
	}
	if i := slices.IndexFunc(w.filters, same); i >= 0 {
		return partial.Filtered(i)
	}
	if same(programs.Selection{}) || len(w.filters) >= partial.Filters {
		return partial.Listed
	}
	w.filters = append(w.filters, only)
	return partial.Filtered(len(w.filters) - 1)
}

// listed returns the names that a recursive listing of the starts may print.
func (s *step) listed(starts []partial.Word, call *programs.Invocation) (names []string) {
	for _, start := range starts {
		kinds := s.kindsAt(start.Text, true)
		s.listsFrom(start.Text)
		mayBeFile := kinds != only(pathcheck.Dir) && kinds != only(pathcheck.Missing)
		mayPrintStart := call.SelectsStart || mayBeFile
		if mayPrintStart && !findRejects(call, start.Text) {
			names = append(names, start.Text)
		}
		if kinds != only(pathcheck.File) || s.Tree.made != nil {
			names = append(names, strings.TrimSuffix(start.Text, "/")+"/"+s.listedMarker(call.Selects))
		}
	}
	return names
}

// findRejects reports whether the call is a find whose -name cannot match its own start.
func findRejects(call *programs.Invocation, start string) bool {
	patterns := call.Selects.Names
	if !call.Traits.Has(programs.Find) || patterns == nil {
		return false
	}
	return partial.Known(start) && !matchesOneOf(patterns, path.Base(start))
}

// listsFrom notes a directory that listed names come from, for listedNamesArePlain.
func (s *step) listsFrom(dir string) {
	found := s.resolve(dir, true)
	// A directory that was itself listed lies beneath one that is already noted.
	isCovered := !partial.HasAny(dir) && len(s.listedFrom) > 0
	if found == nil && !isCovered {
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
	for name := range w.Tree.made {
		w.spend(1)
		if !isPlainName(name) {
			return false
		}
	}
	for _, start := range w.listedFrom {
		if !w.plainDirs[start] && !w.namesBeneathArePlain(start) {
			return false
		}
		put(&w.plainDirs, start, true)
	}
	return len(w.listedFrom) > 0
}

// maxPlainNames bounds the search of namesBeneathArePlain. Past it, the names are taken not to be plain.
const maxPlainNames = maxGlobNames / 2

func (w *walker) namesBeneathArePlain(start string) bool {
	if start == partial.Any {
		return false
	}
	for pending := []string{start}; len(pending) > 0; pending = pending[1:] {
		dir := pending[0]
		if w.searched > maxPlainNames || !w.in.MayList(dir) {
			return false
		}
		names := w.Tree.list(dir, 0)
		w.searched += len(names)
		for _, name := range names {
			if !isPlainName(name) {
				return false
			}
			if child := path.Join(dir, name); w.Tree.kinds(child).has(pathcheck.Dir) {
				pending = append(pending, child)
			}
		}
	}
	return w.searched <= maxPlainNames
}

func isPlainName(name string) bool {
	return !strings.ContainsAny(name, ";&|$`<>()'\"\\\n*?[{#~=") && partial.Tame(name)
}

// listingHere is the output of a program that lists from the working directory, such as "grep -rl x".
func (s *step) listingHere(only programs.Selection) stream {
	s.listsFrom(".")
	return listing([]string{s.listedMarker(only)})
}

// listing returns a stream of file names. Too many to follow are judged by their directories.
func listing(names []string) stream {
	if len(names) > maxChoices/2 {
		for i, name := range names {
			if partial.Known(name) {
				names[i] = dirPrefix(name) + partial.Listed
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
