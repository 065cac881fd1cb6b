package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

const (
	// leastPause is the least time between two looks at a running call's paths.
	leastPause = 200 * time.Millisecond
	// largestWatched is the size of the largest file whose versions are kept. A database would fill the store.
	largestWatched = 1 << 20
	// mostVersions is how many versions of one file a call keeps.
	mostVersions = 4
)

// A watch looks at a call's paths while the call runs, so that what someone
// saves meanwhile is kept before the call can destroy it.
type watch struct {
	project *Checkpoints
	call    *pending
	limit   deadline
	stop    func()

	// first is the tree before the call, and seen the tree at the last look.
	first, seen *node
	// latest has the files of seen that have changed. Nothing else refers to their copies.
	latest map[Name]*FileState
	// versions has, for each path, the contents that both came and went during the call, the latest first.
	versions map[Name][]Change
	// numbers are those of the interim records: the first holds each path's latest version, and so on.
	numbers [mostVersions]int
}

func (c *Checkpoints) newWatch(p *pending, before *node) *watch {
	return &watch{
		project: c, call: p, first: before, seen: before,
		latest: map[Name]*FileState{}, versions: map[Name][]Change{}, stop: func() {},
	}
}

// Watch keeps the versions that files pass through, until the call is finished.
// The call must be attended.
func (c *Checkpoints) Watch(id string) {
	found, ok := c.attended.Load(id)
	if !ok || found.(*attendance).watch == nil {
		return
	}
	w := found.(*attendance).watch
	w.limit.at.Store(nil)
	stopped, done := make(chan struct{}), make(chan struct{})
	w.stop = sync.OnceFunc(func() {
		close(stopped)
		w.limit.set(time.Now())
		<-done
	})
	go func() {
		defer close(done)
		for pause := leastPause; ; {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			w.look()
			// So looking takes a twentieth of the time at most, and less beside a server that runs all day.
			pause = max(leastPause, 20*time.Since(began), time.Since(w.call.Time)/100)
		}
	}()
}

// look saves what has changed since the last look. If that fails, the next one tries again.
func (w *watch) look() {
	o := w.project.newObjects(time.Time{})
	_ = w.project.store.addingObjects(o, func(flush func() error) error {
		s := w.project.newScanner(o, w.call)
		s.keepsKnown, s.isWatching, s.before = true, true, w.first
		s.queues = false // a queue could not be stopped
		s.member = func(at dirEntry, previous *node) *node {
			if w.limit.passed() || isTooLargeToWatch(at, previous) {
				return cmp.Or(previous, leftOut)
			}
			return s.visitUnlessIgnored(at, previous)
		}
		now := s.scan("/", scopeOf(w.call.Paths), w.seen, nil)
		if err := flush(); err != nil || w.limit.passed() {
			return err
		}
		hasChanged, hasGone := w.note(o, now)
		if !hasChanged {
			return nil
		}
		if err := w.keepLatest(); err != nil || !hasGone {
			return err
		}
		held, err := w.project.lockRecords(&w.limit)
		if err != nil {
			return err
		}
		defer held.release()
		return w.save()
	})
}

func isTooLargeToWatch(at dirEntry, previous *node) bool {
	if previous != nil {
		return previous.Size > largestWatched
	}
	var stat unix.Stat_t
	return at.lstat(&stat) == nil && stat.Size > largestWatched && entryOf(&stat).Kind == File
}

// keepLatest tells the sweep of the copies that no record has yet.
func (w *watch) keepLatest() error {
	text, err := json.Marshal(slices.Collect(maps.Values(w.latest)))
	return cmp.Or(err, w.project.replaceFile(w.call.stem+watchedSuffix, text))
}

// note takes in the present tree, and reports whether anything has changed, and whether a version has gone.
func (w *watch) note(o *objects, now *node) (hasChanged, hasGone bool) {
	d := differenceOf(o, w.seen, now)
	w.seen = now
	for path, change := range d.changes {
		w.latest[path] = change.After
		cameDuringCall := change.Before.is(File) && !sameContent(change.Before, w.first.find(string(path)).entry())
		// Any file is empty for a moment while it is rewritten.
		if cameDuringCall && change.Before.Size > 0 && !change.Before.Unsaved && gitlayout.EnclosingGitDir(string(path)) == "" {
			change.Uncertain = true
			w.versions[path], hasGone = withVersion(w.versions[path], change), true
		}
	}
	return len(d.changes) > 0, hasGone
}

// withVersion adds the latest version. To make room it drops the oldest that was replaced, rather than deleted.
func withVersion(versions []Change, latest Change) []Change {
	if len(versions) == mostVersions {
		oldest := len(versions) - 1
		for i, version := range versions {
			if version.After != nil {
				oldest = i
			}
		}
		versions = slices.Delete(versions, oldest, oldest+1)
	}
	return slices.Insert(versions, 0, latest)
}

// save puts on record the versions that no other call has. The caller has the lock on the records.
func (w *watch) save() (err error) {
	for _, other := range withoutInterim(w.project.recordsAfter(w.call.Since)) {
		for _, change := range other.Changes {
			isRecorded := func(version Change) bool { return sameContent(version.Before, change.Before) }
			if versions, ok := w.versions[change.Path]; ok {
				w.versions[change.Path] = slices.DeleteFunc(versions, isRecorded)
			}
		}
	}
	for age, number := range w.numbers {
		changes := map[Name]Change{}
		for path, versions := range w.versions {
			if age < len(versions) {
				changes[path] = versions[age]
			}
		}
		if len(changes) > 0 || number != 0 {
			record := &Record{Heading: w.call.Heading, Interim: true, Changes: inOrder(changes)}
			record.Number = number
			err = errors.Join(err, w.project.saveRecord(record))
			w.numbers[age] = record.Number
		}
	}
	return err
}

// conclude takes in the tree after the call, and puts its versions on record.
// It returns those that belong in the call's own record.
func (w *watch) conclude(o *objects, before, after *node) (discarded []Change, err error) {
	if w == nil || w.seen == w.first {
		return nil, nil
	}
	w.first = before // which now has copies of the changed files that were left to git
	w.note(o, after)
	if w.call.Discards {
		discarded = w.takeDiscarded()
	}
	return discarded, w.save()
}

// takeDiscarded returns, and forgets, the versions that the call has put back to
// how they were before it, as "git reset --hard" does.
func (w *watch) takeDiscarded() (discarded []Change) {
	for path, versions := range w.versions {
		first, last := w.first.find(string(path)).entry(), w.seen.find(string(path)).entry()
		if len(versions) > 0 && first.is(File) && same(first, last) {
			discarded = append(discarded, newChange(string(path), versions[0].Before, last))
			w.versions[path] = versions[1:]
		}
	}
	return discarded
}
