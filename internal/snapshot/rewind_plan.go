package snapshot

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// findTrails finds the changes to take back. To name a part of a database is to name all of it.
func (r *rewinder) findTrails() {
	r.trails = trailsOf(r.calls, r.only)
	r.databases = r.databasesIn(r.trails)
	members := slices.Concat(r.databases...)
	if r.inDatabases = scopeOf(members); r.only != nil {
		r.only = scopeOf(slices.Concat(r.note.Paths, members))
		r.trails = trailsOf(r.calls, r.only)
	}
	if r.to.Interim { // its versions are what is asked for, whatever came before them
		maps.Copy(r.trails, trailsOf([]*Record{r.to}, r.only))
	}
	if r.note.Alone {
		r.followMoves()
	}
	r.refs = r.refTrails()
}

// trailsOf returns each path's changes, newest first. Of the directories above
// those in scope, it takes the ones that went, since they must come back too.
func trailsOf(calls []*Record, only scope) map[Name][]Change {
	trails, above := map[Name][]Change{}, map[Name][]Change{}
	for _, call := range calls {
		for _, c := range call.Changes {
			if whole, onTheWay := only.locate(string(c.Path)); whole {
				trails[c.Path] = append(trails[c.Path], c)
			} else if onTheWay {
				above[c.Path] = append(above[c.Path], c)
			}
		}
	}
	if len(trails) == 0 {
		return trails
	}
	for path, trail := range above {
		if trail[len(trail)-1].Before.is(Dir) && !trail[0].After.is(Dir) {
			trails[path] = trail
		}
	}
	return trails
}

