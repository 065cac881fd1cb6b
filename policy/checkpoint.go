package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Checkpoint saves what a call may write, before it runs.
type Checkpoint interface {
	// Missing returns what could not be brought back, if a call with that reach destroyed a path with all beneath it.
	Missing(reach Reach, path string) []snapshot.Gap
	// IsAccepted reports whether the person has said yes to a [NotAllSaved] finding with that subject.
	IsAccepted(subject string) bool
}

// A waivable is a match of a rule with unless = "checkpoint". It waits until the call's whole reach is known.
type waivable struct {
	finding Finding
	run     effects.Run
}

func (c *checker) mayBeWaived(r rule) bool {
	return r.Rule.Unless == config.UnlessCheckpoint && c.config.Bool(config.CheckpointsEnabled)
}

// settleWaivable reports each such match, unless a checkpoint holds all that it could destroy.
func (c *checker) settleWaivable() {
	for _, w := range c.waivable {
		if !c.mayGoAhead() {
			return
		}
		if gap := c.checkpointGap(c.atStake(w.run)); gap != nil {
			w.finding.Hint += " No checkpoint could take it back: " + gap.Error() + "."
			c.report(w.run.Segment, w.finding)
		}
	}
}

func (c *checker) checkpointGap(paths []string) error {
	cannotBeRebuilt := func(path string) bool { return !snapshot.CanBeRebuilt(c.config.ProjectRoot, path, c.config.Getenv) }
	switch {
	case len(paths) == 0:
		return nil
	case c.config.ProjectRoot == "":
		return errors.New("the home directory is no project")
	case c.request.Checkpoint == nil && !slices.ContainsFunc(paths, cannotBeRebuilt):
		return nil
	case c.request.Checkpoint == nil:
		return errors.New("a check without --confine takes none, though a run or a hook would")
	}
	for _, path := range paths {
		for _, gap := range c.request.Checkpoint.Missing(c.verdict.Reach, path) {
			if gap.Why != snapshot.Ignored && gap.Why != snapshot.Linked { // what overwrites a file is asked about by itself
				return fmt.Errorf("%s is not saved (%s)", gap.Path, gap.Why)
			}
		}
	}
	return nil
}

func (c *checker) isWaivable(f Finding) bool {
	return slices.ContainsFunc(c.waivable, func(w waivable) bool { return w.finding.Message == f.Message })
}

// atStake returns the paths that a run could destroy, other than scratch files.
func (c *checker) atStake(r effects.Run) (paths []string) {
	for _, w := range c.writes {
		if w.Segment == r.Segment && !w.isFresh && !c.holdsNothing(w.path) {
			paths = append(paths, w.path)
		}
	}
	isInRun := func(p effects.Problem) bool { return r.Segment.Start <= p.End && p.Start <= r.Segment.End }
	hasUnknownWord := slices.ContainsFunc(c.problems, isInRun) || slices.ContainsFunc(r.Args, isUnknownTarget(paths))
	if hasUnknownWord {
		paths = append(paths, c.lastingRoots()...)
	}
	name := path.Base(r.Name.Text)
	if programs.NamesItsWrites(name, r.Call) {
		return paths
	}
	if c.tree.IsFresh(r.Dir) && c.isTemporary(r.Dir) && r.Call.Traits.Has(programs.Git) && len(paths) == 0 {
		return nil
	}
	if paths == nil {
		paths = []string{r.Dir}
	}
	paths = append(paths, c.worktreesNamedBy(r)...)
	return withRepositories(paths, !programs.DiscardsOnlyFromWorkTree(name, r.Call))
}

// lastingRoots returns all that a script or an unknown word could change, but for the temporary directory.
func (c *checker) lastingRoots() []string {
	roots := slices.DeleteFunc(slices.Clone(c.roots.Writable), func(root string) bool {
		return c.holdsNothing(root) || slices.Contains(c.temporaryDirs(), root)
	})
	for _, root := range roots {
		if repository, _ := gitlayout.At(root); repository.CommonDir != "" && !pathcheck.Within(repository.CommonDir, root) {
			roots = append(roots, repository.CommonDir)
		}
	}
	if c.config.ProjectRoot != "" {
		roots = append(roots, c.config.ProjectRoot)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// worktreesNamedBy is for "git worktree remove -f wt", which takes the end of a path for the whole.
func (c *checker) worktreesNamedBy(r effects.Run) []string {
	return slices.DeleteFunc(c.config.Repository.Worktrees(), func(top string) bool {
		names := func(p programs.Positional) bool { return strings.HasSuffix(top, "/"+path.Clean(p.Text)) }
		return !slices.ContainsFunc(r.Call.Positionals, names)
	})
}

// isUnknownTarget is for "xargs rm -r", whose operands the walk may not turn into paths.
func isUnknownTarget(known []string) func(partial.Word) bool {
	return func(word partial.Word) bool { return known == nil && partial.HasAny(word.Text) }
}

// withRepositories adds the work tree of each path and, if asked, where its history is kept.
func withRepositories(paths []string, withHistory bool) []string {
	all := slices.Clone(paths)
	for _, file := range paths {
		repository, ok := gitlayout.Find(file)
		if ok {
			all = append(all, repository.Top)
		}
		if ok && withHistory {
			all = append(all, repository.CommonDir)
		}
	}
	return all
}

// holdsNothing is true of a device, of what does not exist, and of the call's own runtime files.
func (c *checker) holdsNothing(file string) bool {
	if entry, err := pathcheck.Lstat(file); err == nil && entry.Kind == pathcheck.Missing && len(c.tree.Origins(file)) <= 1 {
		return true
	}
	return pathcheck.Within(file, "/dev") || c.isInRuntimeDir(file)
}

// isTemporary is true of what lies in the temporary directory, and outside the project.
func (c *checker) isTemporary(file string) bool {
	isInside := slices.ContainsFunc(c.temporaryDirs(), func(dir string) bool { return isBeneath(file, dir) })
	touchesProject := pathcheck.Within(file, c.config.ProjectRoot) || pathcheck.Within(c.config.ProjectRoot, file)
	return isInside && !touchesProject
}

func (c *checker) temporaryDirs() []string {
	var r config.Resolver
	return []string{r.Resolve("/tmp"), r.Resolve(cmp.Or(c.config.Getenv("TMPDIR"), "/tmp"))}
}
