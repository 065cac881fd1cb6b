package confine

import (
	"os"
	"path"

	"github.com/shellguard/shellguard/pathcheck"
)

// A tree is the file system as one plan sees it. It asks about each name once.
type tree struct {
	seen map[string][]pathcheck.Entry
}

func (t *tree) entry(file string) []pathcheck.Entry {
	if t.seen == nil {
		t.seen = make(map[string][]pathcheck.Entry, 256)
	}
	if t.seen[file] == nil {
		var entry pathcheck.Entry
		var err error
		if parent := t.seen[path.Dir(file)]; parent == nil || parent[0].Kind != pathcheck.Missing {
			entry, err = pathcheck.Lstat(file)
		}
		if err != nil { // closed to us, it may still be there, and need covering
			entry = pathcheck.Entry{Kind: pathcheck.File}
		}
		t.seen[file] = []pathcheck.Entry{entry}
	}
	return t.seen[file]
}

func (t *tree) kind(file string) pathcheck.Kind { return t.entry(file)[0].Kind }

// follow returns where an absolute name leads, or "", and the links on the way.
func (t *tree) follow(name string) (resolved string, links []string) {
	if !path.IsAbs(name) {
		return "", nil
	}
	paths, err := pathcheck.View(func(file string) ([]pathcheck.Entry, error) {
		if t.kind(file) == pathcheck.Link {
			links = append(links, file)
		}
		return t.entry(file), nil
	}).Resolve("/", name, true)
	if err != nil {
		return "", links
	}
	return paths[0], links
}

func (t *tree) resolve(name string) string {
	resolved, _ := t.follow(name)
	return resolved
}

// exists reports whether name leads to something.
func (t *tree) exists(name string) bool { return t.kind(t.resolve(name)) != pathcheck.Missing }

// children returns the paths of what can be listed in dir.
func (*tree) children(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = path.Join(dir, entry.Name())
	}
	return paths
}