// pathsToScan returns the changed paths, what belongs with them, and each HEAD that may tell a repository.
func (r *rewinder) pathsToScan() []Name {
	paths := map[Name]bool{}
	for _, path := range slices.Concat(r.databases...) {
		paths[path] = true
	}
	for gitDir, refs := range r.refs {
		paths[gitDir+"/"+gitlayout.PackedRefs] = true
		for name := range refs {
			paths[gitDir+"/"+Name(name)] = true
		}
	}
	for path := range r.trails {
		paths[path] = true
		for dir := parentOf(string(path)); gitlayout.EnclosingGitDir(dir) != ""; dir = parentOf(dir) {
			paths[Name(dir+"/HEAD")] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// plan returns the steps, each from its After to its Before, and names what stays.
func (r *rewinder) plan(o *objects, current *node) []Change {
	trails := maps.Clone(r.trails)
	r.holdBackUncertain(o, trails, current)
	if r.note.Alone {
		r.rebase(o, trails, current)
	}
	wanted := map[Name]Change{}
	for gitDir := range r.refs {
		r.aimAtRefs(o, gitDir, trails, wanted, current)
	}
	for path, trail := range trails {
		if change, ok := r.aim(o, trail, current); ok {
			wanted[path] = change
		}
	}
	r.addMissingParents(wanted, current)
	r.leaveWritten(wanted)
	steps, refused := planUndo(o, inOrder(wanted), current)
	if len(r.databases) > 0 {
		for _, db := range r.databases {
			r.keepWhole(db, wanted, refused, current)
		}
		steps, refused = planUndo(o, inOrder(wanted), current)
	}
	for _, path := range refused {
		if !slices.ContainsFunc(r.result.Left, func(left Gap) bool { return left.Path == path }) {
			r.leave(path, r.whyRefused(path))
		}
	}
	return steps
}

// whyRefused returns the reason for a path that is in the way, or that holds one that is left.
func (r *rewinder) whyRefused(path Name) Reason {
	for _, left := range r.result.Left {
		if strings.HasPrefix(string(left.Path), string(path)+"/") {
			return left.Why
		}
	}
	return ChangedSince
}

func (r *rewinder) leave(path Name, why Reason) {
	r.result.Left = append(r.result.Left, Gap{path, why})
}

// aim returns the one change that stands for a path's trail, if there is anything to take back.
func (r *rewinder) aim(o *objects, trail []Change, current *node) (Change, bool) {
	path := trail[0].Path
	first, newest := trail[len(trail)-1].Before, trail[0].After
	now := current.find(string(path)).entry()
	matches := alike
	if isIndex(string(path), current) { // any git command may have refreshed it between two calls
		matches = func(a, b *FileState) bool { return alike(a, b) || a != nil && b != nil && o.sameIndex(a, b) }
	}
	inRepository := gitlayout.EnclosingGitDir(string(path)) != ""
	target, followed := followBack(now, trail, matches)
	switch {
	case followed == len(trail):
	case !r.overwrites(path) && o.isTidiedSince(trail[0], now):
		return Change{}, false
	case r.overwrites(path):
		target = first
	case alike(now, first), alike(first, newest): // it is back already, or the calls cancel out
		return Change{}, false
	case followed == 0:
		return newChange(string(path), first, newest), true
	case inRepository:
		return refusal(path), true
	default: // it goes back as far as the user's edit
		r.leave(path, ChangedSince)
	}
	if alike(now, target) {
		return Change{}, false
	}
	if now != nil && now.Unsaved || !canRestore(o, target) {
		r.leave(path, NotSaved)
		return refusal(path), true
	}
	return newChange(string(path), target, now), true
}

// overwrites reports whether later changes to a path give way. An undo never drops a later commit.
func (r *rewinder) overwrites(path Name) bool {
	return r.request.Force && (!r.note.Alone || gitlayout.EnclosingGitDir(string(path)) == "")
}

// refusal returns a step that expects what is not there. It is refused, and with it the rest of a repository.
func refusal(path Name) Change {
	return newChange(string(path), &FileState{Unsaved: true}, &FileState{Unsaved: true})
}

// followBack takes back changes for as long as one of them left what is there.
// Calls that overlapped may be on record in another order than they wrote, and
// two of them may end in the same state.
func followBack(state *FileState, trail []Change, matches func(a, b *FileState) bool) (reached *FileState, followed int) {
	left, passed := slices.Clone(trail), []*FileState{state}
	wasPassed := func(entry *FileState) bool {
		return slices.ContainsFunc(passed, func(seen *FileState) bool { return matches(seen, entry) })
	}
	for ; ; followed++ {
		i := slices.IndexFunc(left, func(c Change) bool { return matches(state, c.After) })
		leadsHere := i >= 0
		if !leadsHere {
			i = slices.IndexFunc(left, func(c Change) bool { return wasPassed(c.After) })
		}
		if i < 0 {
			return state, followed
		}
		// A change that only repeats part of the way must not lead forward again.
		if before := left[i].Before; leadsHere || !wasPassed(before) {
			state, passed = before, append(passed, before)
		}
		left = slices.Delete(left, i, i+1)
	}
}

func canRestore(o *objects, entry *FileState) bool {
	if entry == nil {
		return true
	}
	return !entry.Unsaved && (entry.Kind != File || o.holds(entry.Hash, entry.Size))
}

// addMissingParents makes the directories that are gone, where something is to come back. Those that
// the user has deleted inside the project take force, or an undo. Git removes its own as soon as they are empty.
func (r *rewinder) addMissingParents(wanted map[Name]Change, current *node) {
	for _, c := range inOrder(wanted) {
		if c.Before == nil || c.Before.Unsaved {
			continue
		}
		made := &FileState{Kind: Dir, Mode: 0o700, UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
		gitDir := gitlayout.EnclosingGitDir(parentOf(string(c.Path)))
		if repository := current.find(gitDir).entry(); repository.is(Dir) {
			made = repository
		} else if top := current.find(string(nameOf(r.root))).entry(); r.note.Alone && top.is(Dir) {
			made.Mode = top.Mode
		} else if !r.request.Force && !r.isWorktree(c.Path) {
			continue
		}
		for dir := parentOf(string(c.Path)); dir != "."; dir = parentOf(dir) {
			now := current.find(dir).entry()
			if step, planned := wanted[Name(dir)]; planned && step.Before == nil && now.is(File) || !planned && now == nil {
				wanted[Name(dir)] = newChange(dir, made, now)
			}
		}
	}
}

// isWorktree reports whether a path is, or was, the top of the project or of another worktree.
func (r *rewinder) isWorktree(path Name) bool {
	return path == nameOf(r.root) || r.trails[path+"/"+gitlayout.Name] != nil
}
