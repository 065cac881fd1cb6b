package confine

import (
	"math"
	"slices"
	"sync"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A glob is searched for breadth first, within bounds for each place where a search starts.
type bounds struct{ depth, directories, entries int }

var (
	// thorough is for denied globs. Beyond it no call is held, so it lies above a large repository.
	thorough = bounds{64, 20_000, 300_000}
	// quick is for what is only better found than not, and costs the same in a
	// tree of any size. It finds a/b/c/.env.
	quick = bounds{4, 128, 20_000}
)

// anyDepth is the depth of a glob with "**".
const anyDepth = math.MaxInt

// unsearched reports whether a directory is usually vast, and not the user's own work.
func unsearched(name string) bool {
	switch name {
	case gitlayout.Name, "node_modules", ".venv", "venv", "__pycache__", "target", "vendor", ".cache":
		return true
	}
	return false
}

// A search looks through a tree for certain paths.
type search struct {
	limit    bounds
	listings *listings
	// skips picks the directories to leave out, by name.
	skips func(name string) bool
	// found deals with a notable path, and reports whether to go on beneath it.
	found func(file string) bool
	// closed is told of each directory that cannot be listed, and that the user could open again.
	closed func(dir string)
}

// listedAtOnce is how many directories are read side by side. It does not depend
// on the machine, so that a search stops at the same place on each.
const listedAtOnce = 16

// from searches beneath start, and reports whether it reached the given depth everywhere.
func (s search) from(start string, depth int) (finished bool) {
	level, directories, entries := []string{start}, 0, 0
	for reached := 0; reached < depth && len(level) > 0; reached++ {
		if depth == anyDepth && reached == s.limit.depth {
			return false
		}
		s.listings.confirm(level[:min(len(level), s.limit.directories-directories)])
		var next []string
		for dirs := range slices.Chunk(level, listedAtOnce) {
			for i, l := range s.listAll(dirs, s.limit.entries-entries) {
				if directories == s.limit.directories {
					return false
				}
				directories, entries = directories+1, entries+l.Size
				next = append(next, s.report(dirs[i], l)...)
				if entries >= s.limit.entries {
					return false
				}
			}
		}
		slices.Sort(next) // so that each call stops at the same place
		level = next
	}
	return true
}

// report passes on what a listing holds, and returns the directories to search next.
func (s search) report(dir string, l listing) (dirs []string) {
	if l.isClosed {
		s.closed(dir)
	}
	isLeft := map[string]bool{}
	for _, name := range l.Notable {
		isLeft[name] = !s.found(inDir(dir, name))
	}
	for _, name := range l.Dirs {
		if !isLeft[name] && !s.skips(name) {
			dirs = append(dirs, inDir(dir, name))
		}
	}
	return dirs
}

// listAll lists up to most entries of each directory.
func (s search) listAll(dirs []string, most int) []listing {
	all := make([]listing, len(dirs))
	var readers sync.WaitGroup
	for i, dir := range dirs {
		var isCurrent bool
		if all[i], isCurrent = s.listings.current(dir); !isCurrent {
			readers.Go(func() { all[i] = s.listings.read(dir, most) })
		}
	}
	readers.Wait()
	return all
}
