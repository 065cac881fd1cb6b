package config

import (
	"slices"

	"github.com/shellguard/shellguard/pathcheck"
)

// intersect returns the policy that permits only what both do. It is in force
// while a trusted file has a change that the user has not accepted: the
// change's restrictions apply at once, and its grants wait.
func intersect(trusted, current *Config) *Config {
	both := *trusted
	both.Problems = current.Problems
	var r Resolver
	for key := range keyCount {
		switch {
		case key == AllowedPaths, key == ReadOnlyPaths: // together, below
		case key.IsList():
			both.entries[key] = intersectList(key, trusted, current, &r)
		case current.Value(key).laxity() < trusted.Value(key).laxity():
			both.entries[key] = current.entries[key]
		}
	}
	both.entries[AllowedPaths], both.entries[ReadOnlyPaths] = intersectRoots(trusted, current, &r)
	return &both
}

// intersectList keeps every restriction, and each grant that the other side makes too.
func intersectList(key Key, a, b *Config, r *Resolver) (kept []*Entry) {
	for _, sides := range [][2]*Config{{a, b}, {b, a}} {
		own, other := sides[0], sides[1]
		for _, e := range own.entries[key] {
			if e.direction() == restricts || other.alsoGrants(e, r) {
				kept = append(kept, e)
			}
		}
	}
	return withoutTwins(kept)
}

// withoutTwins keeps the first of each set of twins.
func withoutTwins(entries []*Entry) (kept []*Entry) {
	for _, e := range entries {
		if !slices.ContainsFunc(kept, e.isTwin) {
			kept = append(kept, e)
		}
	}
	return kept
}

// isTwin reports whether two entries mean the same, and have the same exceptions.
// A restriction that stands twice, with different ones, holds where either does.
func (e *Entry) isTwin(other *Entry) bool {
	return e.meansSame(other) && slices.EqualFunc(e.Exceptions, other.Exceptions, (*Entry).meansSame)
}

func (c *Config) alsoGrants(e *Entry, r *Resolver) bool {
	switch {
	case e.isAmong(c.entries[e.Key]):
		return true
	case e.Key == AllowedCommands, e.Key == Rules:
		return !c.Bool(AllowlistEnabled) && !c.Bool(OnlyAllowedCommands)
	case e.Key == WorkspaceAllow, e.Key == AllowedDomains:
		return !c.Limits(e.Key)
	case specs[e.Key].form == path:
		within := func(root string) bool { return pathcheck.Within(r.Resolve(e.Path), root) }
		return slices.ContainsFunc(r.All(c.entries[e.Key]), within)
	}
	return false
}

// intersectRoots gives each root of either side the lesser access that the two permit there.
func intersectRoots(a, b *Config, r *Resolver) (writable, readOnly []*Entry) {
	rootsOfA, rootsOfB := r.roots(&a.entries), r.roots(&b.entries)
	for _, e := range slices.Concat(a.entries[ReadOnlyPaths], b.entries[ReadOnlyPaths], a.entries[AllowedPaths], b.entries[AllowedPaths]) {
		switch access := min(r.access(rootsOfA, e), r.access(rootsOfB, e)); {
		case access == pathcheck.Writable && !e.isAmong(writable):
			writable = append(writable, e)
		case access == pathcheck.ReadOnly && !e.isAmong(readOnly):
			readOnly = append(readOnly, e)
		}
	}
	return writable, readOnly
}

// A Change is one entry that a new content of a file adds or takes away.
type Change struct {
	*Entry
	Added bool
}

// Differences lists what after has and before lacks, and the reverse, key by key.
func Differences(before, after *Config) (changes []Change) {
	for key := range keyCount {
		old, now := before.Flat(key), after.Flat(key)
		for _, e := range old {
			if !e.isAmong(now) {
				changes = append(changes, Change{e, false})
			}
		}
		for _, e := range now {
			if !e.isAmong(old) {
				changes = append(changes, Change{e, true})
			}
		}
	}
	return changes
}

// Flat returns a key's value, or its entries and then their "!" exceptions, each once.
func (c *Config) Flat(key Key) []*Entry {
	if !key.IsList() {
		return without([]*Entry{c.Value(key)}, func(e *Entry) bool { return e.Text == "" })
	}
	flat := c.List(key)
	for _, e := range c.List(key) {
		for _, exception := range e.Exceptions {
			if exception.lifts && !exception.isAmong(flat) {
				flat = append(flat, exception)
			}
		}
	}
	return flat
}
