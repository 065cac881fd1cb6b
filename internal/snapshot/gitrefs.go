package snapshot

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A repositoryNote has what a call did to a repository, in a form that outlasts "git gc".
type repositoryNote struct {
	GitDir Name        `json:"git_dir"`
	Refs   []refChange `json:"refs,omitempty"`
	// Pack has the objects that the call left nothing pointing to.
	Pack *FileState `json:"pack,omitempty"`
}

// A refChange has the values of a reference, whether loose or packed. One that does not exist is "".
type refChange struct {
	Ref    Name `json:"ref"`
	Before Name `json:"before,omitempty"`
	After  Name `json:"after,omitempty"`
}

// byRepository groups the changes that lie in git directories that have objects.
func byRepository(changes []Change) map[Name][]Change {
	groups := map[Name][]Change{}
	for _, c := range changes {
		if gitDir := gitlayout.ObjectsOwner(absolute(c.Path)); gitDir != "" {
			groups[nameOf(gitDir)] = append(groups[nameOf(gitDir)], c)
		}
	}
	return groups
}

// relativeTo returns a path's part beneath a directory.
func relativeTo(dir, path Name) string { return strings.TrimPrefix(string(path), string(dir)+"/") }

// holdsRefs reports whether a path in a git directory is that of a reference, or of the packed ones.
func holdsRefs(name string) bool {
	return name == gitlayout.PackedRefs || strings.HasPrefix(name, "refs/")
}

// noteRepositories adds to a record what a rewind will need after git has packed
// the references and pruned the objects. after is the tree at the call's end.
func (c *Checkpoints) noteRepositories(o *objects, record *Record, after *node) {
	groups := byRepository(record.Changes)
	for _, gitDir := range slices.Sorted(maps.Keys(groups)) {
		note := repositoryNote{GitDir: gitDir}
		var unread, unkept error
		note.Refs, unread = o.refChanges(gitDir, groups[gitDir], after)
		if n := o.needsOf(gitDir, groups[gitDir]); !n.isEmpty() {
			unkept = c.withGitObjects(o, absolute(gitDir), func(g *gitObjects) error {
				needed, err := g.neededBy(n, true)
				if err == nil && len(needed) > 0 {
					note.Pack, err = g.savePack(needed, c.maxSize/2)
				}
				return err
			})
		}
		size, unflushed := o.flush()
		if err := errors.Join(unkept, unflushed, c.store.addToTally(size)); err != nil {
			c.store.notify("what the call dropped from %s can be rewound only until git prunes it: %v", c.shown(gitDir), err)
		}
		if unread == nil { // without a note, the references go back as files
			record.Repositories = append(record.Repositories, note)
		}
	}
}

// refChanges returns the references whose values some changes in a git directory alter.
func (o *objects) refChanges(gitDir Name, changes []Change, after *node) (changed []refChange, failures error) {
	byName := map[string]Change{}
	for _, c := range changes {
		if name := relativeTo(gitDir, c.Path); holdsRefs(name) {
			byName[name] = c
		}
	}
	if len(byName) == 0 {
		return nil, nil
	}
	read := func(entry *FileState) string {
		text, err := o.textOf(entry)
		failures = errors.Join(failures, err)
		return strings.TrimSpace(text)
	}
	versions := func(name string) (before, now string) {
		if c, isChanged := byName[name]; isChanged {
			return read(c.Before), read(c.After)
		}
		file := join(string(gitDir), name)
		if entry := after.find(file).entry(); entry != nil {
			now = read(entry)
		} else { // it may not be among the call's paths
			now = strings.TrimSpace(files.ReadStart(absolute(Name(file)), gitlayout.LargestIndex))
		}
		return now, now
	}
	oldText, newText := versions(gitlayout.PackedRefs)
	oldPacked, newPacked := gitlayout.ParsePackedRefs(oldText), gitlayout.ParsePackedRefs(newText)
	names := slices.Collect(maps.Keys(byName))
	for _, packed := range []map[string]string{oldPacked, newPacked} {
		for name := range packed {
			if oldPacked[name] != newPacked[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, now := versions(name)
		ref := refChange{Ref: Name(name), Before: Name(cmp.Or(before, oldPacked[name])), After: Name(cmp.Or(now, newPacked[name]))}
		if ref.Before != ref.After && name != gitlayout.PackedRefs && !strings.HasSuffix(name, ".lock") {
			changed = append(changed, ref)
		}
	}
	return changed, failures
}

// textOf returns a saved file's content, and "" for anything but a file.
func (o *objects) textOf(entry *FileState) (string, error) {
	switch {
	case !entry.is(File):
		return "", nil
	case entry.Unsaved || entry.Size > gitlayout.LargestIndex:
		return "", errNoCopy
	}
	text, err := o.read(entry)
	return string(text), err
}

// needs are what points to objects before some changes, and no longer after them.
type needs struct {
	tips                   []string
	indexes, sharedIndexes []Change
}

func (n needs) isEmpty() bool { return len(n.tips) == 0 && len(n.indexes) == 0 }

func (o *objects) needsOf(gitDir Name, changes []Change) (n needs) {
	var before, after []string
	for _, c := range changes {
		name := relativeTo(gitDir, c.Path)
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "worktrees" {
			name = parts[2]
		}
		switch {
		case holdsRefs(name), name == "HEAD", name == "MERGE_HEAD":
			before, after = append(before, o.hashesIn(c.Before, 1)...), append(after, o.hashesIn(c.After, 1)...)
		case strings.HasPrefix(name, "logs/"): // which expire, so what they gain keeps nothing
			before = slices.AppendSeq(before, maps.Keys(setWithout(o.hashesIn(c.Before, 2), o.hashesIn(c.After, 2))))
		case !c.Before.is(File):
		case name == "index":
			n.indexes = append(n.indexes, c)
		case strings.HasPrefix(path.Base(name), gitlayout.SharedIndexPrefix):
			n.sharedIndexes = append(n.sharedIndexes, c)
		}
	}
	n.tips = slices.Sorted(maps.Keys(setWithout(before, after)))
	return n
}

// hashesIn returns the objects that the first words of a saved file's lines name.
func (o *objects) hashesIn(entry *FileState, columns int) (hashes []string) {
	text, _ := o.textOf(entry) // what has no copy is never restored
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		for _, word := range words[:min(columns, len(words))] {
			if gitlayout.IsHash(word) && strings.Trim(word, "0") != "" {
				hashes = append(hashes, word)
			}
		}
	}
	return hashes
}
