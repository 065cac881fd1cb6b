package effects

import (
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// transfer follows cp, mv and ln, which put each source at a new place.
func (s *step) transfer(program string, call *programs.Invocation) {
	sources, dests := transferOperands(call)
	for _, dest := range dests {
		s.transferTo(program, call, sources, dest)
	}
}

func (s *step) transferTo(program string, call *programs.Invocation, sources []programs.Use, dest programs.Use) {
	if len(sources) == 0 && dest.Text != "" {
		s.access(Access{Op: Write, Path: dest.Word, Program: program})
	}
	// Decided before anything is made, since what is made would look like a destination that exists.
	where := s.destination(dest, len(sources), call.Has("--no-dereference") && program == "ln")
	if len(sources) > 0 && sources[0].Role == programs.Symlink {
		where = s.linkDestination(dest, where)
	}
	suffix, _ := call.Option("-S")
	placeAt := func(source programs.Use, to partial.Word) {
		s.place(program, source, to, call.Has("--relative"))
		if suffix.HasValue { // cp -S .bak keeps what it replaces under another name
			backup := to.With(to.Text + suffix.Value.Text)
			s.access(Access{Op: Write, Path: backup, Program: program, Link: true})
		}
	}
	for _, source := range sources {
		if where.asDir {
			placeAt(source, dest.With(strings.TrimSuffix(dest.Text, "/")+"/"+nameInside(program, source, dest)))
		}
		if where.asName {
			placeAt(source, dest.Word)
		}
	}
}

// transferOperands returns several destinations if an unknown option leaves it open which word is one.
func transferOperands(call *programs.Invocation) (sources, dests []programs.Use) {
	for _, use := range call.Uses {
		switch use.Role {
		case programs.Copy, programs.CopyTree, programs.Move, programs.HardLink, programs.Symlink:
			sources = append(sources, use)
		case programs.Dest, programs.Target, programs.Into, programs.Under:
			dests = append(dests, use)
		default:
		}
	}
	if len(sources) > 0 && dests == nil { // ln -s /a/b
		dests = []programs.Use{{Role: programs.Into, Word: sources[0].With(".")}}
	}
	return sources, dests
}

// nameInside returns the name that a source gets in the directory dest.
func nameInside(program string, source, dest programs.Use) string {
	if dest.Role == programs.Under { // cp --parents a/b dir
		return source.Text
	}
	base := path.Base(source.Text)
	contentsOnly := program == "rsync" && strings.HasSuffix(source.Text, "/") // rsync -r a/ dir
	if base == ".." || contentsOnly {
		return "."
	}
	return base
}

// A placement says how the b of "cp a b" may be read. Both ways may be possible.
type placement struct {
	asName bool // a becomes b
	asDir  bool // a becomes b/a
}

// destination says whether dest may be the new name, and may be the directory to go in.
func (s *step) destination(dest programs.Use, sources int, keepsLink bool) placement {
	switch {
	case dest.Role == programs.Target: // cp -T a b
		return placement{asName: true}
	case dest.Role != programs.Dest || sources > 1: // cp -t b a
		return placement{asDir: true}
	case hasListed(path.Base(dest.Text)) && !partial.IsMarker(dest.Text[len(dest.Text)-1]): // cp "$f" "$f.bak"
		return placement{asName: true}
	case keepsLink && s.kindsAt(dest.Text, false).has(pathcheck.Link): // ln -sfn a link
		return placement{asName: true, asDir: s.kindsAt(dest.Text, false).has(pathcheck.Dir)}
	case s.surelyDir(dest.Text):
		return placement{asDir: true}
	}
	if found := s.kindsAt(dest.Text, true); found != only(pathcheck.Missing) && found != only(pathcheck.File) {
		return placement{asName: true, asDir: true}
	}
	// An earlier program may have made a directory there.
	return placement{asName: true, asDir: len(s.Runs) > 1 && !s.isFile(dest.Text)}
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

// isFile reports whether name is a regular file that the command has not touched.
func (s *step) isFile(name string) bool {
	for _, resolved := range s.resolve(name, true) {
		entries, _ := s.Tree.onDisk(resolved)
		if entries[0].Kind != pathcheck.File || s.Tree.lastTouched(resolved) > 0 {
			return false
		}
	}
	return true
}

// place copies, moves or links one source to its new name.
func (s *step) place(program string, source programs.Use, to partial.Word, relative bool) {
	from := Access{Path: source.Word, Program: program}
	made := Access{Op: Write, Path: to, Program: program}
	if source.Role == programs.Symlink {
		s.symlink(from, made, relative)
		return
	}
	moves := source.Role == programs.Move
	if moves || source.Role == programs.HardLink { // a second name can change the file
		from.Op, from.Whole = Write, true
	}
	origins := s.resolve(source.Text, false)
	isPlainFile := source.Role == programs.Copy || s.kindsAt(source.Text, false) == only(pathcheck.File)
	s.access(from)
	if moves {
		from.Link = true
		s.access(from)
		for _, origin := range origins {
			if s.Tree.kinds(origin).has(pathcheck.Dir) {
				s.Tree.moved = append(s.Tree.moved, origin)
			}
		}
	}
	made.Whole, made.Places = !isPlainFile, !isPlainFile
	if s.kindsAt(source.Text, false) == only(pathcheck.Dir) {
		made.From = origins
	}
	s.access(made)
	if moves {
		made.Link = true
		s.access(made)
	}
	for _, place := range s.resolve(to.Text, false) {
		put(&s.Tree.origins, place, union(s.Tree.origins[place], s.resolve(source.Text, true)))
	}
	if !isPlainFile {
		s.placeTree(program, source, origins, to)
	}
}

// placeTree notes that what is beneath the source, links included, is now beneath its new name too.
func (s *step) placeTree(program string, source programs.Use, origins []string, to partial.Word) {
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
