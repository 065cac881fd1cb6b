package policy

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// Reach is what a call may do, as far as its text shows. It decides nothing.
type Reach struct {
	// Programs are the names of the programs that it may start.
	Programs []string
	// UpdatesCheckout says that it may replace or remove tracked files that it
	// does not name, as "git pull" does, and so the guard's own among them.
	UpdatesCheckout bool
	// PushedHead is the branch that is checked out, if it pushes that without naming it.
	PushedHead string
	// Plants are the resolved paths that it names for writing, and that a tool runs later outside any guard.
	Plants []string
	// PrivateFiles are the resolved paths of the private files that it names.
	PrivateFiles []string
	// StartupFiles are the project's files of that kind that it has no business to change.
	StartupFiles []string

	// The next are filled in only if the policy has checkpoints.

	// Writes are the resolved paths that it may change, each with all beneath it.
	Writes []string
	// Opaque says that it may change others too, anywhere in Roots or TemporaryDirs.
	Opaque               bool
	Roots, TemporaryDirs []string
	// ChangesRepository says that it has git write, Discards that a rule says it
	// throws work away, and Background that it starts a job with "&".
	ChangesRepository, Discards, Background bool

	// RunsUnknownCode says that it starts a script, or a program other than git that does not name what it writes.
	RunsUnknownCode bool

	// NewFolders must be made before a sandbox runs the call.
	NewFolders []NewFolder
}

// MayWrite reports whether the call needs a checkpoint.
func (r Reach) MayWrite() bool { return r.Opaque || len(r.Writes) > 0 }

// A write is a resolved path that one part of the command may change.
type write struct {
	effects.Access
	path string
	// isFresh says that all it can destroy is the command's own: d=$(mktemp -d); rm -r "$d"
	isFresh bool
}

func (c *checker) noteRun(name string, r effects.Run) {
	reach := &c.verdict.Reach
	if !slices.Contains(latest(reach.Programs), name) {
		reach.Programs = append(reach.Programs, name)
	}
	reach.UpdatesCheckout = reach.UpdatesCheckout || programs.UpdatesCheckout(name, r.Call)
}

func (c *checker) noteWrite(a effects.Access, file string) {
	c.noteNewFolder(a, file)
	if a.Op == effects.Write && c.runsLater(file) {
		c.plantsCode = true
		if gitlayout.EnclosingGitDir(file) == "" && !programs.TraitsOf(a.Program).Has(programs.Git) {
			c.verdict.Reach.Plants = append(c.verdict.Reach.Plants, file)
		}
	}
	if a.Op != effects.Write || !c.config.Bool(config.CheckpointsEnabled) {
		return
	}
	isFresh := c.tree.IsFresh(file) && (c.isTemporary(file) || !c.tree.Receives(file))
	for _, known := range c.coverOf(file) {
		c.writes = append(c.writes, write{Access: a, path: known, isFresh: isFresh})
	}
}

// coverOf returns paths that hold all that a partly known one may be. That is its known folder,
// unless that is the temporary directory, which is everyone's: there it is what the name may match.
func (c *checker) coverOf(file string) []string {
	if partial.Known(file) {
		return []string{file}
	}
	dir := path.Dir(file[:partial.Index(file)] + "name")
	if !slices.Contains(c.temporaryDirs(), dir) || !partial.Tame(file) || !c.isTemporary(file) {
		return []string{dir}
	}
	name, _, _ := strings.Cut(file[len(dir)+1:], "/")
	paths := []string{dir + "/" + partial.Show(name)} // stands for a new one
	if c.tree.IsFresh(file) {
		return paths
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return []string{dir}
	}
	for _, entry := range entries {
		if partial.MayBe(name, entry.Name()) {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
	return paths
}

// finishReach says what a checkpoint must save.
func (c *checker) finishReach() {
	reach := &c.verdict.Reach
	reach.StartupFiles = c.unnamedStartupFiles()
	if !c.config.Bool(config.CheckpointsEnabled) {
		return
	}
	for _, w := range c.writes {
		if !pathcheck.Within(w.path, "/dev") {
			reach.Writes = append(reach.Writes, w.path)
		}
		reach.ChangesRepository = reach.ChangesRepository || programs.TraitsOf(w.Program).Has(programs.Git)
	}
	slices.Sort(reach.Writes)
	reach.Writes = slices.Compact(reach.Writes)
	reach.Opaque, reach.Discards = c.hasUnseenEffects(), len(c.waivable) > 0
	reach.RunsUnknownCode = c.runsUnknownCode()
	reach.Roots, reach.TemporaryDirs = c.lastingRoots(), c.temporaryDirs()
}

func (c *checker) runsUnknownCode() bool {
	return slices.ContainsFunc(c.runs, func(r effects.Run) bool {
		return c.isOpaque(r) && !programs.TraitsOf(r.Name.Text).Has(programs.Git)
	})
}

// isOpaque is true of ./ls too, and of an ls that PATH finds where commands can write: those may be anything.
func (c *checker) isOpaque(r effects.Run) bool {
	if r.Script || !programs.NamesItsWrites(r.Name.Text, r.Call) {
		return true
	}
	return r.SearchPath != "" && slices.ContainsFunc(c.locate(r, false), func(file string) bool {
		access, _ := c.roots.Permit(file)
		return access == pathcheck.Writable || !partial.Known(file)
	})
}

// hidesWrites is true of a script, and of a write by git, which changes its repository too.
func hidesWrites(a effects.Access) bool {
	isRun := a.Op == effects.Execute || a.Op == effects.Interpret
	return isRun || a.Op == effects.Write && programs.TraitsOf(a.Program).Has(programs.Git)
}
