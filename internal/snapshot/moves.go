package snapshot

import (
	"maps"
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A move is known by what it keeps: a file's content, and its time to the nanosecond.

// movesIn returns, for each file that some changes have moved, the deletion at its old path.
func movesIn(changes []Change) map[Name]Change {
	type identity struct {
		hash     Hash
		modified int64
	}
	deleted, created := map[identity][]Change{}, map[identity][]Change{}
	for _, c := range OutsideGit(changes) {
		if c.Before.is(File) && c.After == nil && !c.Before.Unsaved {
			file := identity{c.Before.Hash, c.Before.Modified}
			deleted[file] = append(deleted[file], c)
		} else if c.After.is(File) && c.Before == nil {
			file := identity{c.After.Hash, c.After.Modified}
			created[file] = append(created[file], c)
		}
	}
	origins := map[Name]Change{}
	for file, from := range deleted {
		if to := created[file]; len(from) == 1 && len(to) == 1 {
			origins[to[0].Path] = from[0]
		}
	}
	return origins
}

// followMoves gives the trail of each file that the call edited the path that the file has now.
func (r *rewinder) followMoves() {
	// edited has those files as they were last seen.
	edited := map[Name]*FileState{}
	for path, trail := range r.trails {
		if c := trail[0]; len(trail) == 1 && c.Before.is(File) && c.After.is(File) && !c.Uncertain && !isInGit(c) {
			edited[path] = c.After
		}
	}
	follow := func(from, to Name) {
		if edited[from] != nil && r.trails[to] == nil {
			c := r.trails[from][0]
			r.trails[to], edited[to] = []Change{newChange(string(to), c.Before, c.After)}, edited[from]
			delete(r.trails, from)
			delete(edited, from)
		}
	}
	for _, later := range slices.Backward(withoutInterim(r.past.records)) {
		if later.Number <= r.to.Number {
			continue
		}
		for path, origin := range movesIn(later.Changes) {
			follow(origin.Path, path)
		}
		for _, c := range later.Changes {
			if edited[c.Path] != nil && c.After.is(File) {
				edited[c.Path] = c.After
			}
		}
	}
	maps.DeleteFunc(edited, func(path Name, _ *FileState) bool { return !isGone(path) })
	for from, found := range r.search(edited) {
		if len(found) == 1 {
			follow(from, found[0])
		}
	}
}

// search returns where in the worktree some missing files are, of the places that git does not ignore.
func (r *rewinder) search(missing map[Name]*FileState) map[Name][]Name {
	if len(missing) == 0 {
		return nil
	}
	byTime, found := map[int64][]Name{}, map[Name][]Name{}
	for path, file := range missing {
		byTime[file.Modified] = append(byTime[file.Modified], path)
	}
	repository, _ := gitlayout.At(r.root)
	repository.Top = r.root // also outside git
	for _, candidate := range repository.Excludes(r.getenv).Unignored(r.root) {
		info, err := os.Lstat(candidate)
		if err != nil {
			continue
		}
		for _, path := range byTime[info.ModTime().UnixNano()] {
			text, err := r.store.objects().textOf(missing[path])
			if err == nil && info.Size() == missing[path].Size && text == files.ReadStart(candidate, maxMergeBytes) {
				found[path] = append(found[path], nameOf(candidate))
			}
		}
	}
	return found
}
