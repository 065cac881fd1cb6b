package confine

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

const largestIndex = 64 << 20

// mayBeTracked reports whether a repository that commands can commit to may track something beneath dir.
func (p *planner) mayBeTracked(dir string) bool {
	for top := path.Dir(dir); top != "/" && within(top, p.Writable); top = path.Dir(top) {
		gitDir := p.tree.resolve(top + "/.git")
		if p.tree.kind(gitDir) == pathcheck.File {
			gitDir = p.pointer(gitDir, "gitdir: ")
		}
		if p.tree.kind(gitDir) != pathcheck.Dir || !p.tree.exists(gitDir+"/index") {
			continue
		}
		if index := p.index(gitDir); index == "" || strings.Contains(index, dir[len(top)+1:]+"/") {
			return true
		}
	}
	return false
}

// index returns a repository's index if that spells out every tracked name, or "".
// Version 4 abbreviates them, and a split index keeps them elsewhere.
func (p *planner) index(gitDir string) string {
	index, known := p.indexes[gitDir]
	if known {
		return index
	}
	index = head(p.tree.resolve(gitDir+"/index"), largestIndex)
	plain := strings.HasPrefix(index, "DIRC\x00\x00\x00\x02") || strings.HasPrefix(index, "DIRC\x00\x00\x00\x03")
	split := slices.ContainsFunc(p.tree.children(gitDir), func(file string) bool { return strings.HasPrefix(path.Base(file), "sharedindex.") })
	if !plain || split || len(index) == largestIndex {
		index = ""
	}
	p.indexes[gitDir] = index
	return index
}
