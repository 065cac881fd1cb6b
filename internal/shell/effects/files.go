package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

func (w *world) absolute(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(w.dir, "/") + "/" + name
}

// pathWork is the cost of resolving a path, each of whose prefixes is looked up.
func pathWork(name string) int {
	return accessWork + len(name)/64 + strings.Count(name, "/")*(2+min(len(name), 16<<10)/128)
}

// resolve returns where a path may lead, or nothing if that is not known. The
// access itself reports why.
func (s *step) resolve(name string, followLast bool) []string {
	dirIsUnknown := !path.IsAbs(name) && !partial.Tame(s.dir)
	if name == "" || !partial.Tame(name) || dirIsUnknown {
		return nil
	}
	s.spend(pathWork(name))
	paths, _ := s.Tree.Resolve(s.dir, name, followLast)
	return paths
}

// kindsAt returns every kind of file that may be at name.
func (s *step) kindsAt(name string, followLast bool) (found kinds) {
	for _, resolved := range s.resolve(name, followLast) {
		found |= s.Tree.kinds(resolved)
	}
	return found
}

// access reports a path, in each form that its unknown parts allow.
func (s *step) access(a Access) {
	text := a.Path.Text
	if text == "" || text == hookArgument {
		return
	}
	if text[0] != '/' && !partial.Tame(s.dir) {
		text = s.absolute(text)
	}
	switch listed := partial.IndexListed(text); {
	case partial.HasAny(a.Path.Text):
		s.problem(UnknownPath, a.Path, "is not known until the command runs, and names a file")
	case partial.HasAny(text):
		s.problem(UnknownPath, a.Path, "is relative to a directory that is not known until the command runs")
	case text[0] != '/' && s.dirMayHaveMoved(): // cd a; mv ../a /tmp; cat ../x
		s.problem(UnknownPath, a.Path, "is relative to a directory that the command moves")
	case listed >= 0:
		s.accessListed(a, text, listed)
	case strings.Contains(text, partial.Count): // which may be a number or nothing
		for _, count := range []string{"", partial.Number} {
			a.Path.Text = strings.Replace(text, partial.Count, count, 1)
			s.access(a)
		}
	default:
		s.record(a)
		if !partial.Known(text) { // a number may complete the name of something that exists
			g := globber{step: s, hidden: true}
			for _, match := range g.expand(partial.Quote(text)) {
				a.Path.Text = match
				s.record(a)
			}
		}
	}
}

func (s *step) dirMayHaveMoved() bool {
	return slices.ContainsFunc(s.Tree.moved, func(moved string) bool { return pathcheck.Within(s.dir, moved) })
}

// accessListed judges a listed name by the directory that it was listed from.
func (s *step) accessListed(a Access, text string, at int) {
	dir := dirPrefix(text[:at])
	if hasDotDot(text[len(dir):]) {
		s.problem(UnknownPath, a.Path, "leads upwards from a name that is not known until the command runs")
		return
	}
	if a.Op == Execute {
		s.problem(UnknownCode, a.Path, "is not known until the command runs, and names the program")
	}
	a.Path.Text = dir + "."
	a.Listed = true
	a.Link = false
	a.Whole = a.Op != Read
	a.Only = s.selection(text, at)
	s.access(a)
}

// selection returns what is known of the files that a path with a listed name in it stands for.
func (s *step) selection(text string, at int) (only programs.Selection) {
	if filter := partial.FilterOf(text[at]); filter < len(s.filters) {
		only = s.filters[filter]
	}
	head, tail := afterLastSlash(text[:at]), text[at+1:]
	if head == "" && tail == "" {
		return only
	}
	// It is another file, named after the listed one, as "$f.bak" is.
	patterns := slices.Clone(only.Names)
	if strings.Contains(tail, "/") || patterns == nil {
		patterns = []string{""}
		tail = afterLastSlash(tail)
	}
	for i, pattern := range patterns {
		patterns[i] = "*" + pattern + partial.Quote(tail)
	}
	return programs.Selection{Names: patterns}
}

// record adds an access to the effects, and notes in the tree what a write changes.
func (s *step) record(a Access) {
	s.spend(pathWork(a.Path.Text))
	a.Dir, a.Segment, a.Files = s.dir, s.segment, s.fds.files()
	s.Accesses = append(s.Accesses, a)
	if a.Op == Execute || a.Op == Interpret {
		s.refuseUnseenFile(a.Path)
	}
	if a.Op != Write {
		return
	}
	s.refuseWriteToInput(a.Path)
	written := slices.Concat(s.resolve(a.Path.Text, !a.Link), s.resolve(a.Path.Text, false))
	if !a.makesDir && slices.ContainsFunc(written, holdsHistory) { // rm -rf .git/objects
		s.actsAs(a.Path.With("git"), "prune")
	}
	for _, resolved := range written {
		if a.Program == "" {
			put(&s.redirectedTo, resolved, true)
		}
		switch {
		case a.Places:
		case a.Whole || a.Link:
			s.Tree.touch(resolved, s.background > 0)
		case resolved == "/dev/fd/1":
			s.out = unknownOutput
		case a.makesDir:
		case !s.Tree.Exists(resolved) || s.Tree.made[resolved] != nil || s.Tree.lastTouched(resolved) > 0:
			s.Tree.add(resolved, pathcheck.Entry{Kind: pathcheck.File})
		}
	}
}
