package snapshot

import (
	"os"
	"path"
	"slices"
)

// warnUnmatched names the entries that protect nothing yet. They are no error,
// since they may be meant for a file that the program would create.
func (g *guard) warnUnmatched(given Rules, noExec []string) {
	const text = "warning: %s %q matches nothing in %s; each entry is one path, relative to that root"
	for _, entry := range given.Deny {
		alone, err := Rules{Mode: Strict, Deny: []string{entry}}.anchored(g.root())
		if err == nil && !compile(alone.Deny).matchAny(".", g.before) && !slices.Contains(g.Own, path.Clean(alone.Deny[0])) {
			g.store.notify(text, "deny", entry, g.Root)
		}
	}
	for i, name := range noExec {
		if _, err := os.Lstat(name); isAbsent(err) {
			g.store.notify(text, "no-exec", given.NoExec[i], g.Root)
		}
	}
}

// matchAny reports whether one of them matches a tree's own path, or one in it.
func (ps patterns) matchAny(path string, tree *node) bool {
	return ps.match(path) || tree.Kind == Dir && (path == "." || ps.reachInto(path)) &&
		slices.ContainsFunc(tree.children, func(child *node) bool { return ps.matchAny(join(path, child.name), child) })
}
