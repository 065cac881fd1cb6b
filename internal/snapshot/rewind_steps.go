package snapshot

import (
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// planUndo returns the changes that can still be taken back, as they now
// stand, and the paths of those that cannot.
func planUndo(o *objects, changes []Change, current *node) (steps []Change, refused []Name) {
	p := undoPlan{objects: o, current: current, steps: map[string]Change{}, refused: map[string]bool{}}
	for _, c := range changes {
		p.consider(c)
	}
	for _, c := range slices.Backward(changes) {
		p.requireEmptied(string(c.Path))
	}
	// Half of a repository's changes would leave it broken.
	repositories := map[string]bool{}
	for path := range p.refused {
		repositories[gitlayout.EnclosingGitDir(path)] = true
	}
	for _, c := range changes {
		path := string(c.Path)
		if dir := gitlayout.EnclosingGitDir(path); dir != "" && repositories[dir] {
			delete(p.steps, path)
		}
		p.requireParent(path)
	}
	for _, c := range changes {
		if step, planned := p.steps[string(c.Path)]; planned {
			steps = append(steps, step)
		} else if p.refused[string(c.Path)] {
			refused = append(refused, c.Path)
		}
	}
	return steps, refused
}

type undoPlan struct {
	objects *objects
	current *node
	steps   map[string]Change
	refused map[string]bool
}

func (p *undoPlan) refuse(path string) {
	delete(p.steps, path)
	p.refused[path] = true
}

func (p *undoPlan) consider(c Change) {
	path := string(c.Path)
	now := p.current.find(path).entry()
	c = withLaterACL(c, now)
	routine := p.objects.isGitRoutine(c, p.current) && !p.removesRepository(path)
	index := now != nil && isIndex(path, p.current)
	switch {
	case same(now, c.Before):
	case routine && (c.Before == nil || !same(now, c.After)):
		// A later commit may need the object, and any git command may refresh the index.
	case same(now, c.After), index && p.objects.sameIndex(now, c.After):
		p.steps[path] = newChange(path, c.Before, now)
	case index && p.objects.sameIndex(now, c.Before):
	default:
		p.refuse(path)
	}
}

// withLaterACL gives both sides of a change the ACL that the path has now, if
// they have none. The first release recorded none, and to drop one widens rights.
func withLaterACL(c Change, now *FileState) Change {
	if now == nil || now.ACL == "" || !c.Before.is(now.Kind) || !c.After.is(now.Kind) {
		return c
	}
	if c.Before.ACL == "" && c.After.ACL == "" && c.Before.Mode == c.After.Mode {
		c.Before, c.After = new(*c.Before), new(*c.After)
		c.Before.ACL, c.After.ACL = now.ACL, now.ACL
	}
	return c
}

// removesRepository reports whether the run made the .git that path lies in.
func (p *undoPlan) removesRepository(path string) bool {
	step, planned := p.steps[gitlayout.EnclosingGitDir(path)]
	return planned && !step.Before.is(Dir)
}

// requireEmptied refuses to remove a directory that has gained something since.
func (p *undoPlan) requireEmptied(path string) {
	step, planned := p.steps[path]
	if !planned || step.Before.is(Dir) {
		return
	}
	for _, member := range p.current.find(path).members() {
		if inner, planned := p.steps[join(path, member.name)]; !planned || inner.Before != nil {
			p.refuse(path)
		}
	}
}

// requireParent refuses to bring something back into a directory that is gone.
func (p *undoPlan) requireParent(path string) {
	parent := p.current.find(parentOf(path)).entry()
	if step, planned := p.steps[parentOf(path)]; planned {
		parent = step.Before
	}
	if step, planned := p.steps[path]; planned && step.Before != nil && !parent.is(Dir) {
		p.refuse(path)
	}
}
