package confine

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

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
	limit bounds
	// wants picks the paths. It is called from many goroutines at once.
	wants func(file string) bool
	// found deals with one of them, and reports whether to go on beneath it.
	found func(file string) bool
	// closed is told of each directory that cannot be listed, and that the user could open again.
	closed func(dir string)
	// listings, if set, keeps each whole listing for a later search that wants the same.
	listings *sync.Map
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
		var next []string
		for dirs := range slices.Chunk(level, listedAtOnce) {
			for _, l := range s.listAll(dirs, s.limit.entries-entries) {
				if directories == s.limit.directories {
					return false
				}
				directories, entries = directories+1, entries+l.size
				next = append(next, s.report(l)...)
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

// A listing is what matters to a search in one directory.
type listing struct {
	dir      string
	isClosed bool
	size     int // how many entries were read
	members  []member
}

// A member is an entry that is wanted, or a directory to be searched, or both.
type member struct {
	path                 string
	isWanted, isSearched bool
}

// report passes on what a listing holds, and returns the directories to search next.
func (s search) report(l listing) (dirs []string) {
	if l.isClosed {
		s.closed(l.dir)
	}
	for _, m := range l.members {
		goesOn := !m.isWanted || s.found(m.path)
		if goesOn && m.isSearched {
			dirs = append(dirs, m.path)
		}
	}
	return dirs
}

// listAll reads up to most entries of each directory. In a large project, this is most of what a call costs.
func (s search) listAll(dirs []string, most int) []listing {
	listings := make([]listing, len(dirs))
	var others sync.WaitGroup
	for i := 1; i < len(dirs); i++ {
		others.Go(func() { listings[i] = s.list(dirs[i], most) })
	}
	listings[0] = s.list(dirs[0], most)
	others.Wait()
	return listings
}

func (s search) list(dir string, most int) listing {
	if s.listings == nil {
		return s.read(dir, most)
	}
	if kept, ok := s.listings.Load(dir); ok {
		return kept.(listing)
	}
	l := s.read(dir, most)
	if l.size < most {
		s.listings.Store(dir, l)
	}
	return l
}

func (s search) read(dir string, most int) listing {
	entries, isClosed := readDir(dir, most)
	l := listing{dir: dir, isClosed: isClosed, size: len(entries)}
	for _, entry := range entries {
		file := strings.TrimSuffix(dir, "/") + "/" + entry.Name()
		m := member{path: file, isWanted: s.wants(file), isSearched: entry.IsDir() && !unsearched(entry.Name())}
		if m.isWanted || m.isSearched {
			l.members = append(l.members, m)
		}
	}
	return l
}

// readDir returns up to most entries. isClosed says that the directory's mode
// forbids it, and that the directory may be the user's own.
func readDir(dir string, most int) (entries []fs.DirEntry, isClosed bool) {
	// os.Open would spend five more system calls on trying to poll it.
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrPermission) {
		var stat syscall.Stat_t
		return nil, syscall.Lstat(dir, &stat) != nil || int(stat.Uid) == os.Geteuid()
	}
	if err != nil {
		return nil, false
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	entries, _ = file.ReadDir(most) // an empty one ends in an error
	return entries, false
}
