package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// An undo is a rewind of one record alone. It first rewrites each trail, so that
// it leads from what is there now to the same without the call's change.

// planAlone is plan for an undo. On a conflict it returns no steps.
func (r *rewinder) planAlone(o *objects, current *node) []Change {
	steps := r.plan(o, current)
	notes := r.dropOvertakenCommits(o)
	if notes != nil {
		r.result.Left, r.result.Merged, r.result.Kept, r.result.Notes = []Gap{}, nil, nil, nil
		steps = r.plan(o, current)
	}
	if r.request.Force || !slices.ContainsFunc(r.result.Left, Gap.IsConflict) {
		r.result.Notes = append(r.result.Notes, notes...)
		return steps
	}
	r.result.Conflict, r.result.Merged, r.result.Kept = true, nil, nil
	for _, step := range OutsideGit(steps) {
		if !step.Before.is(Dir) && !step.After.is(Dir) {
			r.result.Clean = append(r.result.Clean, step.Path)
		}
	}
	return nil
}

// IsConflict reports whether a path that is left keeps an undo from changing anything.
func (g Gap) IsConflict() bool { return g.Why != Uncertain && g.Why != OtherWorktree }

// dropOvertakenCommits takes a repository out of the trails if the call only committed or staged
// in it, and later work builds on that. The call's other changes then go back as they would
// with "git revert". It returns a note for each such repository.
func (r *rewinder) dropOvertakenCommits(o *objects) (notes []string) {
	call := r.calls[0]
	if !slices.ContainsFunc(OutsideGit(call.Changes), func(c Change) bool { return r.only.covers(string(c.Path)) }) {
		return nil
	}
	for gitDir, changes := range byGitDir(call.Changes) {
		inside := scopeOf([]Name{gitDir})
		isOvertaken := func(left Gap) bool { return left.Why == ChangedSince && inside.covers(string(left.Path)) }
		g := o.newGitChanges(gitDir, changes, call.Repositories)
		if !slices.ContainsFunc(r.result.Left, isOvertaken) || !g.onlyCommits() {
			continue
		}
		delete(r.refs, gitDir)
		maps.DeleteFunc(r.trails, func(path Name, _ []Change) bool { return inside.covers(string(path)) })
		notes = append(notes, "the repository has moved on, so it keeps this, and only the files go back: "+strings.Join(g.words(), "; "))
	}
	return notes
}

// onlyCommits reports whether no file can have changed by a checkout, a merge or a stash.
func (g gitChanges) onlyCommits() bool {
	madeBranch := false
	for _, ref := range g.refs {
		if !strings.HasPrefix(string(ref.Ref), "refs/remotes/") && g.commitWords("logs/"+string(ref.Ref), "", ref) == nil {
			return false
		}
		madeBranch = madeBranch || ref.Before == ""
	}
	_, cameOrWent := g.files[""]
	return !cameOrWent && (madeBranch || !slices.ContainsFunc(slices.Collect(maps.Keys(g.files)), isHead))
}

func isHead(name string) bool { return ownFile.MatchString(name) && path.Base(name) == "HEAD" }

