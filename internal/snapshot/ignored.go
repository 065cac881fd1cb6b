package snapshot

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// maxIgnored bounds the ignored paths that a journal remembers.
const maxIgnored = 1000

// A guardScanner applies a guard's ignore list.
type guardScanner struct {
	scanner
	rules    *matcher
	afterRun bool
	// scratch is a name that is never ignored.
	scratch string
}

// newScanner returns the scanner for before the run, which checks every saved
// copy that it counts on. The one for after it opens what the program made
// unreadable, and goes on past what it cannot save.
func (g *guard) newScanner(afterRun bool) *guardScanner {
	s := &guardScanner{rules: g.Rules.matcher(), afterRun: afterRun, scratch: g.Scratch}
	s.objects, s.own, s.member = g.objects, g.Own, s.visitUnlessIgnored
	if afterRun {
		s.opensClosed = func(*node) bool { return true }
	} else {
		s.stopsAtFailure, s.doubted = true, doubtAll
	}
	return s
}

func doubtAll(Hash) bool { return true }

// visitUnlessIgnored enters noise only to look for denied paths, and keeps of it only the way to them.
func (s *guardScanner) visitUnlessIgnored(at dirEntry, previous *node) *node {
	at.noise = at.noise || s.rules.onIgnoreList(at.in.path, at.name)
	if !at.noise || at.name == s.scratch || s.rules.deny.cover(at.path()) {
		at.noise = false
		return s.visit(at, previous)
	}
	if s.afterRun && previous != nil {
		return s.visit(at, previous)
	}
	if s.rules.deny.reachInto(at.path()) && at.kind() == Dir {
		if way := s.visit(at, previous); len(way.members()) > 0 {
			return way
		}
	}
	s.passOver(at)
	return leftOut
}

// passOver remembers an ignored path, unless it is a cache that no one would miss.
func (s *guardScanner) passOver(at dirEntry) {
	if s.afterRun || at.name == bytecodeDir || at.name == ".pytest_cache" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ignored) < maxIgnored {
		s.ignored = append(s.ignored, Name(at.path()))
	}
}

func (g *guard) isGone(path Name) bool {
	_, err := os.Lstat(g.root() + "/" + string(path))
	return isAbsent(err)
}

// noteUnrestored names the ignored paths that went with a directory that has been brought back.
func (g *guard) noteUnrestored() {
	const most = 5
	restored := map[string]bool{}
	for _, c := range g.run.Changes {
		if c.Reverted && c.Before.is(Dir) && !c.After.is(Dir) {
			restored[string(c.Path)] = true
		}
	}
	var lost []string
	for _, path := range g.Ignored {
		if dir := parentOf(string(path)); restored[dir] || g.rootRemade && g.isGone(path) {
			lost = append(lost, path.String())
		}
	}
	if slices.Sort(lost); len(lost) > most {
		lost = append(lost[:most], fmt.Sprintf("and %d more", len(lost)-most))
	}
	if len(lost) > 0 {
		g.note("not restored, since what is ignored is not saved: " + strings.Join(lost, ", "))
	}
}
