package effects

import (
	"errors"
	"path"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// symlink judges a new link by where it leads, and adds it to the tree.
func (s *step) symlink(target, link Access, relative bool) {
	link.Link, link.Places = true, true
	s.access(link)
	linkName := strings.TrimRight(link.Path.Text, "/")
	text := target.Path.Text
	if relative { // ln -sr takes the target from the working directory
		text = s.absolute(text)
	}
	target.Path.Text = text
	if !path.IsAbs(text) {
		target.Path.Text = dirPrefix(linkName) + text
	}
	if !s.isLoop(target.Path.Text) { // which leads nowhere
		s.access(target)
	}
	places := s.resolve(linkName, false)
	// A link that is not fully known must at least not change where ".." leads.
	isKnown := partial.Known(text) && partial.Known(link.Path.Text) && places != nil
	climbsFromUnknown := !isKnown && !path.IsAbs(text) && strings.Contains(text, "..") // ln -s .. "$f"
	leadsAnywhere := places != nil && !partial.Tame(text)                              // ln -s "$f" link
	if climbsFromUnknown || leadsAnywhere {
		s.problem(UnknownPath, link.Path, "is a link that cannot be followed until the command runs")
	}
	for _, place := range places {
		s.Tree.add(place, pathcheck.Entry{Kind: pathcheck.Link, Target: text})
		s.Tree.touch(place, s.background > 0)
	}
}

// isLoop reports whether name leads into a loop of links.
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
func (s *step) linkDestination(dest programs.Use, where placement) placement {
	if where.asDir && where.asName {
		where.asDir = s.kindsAt(dest.Text, true).has(pathcheck.Dir)
	}
	key := linkKey{s.stmt, s.absolute(dest.Text)}
	first, walkedBefore := s.linkPlacements[key]
	runsOnce := s.loops == 0 && s.depth == 0
	if walkedBefore && runsOnce && !s.kindsAt(dest.Text, false).has(pathcheck.Dir) {
		return first
	}
	put(&s.linkPlacements, key, where)
	return where
}
