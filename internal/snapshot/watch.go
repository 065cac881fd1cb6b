package snapshot

import (
	"cmp"
	"maps"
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
	// versions has, for each path, the latest content that both came and went during the call.
	versions map[Name]Change
	// number is that of the interim record that holds them, or 0.
	number int
}

func (c *Checkpoints) newWatch(p *pending, before *node) *watch {
	return &watch{project: c, call: p, first: before, seen: before, versions: map[Name]Change{}, stop: func() {}}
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
		s := w.project.newScanner(o)
		s.keepsKnown = true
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
		if !w.note(o, now) {
			return nil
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

// note takes in the present tree, and reports whether it shows that a version has gone.
func (w *watch) note(o *objects, now *node) (isNews bool) {
	d := differenceOf(o, w.seen, now)
	w.seen = now
	for path, change := range d.changes {
		cameDuringCall := change.Before.is(File) && !sameContent(change.Before, w.first.find(string(path)).entry())
		if cameDuringCall && !change.Before.Unsaved && gitlayout.EnclosingGitDir(string(path)) == "" {
			change.Uncertain = true
			w.versions[path], isNews = change, true
		}
	}
	return isNews
}

// save puts on record the versions that no other call has. The caller has the lock on the records.
func (w *watch) save() error {
	unrecorded := maps.Clone(w.versions)
	for _, other := range w.project.recordsAfter(w.call.Since) {
		for _, change := range other.Changes {
			if !other.Interim && sameContent(change.Before, unrecorded[change.Path].Before) {
				delete(unrecorded, change.Path)
			}
		}
	}
	if len(unrecorded) == 0 && w.number == 0 {
		return nil
	}
	record := &Record{Heading: w.call.Heading, Interim: true, Changes: inOrder(unrecorded)}
	record.Number = w.number
	err := w.project.saveRecord(record)
	w.number = record.Number
	return err
}

// conclude takes in the tree after the call, and puts its versions on record.
// It returns those that belong in the call's own record.
func (w *watch) conclude(o *objects, after *node) (discarded []Change, err error) {
	if w == nil || w.seen == w.first {
		return nil, nil
	}
	w.note(o, after)
	if w.call.Discards {
		discarded = w.takeDiscarded()
	}
	return discarded, w.save()
}

// takeDiscarded returns, and forgets, the versions that the call has put back to
// how they were before it, as "git reset --hard" does.
func (w *watch) takeDiscarded() (discarded []Change) {
	for path, change := range w.versions {
		first := w.first.find(string(path)).entry()
		if first.is(File) && same(first, w.seen.find(string(path)).entry()) {
			discarded = append(discarded, newChange(string(path), change.Before, w.seen.find(string(path)).entry()))
			delete(w.versions, path)
		}
	}
	return discarded
}
