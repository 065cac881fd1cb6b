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
	leftNothing := func(undo *Record) bool {
		isOfAll := len(undo.Rewind.Paths) == 0 && len(undo.Rewind.Visits) == 0
		return isOfAll && len(undo.Changes) > 0 && undo.Rewind.Left == 0 && !undo.isUnfinishedRewind()
	}
	if slices.ContainsFunc(r.earlierUndos(), leftNothing) {
		return nil
	}
	steps := r.plan(o, current)
	hasFiles := slices.ContainsFunc(OutsideGit(r.calls[0].Changes), func(c Change) bool { return r.only.covers(string(c.Path)) })
	var notes []string
	for gitDir, g := range r.overtakenCommits(o) {
		if !hasFiles {
			if !slices.ContainsFunc(r.result.Left, Gap.IsConflict) {
				r.leave(gitDir+"/HEAD", ChangedSince)
			}
			r.result.Notes = append(r.result.Notes, g.revertHints()...)
			continue
		}
		// The files go back as with "git revert --no-commit".
		delete(r.refs, gitDir)
		maps.DeleteFunc(r.trails, func(path Name, _ []Change) bool { return gitlayout.EnclosingGitDir(string(path)) == string(gitDir) })
		notes = append(notes, "the repository has moved on, so only the files go back, and this stays: "+strings.Join(g.words(), "; "))
	}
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

// overtakenCommits returns the repositories in which the call only committed or staged, and
// later work builds on that or has left the branch.
func (r *rewinder) overtakenCommits(o *objects) map[Name]gitChanges {
	overtaken := map[Name]gitChanges{}
	for gitDir, changes := range byGitDir(r.calls[0].Changes) {
		inside := scopeOf([]Name{gitDir})
		isOvertaken := func(left Gap) bool { return left.Why == ChangedSince && inside.covers(string(left.Path)) }
		g := o.newGitChanges(gitDir, changes, r.calls[0].Repositories)
		hasMovedOn := slices.ContainsFunc(r.result.Left, isOvertaken) || g.hasLeftBranch(gitDir, r.calls[0].Worktree)
		if hasMovedOn && g.onlyCommits() {
			overtaken[gitDir] = g
		}
	}
	return overtaken
}

// hasLeftBranch reports whether branches have moved, none of which the worktree has checked out now.
func (g gitChanges) hasLeftBranch(gitDir, worktree Name) bool {
	repository, _ := gitlayout.At(string(worktree))
	isBranch := func(ref refChange) bool { return strings.HasPrefix(string(ref.Ref), "refs/heads/") }
	isCheckedOut := func(ref refChange) bool { return string(ref.Ref) == "refs/heads/"+repository.Branch() }
	return nameOf(repository.CommonDir) == gitDir && slices.ContainsFunc(g.refs, isBranch) && !slices.ContainsFunc(g.refs, isCheckedOut)
}

// revertHints returns a command that reverses each new commit, newest first.
func (g gitChanges) revertHints() (hints []string) {
	for _, ref := range g.refs {
		gained, _ := g.logEntries("logs/" + string(ref.Ref))
		for _, entry := range slices.Backward(gained) {
			if strings.HasPrefix(entry.message, "commit") && gitlayout.IsHash(string(entry.id)) {
				hints = append(hints, "to reverse its commit with a new one: git revert "+shortID(entry.id))
			}
		}
	}
	return hints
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
	undone := map[Name]bool{} // to merge twice could change a file twice
	for _, earlier := range r.earlierUndos() {
		for _, c := range earlier.Changes {
			undone[c.Path] = true
		}
	}
	origins := movesIn(inOrder(changes))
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
			lead(c.Path, nil)
			if keepsMembers(string(c.Path), found, trails) {
				delete(trails, c.Path)
				r.noteKept(c)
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

func (r *rewinder) noteKept(folder Change) {
	if !isInGit(folder) {
		r.result.Kept = append(r.result.Kept, folder.Path)
	}
}

// keepsMembers reports whether anything in a directory is to stay.
func keepsMembers(path string, dir *node, trails map[Name][]Change) bool {
	return slices.ContainsFunc(dir.members(), func(member *node) bool {
		trail := trails[Name(join(path, member.name))]
		return trail == nil || trail[len(trail)-1].Before != nil
	})
}

// earlierUndos returns those of the same call that have not been taken back themselves.
func (r *rewinder) earlierUndos() []*Record {
	return filter(r.past.records, func(earlier *Record) bool {
		return earlier.Rewind != nil && earlier.Rewind.Alone && earlier.Rewind.To == r.to.Number && !earlier.Rewound
	})
}
