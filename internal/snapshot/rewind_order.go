package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A stage is a part of a rewind. In their order, nothing in a repository points
// to what is not there, so git can use it wherever the rewind is killed.
type stage int

const (
	filesAndObjects stage = iota
	refsAndLogs
	indexesAndHeads
	// removalsAndLinks also has the two files that tie a linked worktree to its repository.
	removalsAndLinks
)

var errObjectsMissing = errors.New("objects that it needs are missing")

// inStages sorts out the steps. Each stage keeps their order.
func inStages(steps []Change) (stages [removalsAndLinks + 1][]Change) {
	// All in a git directory that goes, or in a directory that makes way for a file, shares its stage.
	goesWhole := map[string]stage{}
	for _, c := range steps {
		path := string(c.Path)
		gitDir, name := gitlayout.EnclosingGitDir(path), filepath.Base(path)
		at, isRemovedWhole := goesWhole[parentOf(path)]
		switch {
		case isRemovedWhole:
		case c.Before.is(File) && (gitDir == path || gitDir != "" && name == "gitdir"):
			at = removalsAndLinks
		case gitDir == path && c.Before == nil:
			at, isRemovedWhole = filesAndObjects, true
		case gitDir == "", c.Before.is(Dir):
			at = filesAndObjects
		case c.Before == nil:
			at = removalsAndLinks
		case strings.Contains(path[len(gitDir):], "/objects/") && !strings.Contains(path[len(gitDir):], "/refs/"):
			at = filesAndObjects
		case name == "HEAD" || name == "index":
			at = indexesAndHeads
		default:
			at = refsAndLogs
		}
		if isRemovedWhole || c.Before != nil && !c.Before.is(Dir) && c.After.is(Dir) {
			goesWhole[path] = at
		}
		stages[at] = append(stages[at], c)
	}
	return stages
}

// restoreInStages goes no further in a repository once a step in it has failed.
func (r *rewinder) restoreInStages(to *restorer, steps []Change, dirs []dirMode) {
	defer to.close()
	stages := inStages(steps)
	to.withDirsOpen(dirs, func() {
		to.apply(stages[filesAndObjects])
		for gitDir, changes := range byRepository(slices.Concat(stages[refsAndLogs], stages[indexesAndHeads])) {
			to.try(gitDir, r.provideObjects(to.objects, gitDir, changes))
			step("provided objects")
		}
		for _, steps := range stages[refsAndLogs:] {
			stopped := map[string]bool{}
			for path := range to.failed {
				stopped[gitlayout.EnclosingGitDir(string(path))] = true
			}
			to.apply(filter(steps, func(c Change) bool {
				gitDir := gitlayout.EnclosingGitDir(string(c.Path))
				if gitDir != "" && stopped[gitDir] {
					to.try(c.Path, errHeldBack)
				}
				return to.failed[c.Path] == nil
			}))
		}
	})
}

// errHeldBack is for a step that was not tried, since another in its repository failed.
var errHeldBack = errors.New("the rest of its repository could not be rewound")

// provideObjects makes sure that a repository has all that the steps will point to, from the calls' packs if need be.
func (r *rewinder) provideObjects(o *objects, gitDir Name, steps []Change) error {
	n := o.needsOf(gitDir, steps)
	isWholeCopy := slices.ContainsFunc(r.trails[gitDir+"/objects"], func(c Change) bool { return c.After == nil })
	if n.isEmpty() || isWholeCopy {
		return nil
	}
	return r.withGitObjects(o, absolute(gitDir), func(g *gitObjects) (failures error) {
		if _, err := g.neededBy(n, false); err == nil {
			return nil
		}
		for _, call := range r.calls {
			for _, note := range call.Repositories {
				if note.GitDir == gitDir && note.Pack != nil && o.holds(note.Pack.Hash, note.Pack.Size) {
					failures = errors.Join(failures, g.addPack(note.Pack))
				}
			}
		}
		_, err := g.neededBy(n, false)
		if err == nil {
			return nil
		}
		if failures != nil || errors.Is(err, context.DeadlineExceeded) {
			return cmp.Or(failures, err)
		}
		return fmt.Errorf("%w: %w", errObjectsMissing, err)
	})
}
