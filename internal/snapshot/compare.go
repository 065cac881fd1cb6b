package snapshot

import (
	"fmt"
	"slices"
)

// A Change is one path that differs from the snapshot.
type Change struct {
	Path Name `json:"path"`
	// What is "created", "deleted", "modified", "type", "target", "mode", "acl" or "owner".
	What     string `json:"change"`
	Reverted bool   `json:"reverted"`
	// Uncertain says that a call was alive when it happened, but is not known to have made it.
	Uncertain bool `json:"uncertain,omitempty"`
	// Before and After are nil where there was nothing.
	Before *FileState `json:"before"`
	After  *FileState `json:"after"`
}

func newChange(path string, before, after *FileState) Change {
	c := Change{Path: Name(path), Before: before, After: after}
	switch {
	case before == nil:
		c.What = "created"
	case after == nil:
		c.What = "deleted"
	case before.Kind != after.Kind:
		c.What = "type"
	case before.Target != after.Target:
		c.What = "target"
	case !sameContent(before, after):
		c.What = "modified"
	case before.Mode != after.Mode:
		c.What = "mode"
	case before.ACL != after.ACL:
		c.What = "acl"
	default:
		c.What = "owner"
	}
	return c
}

// String gives the path and what happened to it.
func (c Change) String() string {
	name, what := c.Path.String(), c.What
	switch c.What {
	case "type":
		what = fmt.Sprintf("%s replaced by a %s", c.Before.Kind, c.After.Kind)
	case "target":
		what = fmt.Sprintf("link to %s, then to %s", c.Before.Target, c.After.Target)
	case "mode":
		what = fmt.Sprintf("mode %s to %s", c.Before.Mode, c.After.Mode)
	case "owner":
		what = fmt.Sprintf("owner %d:%d to %d:%d", c.Before.UID, c.Before.GID, c.After.UID, c.After.GID)
	}
	if c.What != "type" && (c.Before.is(Dir) || c.After.is(Dir)) {
		name += "/"
	}
	return name + " (" + what + ")"
}

func isReverted(c Change) bool { return c.Reverted }

func isKept(c Change) bool { return !c.Reverted }

// filter returns those for which wanted holds.
func filter[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !wanted(one) })
}

// A comparison lists changes, each directory before its members, and marks
// those to revert so that what stays and what comes back form one tree.
type comparison struct {
	permits func(Change) bool
	changes []Change
}

func (c *comparison) visit(path string, before, after *node) {
	if before == after {
		return
	}
	own := len(c.changes)
	changed := !same(before.entry(), after.entry())
	if changed {
		change := newChange(path, before.entry(), after.entry())
		change.Reverted = !c.permits(change)
		c.changes = append(c.changes, change)
	}
	c.visitMembers(path, before.members(), after.members())
	if changed {
		reconcile(&c.changes[own], c.changes[own+1:])
	}
}

func (c *comparison) visitMembers(dir string, before, after []*node) {
	for len(before)+len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].name < after[0].name:
			c.visit(join(dir, before[0].name), before[0], nil)
			before = before[1:]
		case len(before) == 0 || after[0].name < before[0].name:
			c.visit(join(dir, after[0].name), nil, after[0])
			after = after[1:]
		default:
			if before[0] != after[0] {
				c.visit(join(dir, after[0].name), before[0], after[0])
			}
			before, after = before[1:], after[1:]
		}
	}
}

// reconcile settles a directory that came or went with the changes beneath it.
func reconcile(c *Change, beneath []Change) {
	switch {
	case c.Before.is(Dir) && !c.After.is(Dir):
		// What comes back needs its directory.
		c.Reverted = c.Reverted || slices.ContainsFunc(beneath, isReverted)
	case c.Before == nil:
		// So does what stays.
		c.Reverted = c.Reverted && !slices.ContainsFunc(beneath, isKept)
	case !c.Before.is(Dir) && c.Reverted:
		// But not at the cost of the file that the directory replaced.
		for i := range beneath {
			beneath[i].Reverted = true
		}
	}
}
