package config

import (
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// A Resolver resolves the paths of a policy, asking about each directory once.
type Resolver struct {
	seen map[string][]pathcheck.Entry
}

// Resolve returns where an absolute name leads, or "" for "".
func (r *Resolver) Resolve(name string) string {
	if name == "" {
		return ""
	}
	paths, err := pathcheck.View(r.view).Resolve("/", name, true)
	if err != nil { // a loop, or a link that is each process's own: no command's path resolves to it either
		return name
	}
	return paths[0]
}

func (r *Resolver) view(path string) ([]pathcheck.Entry, error) {
	if r.seen == nil {
		r.seen = make(map[string][]pathcheck.Entry, 56)
	}
	if r.seen[path] == nil {
		var entry pathcheck.Entry
		parent := r.seen[path[:strings.LastIndexByte(path, '/')]]
		if parent == nil || parent[0].Kind != pathcheck.Missing {
			entry, _ = pathcheck.Lstat(path) // what cannot be seen is taken by its name
		}
		r.seen[path] = []pathcheck.Entry{entry}
	}
	return r.seen[path], nil
}

// All resolves the entries that name something.
func (r *Resolver) All(entries []*Entry) []string {
	paths := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.Path != "" {
			paths = append(paths, r.Resolve(entry.Path))
		}
	}
	return paths
}

func (r *Resolver) roots(t *table) pathcheck.Roots {
	return pathcheck.Roots{Writable: r.All(t[AllowedPaths]), ReadOnly: r.All(t[ReadOnlyPaths])}
}

// access returns what the roots permit where an entry leads.
func (r *Resolver) access(roots pathcheck.Roots, e *Entry) pathcheck.Access {
	access, _ := roots.Permit(r.Resolve(e.Path))
	return access
}
