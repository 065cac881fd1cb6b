package policy

import (
	"path"
	"slices"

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
	// Writes are the resolved paths that it may change, each with all beneath it,
	// and Opaque says that it may change others too. Both are filled in only if
	// the policy has checkpoints.
	Writes []string
	Opaque bool
	// NewFolders must be made before a sandbox runs the call.
	NewFolders []NewFolder
}

// A write is a resolved path that one part of the command may change.
type write struct {
	path    string
	segment partial.Span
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
	if a.Op == effects.Write && c.request.WantsContained && c.runsLater(file) {
		c.plantsCode = true
	}
	if a.Op != effects.Write || !c.config.Bool(config.CheckpointsEnabled) {
		return
	}
	isFresh := c.tree.IsFresh(file) && (c.isTemporary(file) || !c.tree.Receives(file))
	if !partial.Known(file) {
		file = path.Dir(file[:partial.Index(file)] + "name")
	}
	c.writes = append(c.writes, write{file, a.Segment, isFresh})
}

// finishReach says what a checkpoint must save.
func (c *checker) finishReach() {
	if !c.config.Bool(config.CheckpointsEnabled) {
		return
	}
	reach := &c.verdict.Reach
	for _, w := range c.writes {
		if !pathcheck.Within(w.path, "/dev") {
			reach.Writes = append(reach.Writes, w.path)
		}
	}
	slices.Sort(reach.Writes)
	reach.Writes = slices.Compact(reach.Writes)
	reach.Opaque = c.hasUnseenEffects()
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
