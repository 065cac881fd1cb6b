package snapshot

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// refTrails returns, by git directory and name, the trails of the references that go back by value,
// so that it does not matter which of them git has packed. A value stands as a link's target.
func (r *rewinder) refTrails() map[Name]map[string][]Change {
	repositories := map[Name]map[string][]Change{}
	for _, call := range r.calls {
		for _, note := range call.Repositories {
			if repositories[note.GitDir] == nil {
				repositories[note.GitDir] = map[string][]Change{}
			}
			for _, ref := range note.Refs {
				trails, name := repositories[note.GitDir], string(ref.Ref)
				trails[name] = append(trails[name], Change{Before: refState(ref.Before), After: refState(ref.After)})
			}
		}
	}
	maps.DeleteFunc(repositories, func(gitDir Name, _ map[string][]Change) bool {
		lacksNote := func(call *Record) bool {
			isNote := func(note repositoryNote) bool { return note.GitDir == gitDir }
			return call.touches(scopeOf(refFiles(gitDir))) && !slices.ContainsFunc(call.Repositories, isNote)
		}
		cameOrWent := r.trails[gitDir+"/refs"] != nil || isGone(gitDir+"/refs")
		return cameOrWent || slices.ContainsFunc(r.calls, lacksNote)
	})
	return repositories
}

func refFiles(gitDir Name) []Name {
	return []Name{gitDir + "/refs", gitDir + "/" + gitlayout.PackedRefs}
}

func refState(value Name) *FileState {
	if value == "" {
		return nil
	}
	return &FileState{Kind: Link, Target: value}
}

// aimAtRefs replaces the trails of a repository's loose and packed references with the steps that give them their old values.
func (r *rewinder) aimAtRefs(o *objects, gitDir Name, trails map[Name][]Change, wanted map[Name]Change, current *node) {
	packedPath, model := gitDir+"/"+gitlayout.PackedRefs, current.find(string(gitDir)).entry()
	packedText, unread := o.textOf(current.find(string(packedPath)).entry())
	packed, unpack := gitlayout.ParsePackedRefs(packedText), map[string]bool{}
	write := func(path Name, text string) {
		file, err := o.saveText(text, model)
		if wanted[path] = newChange(string(path), file, current.find(string(path)).entry()); err != nil {
			r.leave(path, reasonFor(err))
			wanted[path] = refusal(path)
		}
	}
	for name, trail := range r.refs[gitDir] {
		path := gitDir + "/" + Name(name)
		isHeldBack := trails[path] == nil && (r.trails[path] != nil || trails[packedPath] == nil)
		if isHeldBack {
			continue
		}
		file := current.find(string(path)).entry()
		loose, err := o.textOf(file)
		now, first := refState(Name(cmp.Or(strings.TrimSpace(loose), packed[name]))), trail[len(trail)-1].Before
		_, followed := followBack(now, trail, alike)
		switch {
		case err != nil || unread != nil:
			r.leave(path, NotSaved)
			wanted[path] = refusal(path)
		case alike(now, first):
		case followed < len(trail) && !r.overwrites(path):
			wanted[path] = refusal(path)
		case first != nil:
			write(path, string(first.Target)+"\n")
		default:
			if packed[name] != "" {
				unpack[name] = true
			}
			if file.is(File) {
				wanted[path] = newChange(string(path), nil, file)
			}
		}
	}
	if len(unpack) > 0 {
		write(packedPath, gitlayout.WithoutPackedRefs(packedText, unpack))
	}
	files := scopeOf(refFiles(gitDir))
	maps.DeleteFunc(trails, func(path Name, _ []Change) bool { return files.covers(string(path)) })
}

// saveText stores the content for a new file in a directory.
func (o *objects) saveText(text string, dir *FileState) (*FileState, error) {
	file := &FileState{Kind: File, Mode: dir.Mode & 0o666, UID: dir.UID, GID: dir.GID, Size: int64(len(text)), Hash: sha256.Sum256([]byte(text))}
	file.Modified = time.Now().UnixNano()
	return file, o.add(file.Hash, func(object *os.File) (Hash, error) {
		_, err := object.WriteString(text)
		return file.Hash, err
	})
}

// gitCaches are what "git gc" writes only to save time.
var gitCaches = []string{"/info/refs", "/objects/info/packs", "/objects/info/commit-graph", "/objects/pack/multi-pack-index"}

// isTidiedSince reports whether git has since rewritten a cache, or expired entries of a log.
// Such a file stays as it is, and holds nothing else back.
func (o *objects) isTidiedSince(newest Change, now *FileState) bool {
	inside, inRepository := strings.CutPrefix(string(newest.Path), gitlayout.EnclosingGitDir(string(newest.Path)))
	if !inRepository || inside == string(newest.Path) || alike(now, newest.After) {
		return false
	}
	if slices.ContainsFunc(gitCaches, func(cache string) bool { return strings.Contains(inside, cache) }) {
		return true
	}
	if !strings.Contains(inside, "/logs/") || strings.HasSuffix(inside, "/refs/stash") || !now.is(File) {
		return false
	}
	left, err := o.textOf(now)
	all, _ := o.textOf(newest.After) // without it, any entry counts as new
	for line := range strings.Lines(left) {
		// To drop an entry may rewrite the first word of the next.
		if _, entry, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.Contains(all, entry) {
			return false
		}
	}
	return err == nil
}
