package confine

import (
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// grantWorktrees gives each root that is a linked worktree or a submodule its repository,
// on the terms that its own .git directory would have.
func (p *planner) grantWorktrees() {
	for _, root := range p.roots.Writable {
		if repository, _ := gitlayout.At(root); keptApart(repository) {
			p.Writable = append(p.Writable, repository.CommonDir)
			// What is here runs later, outside any guard.
			p.readOnly = append(p.readOnly, p.anchor(repository.HooksDir()))
		}
	}
	for _, root := range p.roots.ReadOnly {
		if repository, _ := gitlayout.At(root); keptApart(repository) && p.root == "" {
			p.Readable = append(p.Readable, repository.CommonDir)
		}
	}
}

func keptApart(r gitlayout.Repository) bool {
	return r.CommonDir != "" && !pathcheck.Within(r.CommonDir, r.Top)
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

func (p *planner) isOtherWorktree(dir string) bool {
	isOther := dir != p.terms.Repository.Top && slices.Contains(p.terms.Worktrees, dir)
	return isOther && p.tree.kind(dir+"/"+gitlayout.Name) == pathcheck.File
}
