package snapshot

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// An Undo is what came of taking a run back. Its paths are relative to the run's root.
type Undo struct {
	Rewind
	Of *Run `json:"-"`
	// Run records the undo, which can itself be undone. It is nil if nothing was changed.
	Run *Run `json:"-"`
	// Diff shows the changes.
	Diff Diff `json:"-"`
}

// Undo rewinds the record of one run; see [Store.Run] for the id. It merges nothing,
// and takes back what it can. Of the request, only DryRun and Force count.
func (s *Store) Undo(root string, id int, request RewindRequest) (u Undo, err error) {
	u.Rewind = Rewind{Changes: []Change{}, Left: []Gap{}}
	g, _, err := s.enter(root, false)
	if err != nil {
		return u, err
	}
	defer g.held.release()
	if u.Of, err = s.Run(root, id); err != nil || u.Of.Kept == 0 {
		return u, err
	}
	c, number, err := s.historyOf(u.Of)
	if err != nil {
		return u, err
	}
	run := newRun(u.Of.Root, viaUndo, []string{"shellguard", "undo", "--run", strconv.Itoa(u.Of.ID)})
	run.Rules, run.Status = u.Of.Rules, 0
	u.Rewind, err = c.rewind(RewindRequest{To: number, DryRun: request.DryRun, Force: request.Force, wholeRun: true})
	u.renamePaths(run.relative)
	u.Diff = c.Diff(u.Git, u.Changes)
	if u.Diff.root = string(run.Root); u.Number == 0 {
		return u, err
	}
	if err != nil || len(u.Left) > 0 {
		run.Status = 1
	}
	u.Run = run
	return u, errors.Join(err, c.addRunTo(u.Number, run))
}

// historyOf returns the history that has a finished run, and its number there.
func (s *Store) historyOf(r *Run) (*Checkpoints, int, error) {
	dir, number, found := recordAt(s.pathOf(r))
	if !found {
		if err := s.recordUnlisted(r); err != nil {
			return nil, 0, err
		}
		dir, number, _ = recordAt(s.pathOf(r))
	}
	record, err := loadRecord(dir, number)
	if err != nil {
		return nil, 0, err
	}
	main, err := os.ReadFile(dir + "/root")
	c := s.checkpointsAt(string(r.Root))
	for _, glob := range r.Rules.Ignore {
		c.ignore = append(c.ignore, c.inEachRoot(glob)...)
	}
	c.root, c.main, c.dir, c.own = string(record.Worktree), string(main), dir, s.ownPaths("/", nil)
	c.maxSize = math.MaxInt64 // a guard saves files of any size, and no policy is at hand to say what may be evicted
	return c, number, err
}

// addRunTo gives a rewind's record an id among the runs, by which it can be undone.
func (c *Checkpoints) addRunTo(number int, run *Run) error {
	record, err := loadRecord(c.dir, number)
	if err != nil {
		return err
	}
	changes := slices.Clone(record.Changes)
	for i := range changes {
		changes[i].Path = run.relative(changes[i].Path)
	}
	run.setChanges(changes)
	run.Ended, record.Run, record.Command = time.Now(), run, c.headingOf(run).Command
	if err := c.store.addRun(run); err != nil {
		return err
	}
	return c.recordRun(func() *Record { return record })
}

func (r *Run) relative(name Name) Name {
	path, _ := filepath.Rel(string(r.Root), absolute(name)) // both are absolute
	return Name(path)
}

// wholeRun returns all that a record's run kept, though other records may have some of it, and the call's other certain changes.
func (r *Record) wholeRun() []Change {
	changes := map[Name]Change{}
	for _, change := range slices.Concat(r.Changes, r.Run.keptChanges()) {
		if !change.Uncertain {
			changes[change.Path] = change
		}
	}
	return inOrder(changes)
}
