package confine

import (
	"path"

	"github.com/shellguard/shellguard/internal/gitlayout"
)

// grantWorktrees gives each root that is a linked git worktree its repository,
// on the terms that its own .git directory would have.
func (p *planner) grantWorktrees() {
	for _, root := range p.roots.Writable {
		if repository, _ := gitlayout.At(root); repository.IsLinkedWorktree() {
			p.Writable = append(p.Writable, repository.CommonDir)
			// What is here runs later, outside any guard.
			p.readOnly = append(p.readOnly, p.anchor(repository.HooksDir()))
		}
	}
	for _, root := range p.roots.ReadOnly {
		if repository, _ := gitlayout.At(root); repository.IsLinkedWorktree() && p.root == "" {
			p.Readable = append(p.Readable, repository.CommonDir)
		}
	}
}

// mayBeTracked reports whether a repository that commands can commit to may track something beneath dir.
func (p *planner) mayBeTracked(dir string) bool {
	for top := path.Dir(dir); top != "/" && within(top, p.Writable); top = path.Dir(top) {
		if _, known := p.indexes[top]; !known {
			p.indexes[top] = gitlayout.ReadIndex(top)
		}
		if p.indexes[top].MayTrackBeneath(dir[len(top)+1:]) {
			return true
		}
	}
	return false
}
