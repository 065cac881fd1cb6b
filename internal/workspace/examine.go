package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// An ending is what is known of a pending call's end.
type ending int

const (
	stillOpen ending = iota // it stays active, unless it has changed something
	over                    // it becomes dormant
	finished                // its end was reported
)

// examine compares a pending call's paths with the project, and records what has changed.
func (c *Checkpoints) examine(p *pending, deadline time.Time, end ending) (record *Record, err error) {
	s := c.newScanner(deadline)
	s.keepsKnown, s.named = true, p.Rewind != nil
	// What the call has closed is opened; what was closed before it is left alone.
	s.opensClosed = func(previous *node) bool { return previous == nil || !previous.Unsaved }
	err = c.store.addingObjects(s.objects, func(flush func() error) error {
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
		known := c.lastNumber()
		now := c.rescan(s, p, saved.tree)
		if err := flush(); err != nil {
			return err
		}
		step("scanned after the call")
		d := difference{objects: s.objects, before: saved.tree, after: now, changes: map[Name]Change{}}
		d.visit(".", saved.tree, now)
		held, err := c.store.lockBy(&s.objects.deadline, keyOf(c.root)+".records", unix.LOCK_EX)
		if err != nil {
			return err
		}
		defer held.release()
		record, err = c.conclude(p, &d, known, end)
		return err
	})
	return record, err
}

// rescan returns the present state of a pending call's paths.
func (c *Checkpoints) rescan(s *projectScanner, p *pending, before *node) *node {
	if !p.isOpaque() {
		return s.scan(c.root, scopeOf(p.Paths), before, c.store.Progress)
	}
	latest := before
	if !sameFile(p.stem+treeSuffix, c.latestPath()) { // a later scan may have saved much of what is new
		if saved, err := loadSnapshot(c.latestPath()); err == nil {
			latest = saved.tree
		}
	}
	now := s.scan(c.root, nil, latest, c.store.Progress)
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
func (c *Checkpoints) conclude(begun *pending, d *difference, known int, end ending) (*Record, error) {
	p, err := loadPending(begun.stem)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // another process was quicker
	}
	if err != nil || !p.Time.Equal(begun.Time) || p.dormant && end != finished {
		return nil, err
	}
	others := c.recordsAfter(p.Since)
	d.leaveTo(others, p, known)
	record := &Record{Heading: p.Heading, Changes: d.sorted()}
	record.Rewind, record.Lost = begun.Rewind, d.lost
	record = record.addedToEarlier(others)
	record.Unconfirmed = end != finished || d.partial
	if len(record.Changes) == 0 && (record.Rewind == nil || record.Unconfirmed) && record.Number == 0 {
		record = nil
	} else if err := c.saveRecord(record); err != nil {
		return nil, err
	}
	step("recorded the call")
	switch {
	case end == finished && !d.partial:
		return record, removePending(p.stem)
	case !d.partial && (end == over || record != nil):
		return record, errors.Join(os.Rename(p.path(), p.stem+dormantSuffix), c.store.addToTally(diskAt(p.stem+treeSuffix)))
	case p.dormant:
		return record, os.Rename(p.path(), p.stem+activeSuffix)
	case p.Examined:
		return record, nil
	}
	p.Examined = true
	return record, c.savePending(p)
}

func diskAt(path string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return 0
	}
	return diskFor(&stat)
}

// A difference is what changed between two scans, as far as both could see.
type difference struct {
	objects       *objects
	before, after *node
	changes       map[Name]Change
	// lost are ignored paths that have gone.
	lost []Name
	// partial says that the second scan ran out of time.
	partial bool
}

func (n *node) isUnreached() bool { return n != nil && n.unreached }

// hidesMembers reports whether what is beneath a node is unknown.
func (n *node) hidesMembers() bool { return n != nil && n.Unsaved && n.Kind != File }

func (d *difference) visit(path string, before, after *node) {
	if before == after || before.isUnreached() {
		return
	}
	if after.isUnreached() {
		d.partial = true
		return
	}
	d.set(Name(path), recordable(before), recordable(after))
	if before.hidesMembers() || after.hidesMembers() {
		return
	}
	for _, child := range before.members() {
		if now := after.child(child.name); now != child && !after.skips(child.name) {
			d.visit(join(path, child.name), child, now)
		}
	}
	for _, child := range after.members() {
		if before.child(child.name) == nil && !before.skips(child.name) {
			d.visit(join(path, child.name), nil, child)
		}
	}
	if before == nil {
		return
	}
	for _, name := range before.skipped {
		if !after.skips(name) && after.child(name) == nil {
			d.lost = append(d.lost, Name(join(path, name)))
		}
	}
}

// recordable returns a node's entry. That of a directory is whole even if its members are unknown.
func recordable(n *node) *Entry {
	if n == nil || !n.Unsaved || n.Kind != Dir {
		return n.entry()
	}
	entry := n.Entry
	entry.Unsaved = false
	return &entry
}

// alike is same for entries of which either may be a file that was not saved.
func alike(a, b *Entry) bool {
	if a != nil && b != nil && (a.Unsaved || b.Unsaved) {
		return a.Kind == b.Kind && sameOutside(a, b)
	}
	return same(a, b)
}

func (d *difference) set(path Name, before, after *Entry) {
	delete(d.changes, path)
	if alike(before, after) {
		return
	}
	if change := newChange(string(path), before, after); !d.objects.isRefresh(change, d.after) {
		d.changes[path] = change
	}
}

func (d *difference) sorted() []Change { return inOrder(d.changes) }

func inOrder(changes map[Name]Change) []Change {
	return slices.SortedFunc(maps.Values(changes), func(a, b Change) int { return inTreeOrder(string(a.Path), string(b.Path)) })
}

// sees reports whether both scans know what was at a path.
func (d *difference) sees(path string) bool {
	for above := path; above != "."; above = parentOf(above) {
		dir, name := split(above)
		for _, tree := range []*node{d.before, d.after} {
			parent := tree.find(dir)
			if parent.hidesMembers() || parent.skips(name) || parent.child(name).isUnreached() {
				return false
			}
		}
	}
	return true
}

// A sighting is a change in another record.
type sighting struct {
	Change
	by *Record
}

// leaveTo takes out what calls that overlapped p have recorded. Those up to the
// number known had done so before the second scan began.
func (d *difference) leaveTo(others []*Record, p *pending, known int) {
	only, seen := scopeOf(p.Paths), map[Name][]sighting{}
	for _, other := range others {
		for _, change := range other.Changes {
			_, differs := d.changes[change.Path]
			if differs || other.Number <= known && only.covers(string(change.Path)) {
				seen[change.Path] = append(seen[change.Path], sighting{change, other})
			}
		}
	}
	for path, sightings := range seen {
		if d.sees(string(path)) {
			before, after := recordable(d.before.find(string(path))), recordable(d.after.find(string(path)))
			before, after = unexplained(before, after, sightings, p.Time, known)
			d.set(path, before, after)
		}
	}
}

// unexplained returns the part of the way from before to after that the sightings leave.
func unexplained(before, after *Entry, sightings []sighting, began time.Time, known int) (from, to *Entry) {
	for _, other := range sightings {
		switch {
		case other.by.Number > known && alike(before, after): // it came after the scan
		case alike(before, other.Before):
			before = other.After
		case alike(before, other.After): // it came before this call
		case other.by.Time.After(began) && alike(after, sightings[len(sightings)-1].After):
			return before, other.Before // this call came first, and the others went on from there
		}
	}
	return before, after
}
