package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The bound on the store.
const (
	// A folder keeps maxRuns runs of each kind, which refer to at most maxRunBytes
	// together: those that took something back, that only kept changes, and that had none.
	maxRuns     = 100
	maxRunBytes = 1 << 30
	// minRevertedAge is how long a run with the only copy of something is kept, whatever the bound.
	minRevertedAge = 7 * 24 * time.Hour
	// maxIdle is how long an unused folder keeps its snapshot, and a deleted one its runs.
	maxIdle = 30 * 24 * time.Hour
	// Unused objects go once a day, or sooner when this much has been added.
	sweepInterval = 24 * time.Hour
	sweepBytes    = 256 << 20
	// tallyUnit is what one byte of the tally stands for. Appending is the one
	// way for many processes to add to a count without a lock.
	tallyUnit = 64 << 10
)

// addingObjects keeps the sweep away while work adds objects and writes what
// refers to them. It must call flush between the two.
func (s *Store) addingObjects(o *objects, work func(flush func() error) error) error {
	held, err := s.lockBy(&o.deadline, objectsLock, unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer held.release()
	return work(func() error {
		size, err := o.flush()
		return errors.Join(err, s.addToTally(size))
	})
}

func (s *Store) addToTally(size int64) error {
	if size <= 0 {
		return nil
	}
	tally, err := openFile(s.path("tally"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = tally.Write(make([]byte, size/tallyUnit+1))
	return errors.Join(err, tally.Close())
}

// tally returns at least what has been added since the last sweep.
func (s *Store) tally() int64 {
	info, err := os.Stat(s.path("tally"))
	if err != nil {
		return 0
	}
	return info.Size() * tallyUnit
}

// prune holds the store to its bound after a run.
func (s *Store) prune(latest *Run) error {
	if err := s.dropOldRuns(latest); err != nil {
		return err
	}
	swept, err := os.Stat(s.path("swept"))
	if errors.Is(err, fs.ErrNotExist) { // a new store
		return os.WriteFile(s.path("swept"), nil, 0o600)
	}
	if err == nil && (time.Since(swept.ModTime()) > sweepInterval || s.tally() > sweepBytes) {
		return s.sweep()
	}
	return err
}

func (s *Store) dropOldRuns(latest *Run) error {
	folder := s.folder(string(latest.Root))
	runs, _ := loadRuns(folder, false) // a damaged one stays, and `log` names it
	near, err := s.journalsNear(string(latest.Root))
	if err != nil {
		return err
	}
	var quiet, busy, reverting allowance
	for _, r := range slices.Backward(runs) {
		var expired bool
		switch {
		case r.Reverted > 0 || r.Via == viaUndo:
			expired = reverting.exceededBy(r) && time.Since(r.Started) > minRevertedAge && time.Since(r.Ended) > minRevertedAge
		case r.Kept > 0:
			expired = busy.exceededBy(r)
		default:
			expired = quiet.exceededBy(r)
		}
		unfinished := slices.ContainsFunc(near, func(j *journal) bool { return j.Root == r.Root && j.Run == r.ID })
		if expired && r.ID != latest.ID && !unfinished {
			err = errors.Join(err, removeIfPresent(runPath(folder, r.ID)))
		}
	}
	return err
}

// An allowance counts the runs of one kind, newest first. The first always fits.
type allowance struct{ runs, bytes int64 }

func (a *allowance) exceededBy(r *Run) bool {
	a.runs, a.bytes = a.runs+1, a.bytes+r.Bytes
	return a.runs > maxRuns || a.runs > 1 && a.bytes > maxRunBytes
}
