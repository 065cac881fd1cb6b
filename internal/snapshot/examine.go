package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An ending is what is known of a pending call's end.
type ending int

const (
	stillOpen ending = iota // it stays active, unless it has changed something
	over                    // it becomes dormant
	alive                   // another process attends it, and goes on doing so
	outlived                // its command has ended, and a background job has not
	finished                // its end was reported
)

// examine compares a pending call's paths with the project, and records what has changed.
func (c *Checkpoints) examine(p *pending, deadline time.Time, end ending) (record *Record, err error) {
	objects := c.newObjects(deadline)
	attended := c.attendanceOf(p)
	attended.stopWatching()
	isBrief := end >= outlived && time.Since(p.Time) <= briefCall && !attended.isInBackground
	err = c.store.addingObjects(objects, func(flush func() error) error {
		saved, err := loadSnapshot(p.stem + treeSuffix)
		if errors.Is(err, fs.ErrNotExist) { // another process has dealt with it
			return removeIfPresent(p.path())
		}
		if isDamaged(err) {
			return errors.Join(err, removePending(p.stem))
		}
		if err != nil {
			return err
		}
		if p.Rewind != nil && end != finished {
			c.tidyAfter(p, saved.tree)
		}
		d := c.compare(objects, p, saved.tree)
		step("scanned after the call")
		held, err := c.lockRecords(&objects.deadline)
		if err != nil {
			return err
		}
		defer held.release()
		// What another call has recorded may be newer than the scan. One under the lock is newer still.
		others := c.recordsAfter(p.Since)
		if d.disagreesWith(others, p) {
			d = c.compare(objects, p, saved.tree)
		}
		if err := flush(); err != nil {
			return err
		}
		discarded, err := attended.watch.conclude(objects, d.before, d.after)
		if err != nil {
			return err
		}
		others = c.recordsAfter(p.Since)
		d.attribute(c.attributionOf(p, saved.tree, others, isBrief), others, discarded)
		record, err = c.conclude(p, d, withoutInterim(others), end)
		if err != nil || end != finished || p.Rewind != nil {
			return err
		}
		return c.closeIdleBefore(p)
	})
	return record, err
}

func (c *Checkpoints) compare(objects *objects, p *pending, before *node) *difference {
	s := c.newScanner(objects, p)
	s.keepsKnown, s.named, s.before = true, p.Rewind != nil, before
	// What the call has closed is opened; what was closed before it is left alone.
	s.opensClosed = func(previous *node) bool { return previous == nil || !previous.Unsaved }
	after := c.rescan(s, p, before)
	hasFetched := objects.fetchChanged(before, after)
	objects.fetchChanged(after, before)
	d := differenceOf(objects, before, after)
	if hasFetched && d.partial {
		c.keepFetched(p, before)
	}
	for _, path := range p.Unsaved {
		if isGone(path) && !scopeOf(d.lost).covers(string(path)) {
			d.lost = append(d.lost, path)
		}
	}
	d.lost = s.withInstalls(d.lost)
	return d
}

// rescan returns the present state of a pending call's paths.
func (c *Checkpoints) rescan(s *projectScanner, p *pending, before *node) *node {
	if !p.Opaque || p.Worktree != Name(c.root) {
		return s.scan("/", scopeOf(p.Paths), before, c.store.Progress)
	}
	latest := before
	if !sameFile(p.stem+treeSuffix, c.latestPath()) { // a later scan may have saved much of what is new
		if saved, err := loadSnapshot(c.latestPath()); err == nil {
			latest = saved.tree
		}
	}
	now := s.scan("/", scopeOf(p.Paths), latest, c.store.Progress)
	if now != latest && now.entry().is(Dir) {
		_ = c.saveLatest(now, "") // it would only have saved time
	}
	return now
}

func sameFile(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Lstat(a, &first) == nil && unix.Lstat(b, &second) == nil && idOf(&first) == idOf(&second)
}

// conclude writes a call's record, and then moves the call on. After a kill
// between the two, the record explains the changes, so they are not recorded twice.
func (c *Checkpoints) conclude(begun *pending, d *difference, others []*Record, end ending) (*Record, error) {
	p, err := loadPending(begun.stem)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // another process was quicker
	}
	if err != nil || !p.Time.Equal(begun.Time) || p.dormant && end != finished {
		return nil, err
	}
	record := &Record{Heading: p.Heading, Changes: d.sorted()}
	record.Rewind, record.Lost = begun.Rewind, d.lost
	replaced := record.takeIn(others)
	record.joinRun(others)
	c.noteRepositories(d.objects, record, d.after)
	record.Unconfirmed = end < outlived || d.partial
	// A rewind counts even if it changed nothing, so that the next one goes further back.
	isWholeRewind := record.Rewind != nil && !record.Unconfirmed
	if record.isEmpty() && !isWholeRewind {
		record = nil
	} else if err := c.saveRecord(record); err != nil {
		return nil, err
	}
	if replaced > 0 {
		_ = os.Remove(callPath(c.dir, replaced)) // if it stays, it only says the same again
	}
	step("recorded the call")
	switch {
	case end == finished && !d.partial:
		return record, removePending(p.stem)
	case end == alive, end == outlived && isLocked(p.path()):
		return record, nil
	case !d.partial && (end == over || record != nil && !p.Background):
		return record, c.makeDormant(p)
	case p.dormant:
		if err := os.Rename(p.path(), p.stem+activeSuffix); err != nil {
			return record, err
		}
	case p.Examined && p.Behind == d.partial:
		return record, nil
	}
	p.dormant, p.Examined, p.Behind = false, true, d.partial
	return record, c.savePending(p)
}

func diskAt(path string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0
	}
	return diskFor(&stat)
}
