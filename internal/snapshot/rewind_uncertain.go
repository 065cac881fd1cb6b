package snapshot

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// needsConsent reports whether to take a change back would overwrite or remove what may be the user's.
func needsConsent(c Change) bool { return c.Uncertain && c.After != nil }

// holdBackUncertain cuts from the trails what may not be the calls' doing, and names it.
// A deletion stays in, since to take it back destroys nothing.
func (r *rewinder) holdBackUncertain(o *objects, trails map[Name][]Change, current *node) {
	owners, held := worktreesOf(r.main), map[string]bool{}
	for path, trail := range trails {
		if r.isAskedFor(path) {
			continue
		}
		trail = withoutEchoes(trail)
		trails[path] = trail
		if !slices.ContainsFunc(trail, func(c Change) bool { return c.Uncertain }) {
			continue
		}
		now, gitDir := current.find(string(path)).entry(), gitlayout.EnclosingGitDir(string(path))
		isBack, at := alike(now, trail[len(trail)-1].Before), slices.IndexFunc(trail, needsConsent)
		inRepository := gitDir != "" && current.find(gitDir).entry().is(Dir)
		switch {
		case inRepository && (isBack || strings.HasSuffix(string(path), ".lock")):
			delete(trails, path)
		case inRepository && r.isAnotherWorktrees(owners, path):
			r.leave(path, OtherWorktree)
			delete(trails, path)
		case r.request.Force, at < 0:
		case inRepository:
			r.leave(Name(gitDir), Uncertain)
			held[gitDir] = held[gitDir] || !o.isGitRoutine(trail[at], current) && !isFetched(string(path), gitDir)
			delete(trails, path)
		default:
			reached, _ := followBack(now, slices.DeleteFunc(slices.Clone(trail), needsConsent), alike)
			isUndone := func(c Change) bool { return needsConsent(c) && alike(reached, c.Before) }
			if !slices.ContainsFunc(trail, isUndone) {
				r.leave(path, Uncertain)
			}
			trails[path] = []Change{{Path: path, Before: reached, After: now}}
		}
	}
	// Half of a repository's changes would leave it broken.
	for path := range trails {
		if held[gitlayout.EnclosingGitDir(string(path))] {
			delete(trails, path)
		}
	}
}

// isAskedFor reports whether the user has named a path itself, or the git directory that it is in. To name a folder is not enough.
func (r *rewinder) isAskedFor(path Name) bool {
	return slices.Contains(r.note.Paths, path) || slices.Contains(r.note.Paths, Name(gitlayout.EnclosingGitDir(string(path))))
}

// withoutEchoes drops the uncertain changes that only repeat what an overlapping call certainly did.
func withoutEchoes(trail []Change) []Change {
	certain := filter(trail, func(c Change) bool { return !c.Uncertain })
	return filter(trail, func(c Change) bool {
		if !c.Uncertain {
			return true
		}
		reached, followed := followBack(c.After, certain, alike)
		return followed == 0 || !alike(reached, c.Before)
	})
}

// isFetched reports whether a path is one that a fetch writes, as editors do unasked.
func isFetched(path, gitDir string) bool {
	return scopeOf([]Name{"FETCH_HEAD", "refs/remotes", "logs/refs/remotes"}).covers(strings.TrimPrefix(path, gitDir+"/"))
}

// isAnotherWorktrees reports whether a path belongs to a worktree in which none of the calls was made.
func (r *rewinder) isAnotherWorktrees(w worktrees, path Name) bool {
	owner := string(w.ownerOf(path))
	return owner != "" && !slices.ContainsFunc(r.calls, func(call *Record) bool { return call.Rewind == nil && call.isFrom(owner) })
}
