package effects

import (
	"errors"
	"path"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// transfer follows cp, mv and ln, which put each source at a new place.
func (s *step) transfer(program string, call *programs.Call) {
	var sources []programs.Use
	dest := programs.Use{Role: programs.Into}
	for _, use := range call.Uses {
		switch use.Role {
		case programs.Copy, programs.CopyTree, programs.Move, programs.HardLink, programs.Symlink:
			sources = append(sources, use)
		case programs.Dest, programs.Target, programs.Into, programs.Under:
			dest = use
		default:
		}
	}
	if len(sources) > 0 && dest.End == 0 && dest.Text == "" {
		dest.Word = sources[0].With(".")
	}
	if len(sources) == 0 && dest.Text != "" {
		s.access(Access{Op: Write, Path: dest.Word, Program: program})
	}
	// Decided before anything is made, since that would add a reading.
	asName, asDir := s.destination(dest, len(sources), call.Has("--no-dereference") && program == "ln")
	if len(sources) > 0 && sources[0].Role == programs.Symlink {
		asName, asDir = s.linkDestination(dest, asName, asDir)
	}
	suffix, _ := call.Option("-S")
	for _, source := range sources {
		base := path.Base(source.Text)
		if dest.Role == programs.Under {
			base = source.Text
		} else if base == ".." || program == "rsync" && strings.HasSuffix(source.Text, "/") {
			base = "."
		}
		for i, to := range []partial.Word{dest.With(strings.TrimSuffix(dest.Text, "/") + "/" + base), dest.Word} {
			if []bool{asDir, asName}[i] {
				s.place(program, source, to, call.Has("--relative"))
				if suffix.HasValue { // the backup
					s.access(Access{Op: Write, Path: to.With(to.Text + suffix.Value.Text), Program: program, Link: true})
				}
			}
		}
	}
}

// destination says whether dest may be the new name, and may be the directory to go in.
func (s *step) destination(dest programs.Use, sources int, keepsLink bool) (asName, asDir bool) {
	switch {
	case dest.Role == programs.Target:
		return true, false
	case dest.Role != programs.Dest || sources > 1:
		return false, true
	case partial.IndexListed(path.Base(dest.Text)) >= 0 && !partial.IsMarker(dest.Text[len(dest.Text)-1]): // as in "$f.bak"
		return true, false
	case keepsLink && s.kindsAt(dest.Text, false).has(pathcheck.Link):
		return true, s.kindsAt(dest.Text, false).has(pathcheck.Dir)
	case s.surelyDir(dest.Text):
		return false, true
	}
	// Any program may have made a directory there; for that, the new name is judged as a whole.
	return true, s.kindsAt(dest.Text, true) != only(pathcheck.Missing) && s.kindsAt(dest.Text, true) != only(pathcheck.File) ||
		len(s.Runs) > 1 && !s.isFile(dest.Text)
}

func (s *step) isLoop(name string) bool {
	if !partial.Tame(s.absolute(name)) {
		return false
	}
	s.spend(pathWork(name))
	_, err := s.Tree.Resolve(s.dir, name, true)
	return errors.Is(err, syscall.ELOOP)
}

type linkKey struct {
	stmt *syntax.Stmt
	path string
}

// linkDestination keeps ln -s, when it is walked again in another world, from
// meeting its own link. In a loop or a function it really may.
func (s *step) linkDestination(dest programs.Use, asName, asDir bool) (_, _ bool) {
	asDir = asDir && (!asName || s.kindsAt(dest.Text, true).has(pathcheck.Dir))
	key := linkKey{s.stmt, s.absolute(dest.Text)}
	if first, ok := s.linkReadings[key]; ok && s.loops == 0 && s.depth == 0 && !s.kindsAt(dest.Text, false).has(pathcheck.Dir) {
		return first[0], first[1]
	}
	put(&s.linkReadings, key, [2]bool{asName, asDir})
	return asName, asDir
}

// overwrites reports the links that a copied tree meets at its destination, and writes through.
func (s *step) overwrites(from string, to Access) {
	for _, name := range s.Tree.list(from, 0) {
		child := to
		child.Path.Text += "/" + name
		switch kinds := s.kindsAt(child.Path.Text, false); {
		case kinds.has(pathcheck.Link) && s.Tree.kinds(from+"/"+name) != only(pathcheck.Link):
			s.access(child)
		case kinds.has(pathcheck.Dir) && s.Tree.kinds(from+"/"+name).has(pathcheck.Dir):
			s.overwrites(from+"/"+name, child)
		}
	}
}

func (s *step) isFile(name string) bool {
	for _, resolved := range s.resolve(name, true) {
		if entries, _ := s.Tree.onDisk(resolved); entries[0].Kind != pathcheck.File || s.Tree.lastTouched(resolved) > 0 {
			return false
		}
	}
	return true
}

func (s *step) place(program string, source programs.Use, to partial.Word, relative bool) {
	from := Access{Path: source.Word, Program: program}
	made := Access{Op: Write, Path: to, Program: program}
	if source.Role == programs.Symlink {
		s.symlink(from, made, relative)
		return
	}
	if source.Role == programs.Move || source.Role == programs.HardLink { // a second name can change the file
		from.Op, from.Whole = Write, true
	}
	origins := s.resolve(source.Text, false)
	plain := source.Role == programs.Copy || s.kindsAt(source.Text, false) == only(pathcheck.File)
	if s.access(from); source.Role == programs.Move {
		from.Link = true
		s.access(from)
		for _, origin := range origins {
			if s.Tree.kinds(origin).has(pathcheck.Dir) {
				s.Tree.moved = append(s.Tree.moved, origin)
			}
		}
	}
	made.Whole, made.Places = !plain, !plain
	if s.kindsAt(source.Text, false) == only(pathcheck.Dir) {
		made.From = origins
	}
	if s.access(made); source.Role == programs.Move {
		made.Link = true
		s.access(made)
	}
	for _, place := range s.resolve(to.Text, false) {
		put(&s.Tree.origins, place, union(s.Tree.origins[place], s.resolve(source.Text, true)))
	}
	if plain {
		return
	}
	if source.Role == programs.CopyTree && s.kindsAt(to.Text, true).has(pathcheck.Dir) {
		for _, origin := range s.resolve(source.Text, true) {
			if s.in.MayList(origin) {
				s.overwrites(origin, Access{Op: Write, Path: to, Program: program})
			}
		}
	}
	if origins == nil || !partial.Tame(to.Text) {
		return // listed names are judged by their directories
	}
	for _, place := range s.resolve(to.Text, false) {
		if s.kindsAt(source.Text, false) == only(pathcheck.Missing) {
			s.Tree.add(place, pathcheck.Entry{Kind: pathcheck.File})
		}
		for _, origin := range origins {
			s.Tree.copy(origin, place)
		}
		for _, origin := range s.resolve(source.Text, true) { // as cp -L and -H do
			if s.Tree.kinds(origin).has(pathcheck.Dir) {
				s.Tree.copy(origin, place)
			}
		}
	}
}

// symlink judges a new link by where it leads, and adds it to the tree.
func (s *step) symlink(target, link Access, relative bool) {
	link.Link, link.Places = true, true
	s.access(link)
	text := target.Path.Text
	if relative {
		text = s.absolute(text)
	}
	if target.Path.Text = text; !strings.HasPrefix(text, "/") {
		target.Path.Text = link.Path.Text[:strings.LastIndexByte(strings.TrimRight(link.Path.Text, "/"), '/')+1] + text
	}
	if !s.isLoop(target.Path.Text) { // which leads nowhere
		s.access(target)
	}
	places := s.resolve(strings.TrimRight(link.Path.Text, "/"), false)
	if !partial.Known(text) || !partial.Known(link.Path.Text) || places == nil {
		// A link that cannot be placed must at least not change where ".." leads.
		if !strings.HasPrefix(text, "/") && strings.Contains(text, "..") || !partial.Known(text) && places != nil && !partial.Tame(text) {
			s.problem(UnknownPath, link.Path, "is a link that cannot be followed until the command runs")
		}
	}
	for _, place := range places {
		s.Tree.add(place, pathcheck.Entry{Kind: pathcheck.Link, Target: text})
		s.Tree.touch(place, s.background > 0)
	}
}
