package effects

import (
	"errors"
	"math"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Tree is the file system together with everything that the command may add
// to it, in any branch and at any time. Nothing is ever taken away, so a path
// may resolve in several ways, and all of them are judged.
type Tree struct {
	disk     map[string]diskEntry         // what has been read from the file system
	listings map[string][]string          // the names on disk, by directory
	made     map[string][]pathcheck.Entry // what the command may put at a path
	names    map[string][]string          // of what is made, by directory
	copies   map[string][]string          // what was moved or copied to a path
	origins  map[string][]string          // whose content a path may come to hold
	links    int                          // how many links and copies have been made

	namesRead int // from the file system so far, of maxGlobNames

	// touched gives the time at which a path was last removed, moved or altered.
	touched  map[string]int
	clock    int             // counts the touches
	altered  bool            // some touch was a change of mode or owner
	moved    []string        // the directories that the command moves
	tempDirs map[string]bool // made by mktemp -d
	fresh    map[string]bool // every name that mktemp may have chosen
	entered  map[string]int  // when a cd that runs beside other commands surely entered each
	lookups  int             // beneath copies, so far
}

type diskEntry struct {
	entries []pathcheck.Entry
	err     error
}

var (
	missing   = []pathcheck.Entry{{}}
	regular   = []pathcheck.Entry{{Kind: pathcheck.File}}
	directory = []pathcheck.Entry{{Kind: pathcheck.Dir}}
)

// put sets a key of a map that may still be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// Resolve returns every file that name may reach from dir.
func (t *Tree) Resolve(dir, name string, followLast bool) ([]string, error) {
	return pathcheck.View(t.view).Resolve(dir, name, followLast)
}

// Exists reports whether something is, or may come to be, at a resolved path.
func (t *Tree) Exists(name string) bool { return t.kinds(name) != only(pathcheck.Missing) }

// IsFresh reports whether a resolved path is, or lies in, one that mktemp makes during the command.
func (t *Tree) IsFresh(name string) bool {
	for ; path.IsAbs(name); name = beforeLastSlash(name) {
		if t.fresh[name] {
			return true
		}
	}
	return false
}

// Receives reports whether the command may copy or move something to a resolved path, above it or beneath it.
func (t *Tree) Receives(name string) bool {
	for to := range t.origins {
		if pathcheck.Within(to, name) || pathcheck.Within(name, to) {
			return true
		}
	}
	return false
}

// Origins returns a resolved path, and the files that the command may copy or move there.
func (t *Tree) Origins(name string) []string {
	found := []string{name}
	if t.origins == nil {
		return found
	}
	for i := 0; i < min(len(found), maxChoices); i++ {
		file := found[i]
		for to := file; path.IsAbs(to); to = beforeLastSlash(to) {
			for _, from := range t.origins[to] {
				if origin := from + file[len(to):]; !slices.Contains(found, origin) {
					found = append(found, origin)
				}
			}
		}
	}
	return found
}

// onDisk returns the one entry that is at name now.
func (t *Tree) onDisk(name string) ([]pathcheck.Entry, error) {
	if name == "/" {
		return directory, nil
	}
	if known, ok := t.disk[name]; ok {
		return known.entries, known.err
	}
	found := diskEntry{entries: missing}
	// Beneath what is not a directory there is nothing to ask about, and the kernel would follow a link.
	parent, seen := t.disk[beforeLastSlash(name)]
	if !seen || parent.err != nil || parent.entries[0].Kind == pathcheck.Dir {
		entry, err := pathcheck.Lstat(name)
		found = diskEntry{[]pathcheck.Entry{entry}, err}
	}
	put(&t.disk, name, found)
	return found.entries, found.err
}

// view returns everything that may be at name, now or later.
func (t *Tree) view(name string) ([]pathcheck.Entry, error) { return t.viewThrough(name, nil) }

// How long a chain of copies, as from "cp -r a b; cp -r b c", is followed.
const (
	maxCopiesViewed = 16
	maxCopiesListed = 4
)

// maxCopyLookups bounds how often one walk looks beneath a copy.
const maxCopyLookups = 100_000

var errTooManyCopies = errors.New("the command moves or copies it in too many ways")

type copyPair struct{ from, to string }

// viewThrough looks beneath copies too, using each of them once.
func (t *Tree) viewThrough(name string, used []copyPair) ([]pathcheck.Entry, error) {
	entries, err := t.onDisk(name)
	if err != nil || t.made == nil {
		return entries, err
	}
	entries = slices.Concat(entries, t.made[name])
	for to := name; to != "" && t.copies != nil; to = beforeLastSlash(to) {
		for _, from := range t.copies[to] {
			pair := copyPair{from, to}
			if slices.Contains(used, pair) {
				continue
			}
			t.lookups++
			if t.lookups > maxCopyLookups || len(used) > maxCopiesViewed {
				return nil, errTooManyCopies
			}
			copied, err := t.viewThrough(from+name[len(to):], append(used, pair))
			if err != nil {
				return nil, err
			}
			entries = append(entries, copied...)
		}
	}
	entries = slices.DeleteFunc(entries, func(e pathcheck.Entry) bool { return e.Kind == pathcheck.Missing })
	if len(entries) == 0 {
		return missing, nil
	}
	return entries, nil
}

// list returns the names in a directory, and those that the command may add.
// depth is how many copies lead here.
func (t *Tree) list(dir string, depth int) (names []string) {
	names = slices.Concat(t.namesOnDisk(dir, depth == 0), t.names[dir])
	for to := dir; to != "" && depth < maxCopiesListed; to = beforeLastSlash(to) {
		for _, from := range t.copies[to] {
			t.lookups++
			if t.lookups < maxCopyLookups {
				names = append(names, t.list(from+dir[len(to):], depth+1)...)
			}
		}
	}
	return names
}

// namesOnDisk returns the names that are in a directory now. A resolved one is read only once.
func (t *Tree) namesOnDisk(dir string, isResolved bool) []string {
	names, known := t.listings[dir]
	if known {
		return names
	}
	for _, entry := range readDir(dir) {
		names = append(names, partial.FromOutside(entry.Name()))
		if isResolved {
			t.rememberKind(dir, entry)
		}
	}
	t.namesRead += len(names)
	if t.namesRead > maxGlobNames {
		panic(tooManyNames)
	}
	if isResolved {
		put(&t.listings, dir, names)
	}
	return names
}

// readDir returns what can be read of a directory, up to one entry past the limit.
func readDir(dir string) []os.DirEntry {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(maxGlobNames + 1)
	return entries
}

// rememberKind keeps the type that a listing gave, which saves asking about each name.
func (t *Tree) rememberKind(dir string, entry os.DirEntry) {
	if entry.IsDir() {
		put(&t.disk, path.Join(dir, entry.Name()), diskEntry{entries: directory})
	} else if entry.Type().IsRegular() {
		put(&t.disk, path.Join(dir, entry.Name()), diskEntry{entries: regular})
	}
}

// add notes that the command may put entry at name.
func (t *Tree) add(name string, entry pathcheck.Entry) {
	if slices.Contains(t.made[name], entry) || name == "/" || pathcheck.Within(name, "/dev/fd") {
		return
	}
	if t.made[name] == nil {
		put(&t.names, path.Dir(name), append(t.names[path.Dir(name)], path.Base(name)))
	}
	put(&t.made, name, append(t.made[name], entry))
	if entry.Kind == pathcheck.Link {
		t.links++
	}
}

// copy notes that whatever is beneath from may appear beneath to.
func (t *Tree) copy(from, to string) {
	if from != to && from != "/" && !slices.Contains(t.copies[to], from) {
		t.add(to, pathcheck.Entry{})
		put(&t.copies, to, append(t.copies[to], from))
		t.links++
	}
}

// touch notes a change after which a cd may fail. One in the background may
// come at any time.
func (t *Tree) touch(name string, background bool) {
	t.clock++
	when := max(t.clock, t.touched[name])
	if background {
		when = math.MaxInt
	}
	put(&t.touched, name, when)
}

// lastTouched returns when name or a directory above it was last touched, or 0.
func (t *Tree) lastTouched(name string) (when int) {
	if t.touched == nil {
		return 0
	}
	for ; path.IsAbs(name); name = beforeLastSlash(name) {
		when = max(when, t.touched[name])
	}
	return when
}

// modeMayHaveChanged reports whether something like chmod may have reached name.
func (t *Tree) modeMayHaveChanged(name string) bool { return t.altered && t.lastTouched(name) > 0 }

// racedDir returns a directory that was taken to be there for a cd, and that a
// command running beside it touches.
func (t *Tree) racedDir() (first string) {
	for dir, when := range t.entered {
		sortsFirst := first == "" || dir < first
		if sortsFirst && t.lastTouched(dir) > when {
			first = dir
		}
	}
	return first
}

// kinds is a set of pathcheck.Kind.
type kinds uint8

func only(kind pathcheck.Kind) kinds { return 1 << kind }

func (k kinds) has(kind pathcheck.Kind) bool { return k&only(kind) != 0 }

func (t *Tree) kinds(name string) (found kinds) {
	entries, _ := t.view(name)
	for _, entry := range entries {
		found |= only(entry.Kind)
	}
	return found
}
