package snapshot

import (
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// briefCall is the longest call that is taken to have made all the changes seen
// during it. A person's save falls into one of that length only now and then,
// and most edits by a script are over within it. Tests replace it.
var briefCall = 2 * time.Second

// An attribution says which of the changes seen during a call are known to be the call's.
type attribution struct {
	call *pending
	// before is the tree when it began.
	before *node
	// isBrief says that its command has ended in time, and that the changes are from until then.
	isBrief bool
	// changedAgain are the paths that were seen to change more than once while it lived.
	changedAgain map[Name]bool
	// others are the calls that are open beside it.
	others    []*pending
	worktrees worktrees
}

// attributionOf gathers the evidence about a call. records are those made since it began.
func (c *Checkpoints) attributionOf(p *pending, before *node, records []*Record, isBrief bool) attribution {
	a := attribution{call: p, before: before, isBrief: isBrief, changedAgain: map[Name]bool{}, worktrees: worktreesOf(string(p.Worktree))}
	for _, r := range records {
		for _, change := range r.Changes {
			a.changedAgain[change.Path] = a.changedAgain[change.Path] || r.isOf(p.Heading)
		}
	}
	open, err := c.active()
	a.others = slices.DeleteFunc(open, func(other *pending) bool { return other.stem == p.stem })
	a.isBrief = a.isBrief && err == nil
	return a
}

// withoutDoubts returns other calls' records, less their guesses at what is known to be this call's.
func (a attribution) withoutDoubts(records []*Record) (firm []*Record) {
	for _, r := range records {
		kept := *r
		isGuess := func(c Change) bool {
			hasBetterClaim := a.isNamed(c.Path) || r.Worktree != a.call.Worktree
			return c.Uncertain && hasBetterClaim && a.isCalls(c.Path)
		}
		if !r.isOf(a.call.Heading) {
			kept.Changes = slices.DeleteFunc(slices.Clone(r.Changes), isGuess)
		}
		firm = append(firm, &kept)
	}
	return firm
}

// isCalls reports whether a change at a path is known to be the call's.
func (a attribution) isCalls(path Name) bool {
	switch {
	case a.call.Rewind != nil:
		return true
	case a.isNamed(path) && !a.changedAgain[path]: // the second change may have been someone else's
		return true
	case !a.isAtHome(path):
		return false
	case a.call.ChangesRepository && (a.call.Discards || !a.call.RunsUnknownCode) && a.worktrees.isInGitDir(path):
		return true
	}
	return a.isBrief && !slices.ContainsFunc(a.others, func(other *pending) bool { return a.couldBe(other, path) })
}

// isNamed reports whether the check knew that the call writes a path itself, or makes or removes a folder above it.
func (a attribution) isNamed(path Name) bool {
	for above := string(path); above != "."; above = parentOf(above) {
		if !slices.Contains(a.call.Named, Name(above)) {
			continue
		}
		isFilledByCall := a.before.find(above) == nil && !a.call.RunsUnknownCode
		if above == string(path) || isFilledByCall || isGone(Name(above)) {
			return true
		}
	}
	return false
}

// isAtHome is false for what belongs to another worktree, unless the call names a path of that one.
func (a attribution) isAtHome(path Name) bool {
	owner := a.worktrees.ownerOf(path)
	namesOwner := func(named Name) bool { return a.worktrees.ownerOf(named) == owner }
	return owner == "" || owner == a.call.Worktree || slices.ContainsFunc(a.call.Named, namesOwner)
}

// couldBe reports whether another open call could as well have changed a path.
func (a attribution) couldBe(other *pending, path Name) bool {
	if !other.Opaque {
		return scopeOf(other.Paths).covers(string(path))
	}
	owner := a.worktrees.ownerOf(path)
	return owner == "" || owner == other.Worktree
}

// worktrees tells the files of a repository's worktrees apart, in its git directory too.
type worktrees struct {
	commonDir Name
	// owners has the worktree of each folder and file that is one's own. The deepest decides.
	owners map[Name]Name
}

func worktreesOf(top string) worktrees {
	repository, _ := gitlayout.At(top)
	if repository.CommonDir == "" {
		return worktrees{}
	}
	w := worktrees{commonDir: nameOf(repository.CommonDir), owners: map[Name]Name{nameOf(repository.CommonDir): ""}}
	for _, top := range repository.Worktrees() {
		worktree, _ := gitlayout.At(top)
		for _, path := range append(worktree.OwnFiles(), top) {
			w.owners[nameOf(path)] = Name(top)
		}
	}
	return w
}

// ownerOf returns the worktree that a path belongs to, or "" if all share it or it lies outside them.
func (w worktrees) ownerOf(path Name) Name {
	for above := string(path); above != "."; above = parentOf(above) {
		if owner, ok := w.owners[Name(above)]; ok {
			return owner
		}
	}
	return ""
}

func (w worktrees) isInGitDir(path Name) bool {
	return w.commonDir != "" && pathcheck.Within(absolute(path), absolute(w.commonDir))
}
