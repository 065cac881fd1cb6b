package snapshot

import (
	"maps"
	"slices"
	"time"
)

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

func differenceOf(o *objects, before, after *node) *difference {
	d := &difference{objects: o, before: before, after: after, changes: map[Name]Change{}}
	d.visit(".", before, after)
	return d
}

func (n *node) isUnreached() bool { return n != nil && n.unreached }

// hidesMembers reports whether what is beneath a node is unknown.
func (n *node) hidesMembers() bool { return n != nil && n.Unsaved && n.Kind != File }

func (d *difference) visit(path string, before, after *node) {
	if before == after || before.isUnreached() {
		return
	}
	isUnfetched := (before.isLeftToGit() || after.isLeftToGit()) && !alike(before.entry(), after.entry())
	if after.isUnreached() || isUnfetched {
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
func recordable(n *node) *FileState {
	if n == nil || !n.Unsaved || n.Kind != Dir {
		return n.entry()
	}
	entry := n.FileState
	entry.Unsaved = false
	return &entry
}

// alike is same for entries of which either may be a file that was not saved.
func alike(a, b *FileState) bool {
	if a != nil && b != nil && (a.Unsaved || b.Unsaved) {
		return a.Kind == b.Kind && sameOutside(a, b)
	}
	return same(a, b)
}

func (d *difference) set(path Name, before, after *FileState) {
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
			if parent.hidesMembers() || parent.skips(name) || parent.child(name).isUnreached() || parent.child(name).isLeftToGit() {
				return false
			}
		}
	}
	return true
}

func withoutInterim(records []*Record) []*Record {
	return slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return r.Interim })
}

// A sighting is a change in another record.
type sighting struct {
	Change
	by *Record
}

// sightings returns what other records say of the paths that p may have written, oldest first.
func (d *difference) sightings(others []*Record, p *pending) map[Name][]sighting {
	only, seen := scopeOf(p.Paths), map[Name][]sighting{}
	for _, other := range withoutInterim(others) {
		for _, change := range other.Changes {
			_, differs := d.changes[change.Path]
			if (differs || only.covers(string(change.Path))) && d.sees(string(change.Path)) {
				seen[change.Path] = append(seen[change.Path], sighting{change, other})
			}
		}
	}
	return seen
}

// disagreesWith reports whether the second scan found a path other than as it was last recorded.
func (d *difference) disagreesWith(others []*Record, p *pending) bool {
	for path, sightings := range d.sightings(others, p) {
		if !alike(recordable(d.after.find(string(path))), sightings[len(sightings)-1].After) {
			return true
		}
	}
	return false
}

// attribute leaves the changes that no other record has, each marked with whether it is known to be the call's.
func (d *difference) attribute(a attribution, others []*Record, discarded []Change) {
	d.leaveTo(a.withoutDoubts(others), a.call)
	for path, change := range d.changes {
		change.Uncertain = !a.isCalls(path)
		d.changes[path] = change
	}
	for _, change := range discarded {
		d.changes[change.Path] = change
	}
}

// leaveTo takes out what calls that overlapped p have recorded.
func (d *difference) leaveTo(others []*Record, p *pending) {
	for path, sightings := range d.sightings(others, p) {
		before, after := recordable(d.before.find(string(path))), recordable(d.after.find(string(path)))
		before, after = unexplained(before, after, sightings, p.Time)
		d.set(path, before, after)
	}
	for _, other := range others {
		if other.ID != p.ID {
			d.lost = slices.DeleteFunc(d.lost, func(path Name) bool { return slices.Contains(other.Lost, path) })
		}
	}
}

// unexplained returns the part of the way from before to after that the sightings leave.
func unexplained(before, after *FileState, sightings []sighting, began time.Time) (from, to *FileState) {
	for _, other := range sightings {
		switch {
		case alike(before, other.Before):
			before = other.After
		case alike(before, other.After): // it came before this call
		case other.by.Time.After(began) && alike(after, sightings[len(sightings)-1].After):
			return before, other.Before // this call came first, and the others went on from there
		}
	}
	return before, after
}
