package workspace

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// maxIgnored bounds the ignored paths that a journal remembers.
const maxIgnored = 1000

// passOver remembers an ignored path, unless it is a cache that no one would miss.
func (s *scanner) passOver(at spot) {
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
