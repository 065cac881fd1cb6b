package confine

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// A tree is the file system as one plan sees it. It asks about each name once.
type tree struct {
	seen map[string]pathcheck.Kind
}

// kind returns what is at a path that has no links before its last name.
func (t *tree) kind(file string) pathcheck.Kind {
	kind, known := t.seen[file]
	slash := strings.LastIndexByte(file, '/')
	if known || slash < 0 || slash > 0 && t.kind(file[:slash]) == pathcheck.Missing {
		return kind
	}
	entry, err := pathcheck.Lstat(file)
	if err != nil { // closed to us, it may still be there, and need covering
		entry.Kind = pathcheck.File
	}
	if t.seen == nil {
		t.seen = map[string]pathcheck.Kind{}
	}
	t.seen[file] = entry.Kind
	return entry.Kind
}

// follow returns where an absolute name leads, or "", and the links on the way.
func (t *tree) follow(name string) (resolved string, links []string) {
	if !path.IsAbs(name) {
		return "", nil
	}
	if t.leadsToItself(name) {
		return name, nil
	}
	paths, err := pathcheck.View(func(file string) ([]pathcheck.Entry, error) {
		if t.kind(file) != pathcheck.Link {
			return []pathcheck.Entry{{Kind: t.kind(file)}}, nil
		}
		links = append(links, file)
		entry, err := pathcheck.Lstat(file)
		return []pathcheck.Entry{entry}, err
	}).Resolve("/", name, true)
	if err != nil {
		return "", links
	}
	return paths[0], links
}

// leadsToItself finds the usual case without allocating, which is most of the cost of a plan.
func (t *tree) leadsToItself(name string) bool {
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		if prefix := name[:end]; strings.HasSuffix(prefix, "/") || strings.HasSuffix(prefix, "/.") || strings.HasSuffix(prefix, "/..") || t.kind(prefix) == pathcheck.Link {
			return false
		}
	}
	return true
}

func (t *tree) resolve(name string) string {
	resolved, _ := t.follow(name)
	return resolved
}

// links returns every link that has been met, other than those that are beyond another.
func (t *tree) links() (links []string) {
	for _, file := range slices.Collect(maps.Keys(t.seen)) {
		if t.seen[file] == pathcheck.Link && (path.Dir(file) == "/" || t.leadsToItself(path.Dir(file))) {
			links = append(links, file)
		}
	}
	return links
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