// rebase rewrites the trails of the paths that have changed since the call. One that it cannot rewrite is refused later.
func (r *rewinder) rebase(o *objects, trails map[Name][]Change, current *node) {
	changes := map[Name]Change{}
	for path, trail := range trails {
		changes[path] = newChange(string(path), trail[len(trail)-1].Before, trail[0].After)
	}
	origins, undone := originsIn(inOrder(changes)), r.undoneAlready()
	lead := func(path Name, to *FileState) {
		trails[path] = []Change{newChange(string(path), to, current.find(string(path)).entry())}
	}
	for _, c := range slices.Backward(inOrder(changes)) { // a directory comes after its members
		found := current.find(string(c.Path))
		now, gitDir := found.entry(), Name(gitlayout.EnclosingGitDir(string(c.Path)))
		isInseparable := r.inDatabases.covers(string(c.Path)) || trails[gitDir] != nil && !changes[gitDir].Before.is(Dir)
		origin, wasMoved := origins[c.Path]
		switch {
		case isInseparable, alike(c.Before, c.After):
		case c.Before == nil && c.After.is(Dir) && now.is(Dir):
			if !keepsMembers(string(c.Path), found, trails) {
				lead(c.Path, nil)
			} else if delete(trails, c.Path); gitDir == "" {
				r.result.Kept = append(r.result.Kept, c.Path)
			}
		case alike(now, c.Before), alike(now, c.After):
		case undone[c.Path], c.After == nil && c.Before.is(Dir) && now.is(Dir):
			lead(c.Path, now)
		case gitDir != "":
			if merged, ok := r.mergeInGit(o, c, current); ok {
				lead(c.Path, merged)
			}
		case wasMoved && current.find(string(origin.Path)) == nil: // it moves back with its later edits
			if merged, ok := r.merge(o, origin.Before, c.After, now); ok {
				lead(c.Path, nil)
				lead(origin.Path, merged)
				r.result.Merged = append(r.result.Merged, origin.Path)
			}
		default:
			if merged, ok := r.merge(o, c.Before, c.After, now); ok {
				lead(c.Path, merged)
				r.result.Merged = append(r.result.Merged, c.Path)
			}
		}
	}
}

// keepsMembers reports whether anything in a directory is to stay.
func keepsMembers(path string, dir *node, trails map[Name][]Change) bool {
	return slices.ContainsFunc(dir.members(), func(member *node) bool {
		trail := trails[Name(join(path, member.name))]
		return trail == nil || trail[len(trail)-1].Before != nil
	})
}

// undoneAlready returns the paths from which an earlier undo has taken the call's change. To merge twice could change them twice.
func (r *rewinder) undoneAlready() map[Name]bool {
	undone := map[Name]bool{}
	for _, earlier := range r.past.records {
		if earlier.Rewind != nil && earlier.Rewind.Alone && earlier.Rewind.To == r.to.Number && !earlier.Rewound {
			for _, c := range earlier.Changes {
				undone[c.Path] = true
			}
		}
	}
	return undone
}

// originsIn returns, for each file that some changes have moved, the deletion at its old path.
func originsIn(changes []Change) map[Name]Change {
	deleted := map[Hash][]Change{}
	for _, c := range OutsideGit(changes) {
		if c.Before.is(File) && c.After == nil && !c.Before.Unsaved {
			deleted[c.Before.Hash] = append(deleted[c.Before.Hash], c)
		}
	}
	origins, claims := map[Name]Change{}, map[Name]int{}
	for _, c := range OutsideGit(changes) {
		if c.Before != nil || !c.After.is(File) {
			continue
		}
		// A move keeps the time, which tells files of one content apart.
		candidates := filter(deleted[c.After.Hash], func(gone Change) bool { return gone.Before.Modified == c.After.Modified })
		if len(candidates) == 1 {
			origins[c.Path] = candidates[0]
			claims[candidates[0].Path]++
		}
	}
	maps.DeleteFunc(origins, func(_ Name, origin Change) bool { return claims[origin.Path] > 1 })
	return origins
}

// followMoves gives the trail of a file that the call edited the path that later calls have moved it to.
func (r *rewinder) followMoves() {
	for _, later := range slices.Backward(r.past.records) {
		if later.Number <= r.to.Number || later.Interim {
			continue
		}
		for path, origin := range originsIn(later.Changes) {
			trail := r.trails[origin.Path]
			isEdit := len(trail) == 1 && trail[0].Before.is(File) && trail[0].After.is(File) && !trail[0].Uncertain
			if isEdit && r.trails[path] == nil {
				r.trails[path] = []Change{newChange(string(path), trail[0].Before, trail[0].After)}
				delete(r.trails, origin.Path)
			}
		}
	}
}
