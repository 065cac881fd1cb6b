package effects

import (
	"errors"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Tree is the file system together with everything that the command may add
// to it, in any branch and at any time. Nothing is ever taken away, so a path
// may resolve in several ways, and all of them are judged.
type Tree struct {
	disk    map[string]diskEntry
	made    map[string][]pathcheck.Entry
	names   map[string][]string // of what is made, by directory
	copies  map[string][]string // what was moved or copied to a path
	origins map[string][]string // whose content a path may come to hold
	links   int                 // how many links and copies have been made

	// touched gives the time at which a path was last removed, moved or altered.
	touched map[string]int
	clock   int
	altered bool // some touch was a change of mode or owner
	moved   []string
	fresh   map[string]bool // made by mktemp -d
	entered map[string]int  // surely, by a cd that runs beside other commands
	lookups int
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

// Origins returns a resolved path, and the files that the command may copy or move there.
func (t *Tree) Origins(name string) []string {
	found := []string{name}
	for i := 0; i < min(len(found), maxChoices) && t.origins != nil; i++ {
		for to := found[i]; strings.HasPrefix(to, "/"); to = to[:strings.LastIndexByte(to, '/')] {
			for _, from := range t.origins[to] {
				if from += found[i][len(to):]; !slices.Contains(found, from) {
					found = append(found, from)
				}
			}
		}
	}
	return found
}

func (t *Tree) onDisk(name string) ([]pathcheck.Entry, error) {
	if name == "/" {
		return directory, nil
	}
	if known, ok := t.disk[name]; ok {
		return known.entries, known.err
	}
	found := diskEntry{entries: missing}
	// Beneath what is not a directory there is nothing to ask about, and the kernel would follow a link.
	if parent, ok := t.disk[name[:strings.LastIndexByte(name, '/')]]; !ok || parent.err != nil || parent.entries[0].Kind == pathcheck.Dir {
		entry, err := pathcheck.Lstat(name)
		found = diskEntry{[]pathcheck.Entry{entry}, err}
	}
	put(&t.disk, name, found)
	return found.entries, found.err
}

func (t *Tree) view(name string) ([]pathcheck.Entry, error) { return t.viewThrough(name, nil) }

var errTangled = errors.New("the command moves or copies it in too many ways")

// viewThrough looks beneath copies too, using each of them once.
func (t *Tree) viewThrough(name string, used []string) ([]pathcheck.Entry, error) {
	entries, err := t.onDisk(name)
	if err != nil || t.made == nil {
		return entries, err
	}
	entries = slices.Concat(entries, t.made[name])
	for to := name; to != "" && t.copies != nil; to = to[:strings.LastIndexByte(to, '/')] {
		for _, from := range t.copies[to] {
			if slices.Contains(used, from+"\x00"+to) {
				continue
			}
			if t.lookups++; t.lookups > maxGlobNames || len(used) > 16 {
				return nil, errTangled
			}
			copied, err := t.viewThrough(from+name[len(to):], append(used, from+"\x00"+to))
			if err != nil {
				return nil, err
			}
			entries = append(entries, copied...)
		}
	}
	if entries = slices.DeleteFunc(entries, func(e pathcheck.Entry) bool { return e.Kind == pathcheck.Missing }); len(entries) == 0 {
		return missing, nil
	}
	return entries, nil
}

// list returns the names in a directory, and those that the command may add.
func (t *Tree) list(dir string, depth int) (names []string) {
	if file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0); err == nil {
		entries, _ := file.ReadDir(maxGlobNames + 1)
		_ = file.Close() // it was only read
		for _, entry := range entries {
			// The listing gives the type, which saves asking about each name.
			if names = append(names, partial.FromOutside(entry.Name())); depth == 0 && entry.IsDir() {
				put(&t.disk, path.Join(dir, entry.Name()), diskEntry{entries: directory})
			} else if depth == 0 && entry.Type().IsRegular() {
				put(&t.disk, path.Join(dir, entry.Name()), diskEntry{entries: regular})
			}
		}
	}
	names = append(names, t.names[dir]...)
	for to := dir; to != "" && depth < 4; to = to[:strings.LastIndexByte(to, '/')] {
		for _, from := range t.copies[to] {
			if t.lookups++; t.lookups < maxGlobNames {
				names = append(names, t.list(from+dir[len(to):], depth+1)...)
			}
		}
	}
	return names
}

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

func (t *Tree) lastTouched(name string) (when int) {
	for ; strings.HasPrefix(name, "/") && t.touched != nil; name = name[:strings.LastIndexByte(name, '/')] {
		when = max(when, t.touched[name])
	}
	return when
}

// racedDir returns a directory that was taken to be there for a cd, and that a
// command running beside it touches.
func (t *Tree) racedDir() (first string) {
	for dir, when := range t.entered {
		if t.lastTouched(dir) > when && (first == "" || dir < first) {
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
