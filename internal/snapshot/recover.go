package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"

	"github.com/shellguard/shellguard/pathcheck"
)

// Recover finishes the runs that were cut short in, above or beneath root, and
// returns them. With abandon it gives modes back but reverts nothing more.
func (s *Store) Recover(root string, abandon bool) ([]*Run, error) {
	g, runs, err := s.enter(root, abandon)
	if err == nil {
		g.held.release()
	}
	return runs, err
}

// RecoverAfter finishes the runs of a process that has died, and returns them.
func (s *Store) RecoverAfter(pid int) ([]*Run, error) {
	journals, _ := s.journalsNear("/") // a process that could not reach the store has left none
	for _, j := range journals {
		if j.PID == pid {
			return s.Recover(j.root(), false)
		}
	}
	return nil, nil
}

// CutShort reports whether a run in, above or beneath root waits for [Store.Recover].
func (s *Store) CutShort(root string) bool {
	near, err := s.journalsNear(root)
	return err != nil || slices.ContainsFunc(near, func(j *journal) bool { return !s.isLocked(j.lockKey) })
}

// enter waits for the lock on root, and finishes what earlier guards left there.
func (s *Store) enter(root string, abandon bool) (*guard, []*Run, error) {
	if err := s.prepare(); err != nil {
		return nil, nil, err
	}
	s.clearDeadCopies()
	t, err := s.lockKeyFor(root)
	if err != nil {
		return nil, nil, err
	}
	held, runs, err := s.lockAndRecover(t, abandon)
	if err != nil {
		return nil, runs, err
	}
	g := s.newGuard(journal{lockKey: t})
	g.held = held
	return g, runs, nil
}

func (s *Store) lockAndRecover(t lockKey, abandon bool) (locks, []*Run, error) {
	var recovered []*Run
	for wanted := t; ; {
		held, err := s.lockRoot(wanted)
		if err != nil {
			return nil, recovered, err
		}
		near, err := s.journalsNear(wanted.root())
		above := slices.IndexFunc(near, func(j *journal) bool { return j.Depth == t.Depth && !pathcheck.Within(j.root(), wanted.root()) })
		if above >= 0 { // its rollback needs all of its root to itself
			held.release()
			wanted = near[above].lockKey
			continue
		}
		if err == nil {
			var runs []*Run
			runs, err = s.recoverWithin(wanted, abandon)
			recovered = append(recovered, runs...)
		}
		if err == nil && wanted == t {
			return held, recovered, nil
		}
		if held.release(); err != nil {
			return nil, recovered, err
		}
		wanted = t
	}
}

// recoverWithin finishes the runs in and beneath t's root, at its depth or
// deeper. The caller's lock shows that their guards are dead, or soon will be.
func (s *Store) recoverWithin(t lockKey, abandon bool) (runs []*Run, err error) {
	near, err := s.journalsNear(t.root())
	near = slices.DeleteFunc(near, func(j *journal) bool { return j.Depth < t.Depth || !pathcheck.Within(j.root(), t.root()) })
	for _, j := range near {
		if err == nil {
			err = stopSurvivors(j.Token)
		}
	}
	for i := 0; i < len(near) && err == nil; i++ {
		var run *Run
		if run, err = s.resume(near[i].lockKey, abandon); run != nil {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// resume finishes one dead guard's run.
func (s *Store) resume(t lockKey, abandon bool) (*Run, error) {
	var j journal
	if err := readJSON(s.journalPath(t), &j); errors.Is(err, fs.ErrNotExist) {
		return nil, nil // a nested guard got to the end after all
	} else if err != nil {
		return nil, err
	}
	replaced := j.rootReplaced()
	if replaced && !abandon {
		return nil, fmt.Errorf("run %d in %s was cut short, but another folder is now at that path, so nothing was reverted\n%s", j.Run, j.Root, abandonHint)
	}
	s.notify("finishing run %d in %s, which was cut short", j.Run, j.Root)
	g := s.newGuard(j)
	saved, err := loadSnapshot(s.snapshotPath(t))
	if err != nil && !abandon {
		return nil, fmt.Errorf("cannot read the snapshot: %w\n%s", err, abandonHint)
	}
	if g.run, err = loadRun(runPath(s.folder(t.root()), j.Run)); err != nil { // the journal has what a rollback needs
		g.run = newRun(j.Root, "guard", nil)
		g.run.ID, g.run.Rules = j.Run, j.Rules
	}
	g.before, g.run.Recovered = saved.tree, true
	g.abandoned, g.beforeLacksACLs = abandon, saved.version == 1
	if _, err := os.Lstat(t.root()); abandon && isAbsent(err) {
		g.before = nil // a folder that was deleted stays so
	}
	if replaced { // nothing in it is the run's doing
		g.before, g.NoExec = nil, nil
	}
	defer signal.Stop(holdSignals())
	g.finish()
	for _, line := range g.run.Summary() {
		s.notify("%s", line)
	}
	if len(g.run.Errors) > 0 {
		return g.run, fmt.Errorf("run %d in %s is still unfinished", j.Run, j.Root)
	}
	return g.run, nil
}

const abandonHint = "`shellguard recover --abandon` gives up the rollback, and leaves the files as they are"
