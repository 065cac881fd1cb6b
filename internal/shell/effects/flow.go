package effects

import "slices"

// A status is a set of the ways in which control may leave a statement.
type status uint8

const (
	succeeded status = 1 << iota
	failed
	broke
	continued
	returned
	aborted // an expansion error: bash drops the rest of the line and goes on
	exited

	either = succeeded | failed
)

// has reports whether s includes any of the given ways.
func (s status) has(ways status) bool { return s&ways != 0 }

// A branch is a world and how it was reached.
type branch struct {
	world
	status status
	loops  int // how many more loops a break or continue leaves
}

// A flow is every way in which a statement may end.
type flow []branch

// ends returns the flow that has this world as its only branch.
func (w world) ends(how status) flow { return flow{{world: w, status: how}} }

func (f flow) contains(w world) bool {
	return slices.ContainsFunc(f, func(b branch) bool { return b.same(w) })
}

// through runs next in the branches with a wanted status, and keeps the others.
// Code that no branch reaches is still walked, for its effects alone.
func (w *walker) through(in flow, wanted status, next func(world) flow) flow {
	if len(in) == 1 && in[0].status&^wanted == 0 {
		return next(in[0].world)
	}
	var out flow
	reached := false
	for _, b := range in {
		if b.status.has(wanted) {
			reached = true
			out = append(out, next(b.world)...)
		}
		b.status &^= wanted
		if b.status != 0 {
			out = append(out, b)
		}
	}
	if !reached && len(in) > 0 {
		next(in[0].world)
	}
	return w.merge(out)
}

// merge removes repeated branches, and joins them while there are too many:
// first those in the same directory, then all.
func (w *walker) merge(f flow) flow {
	if len(f) > 1 {
		f = w.combine(f, world.same)
	}
	if len(f) > maxWorlds {
		f = w.combine(f, sameDirAndOptions)
	}
	if len(f) > maxWorlds {
		f = w.combine(f, anyWorlds)
	}
	return f
}

func anyWorlds(_, _ world) bool { return true }

// combine joins the branches that end in the same way and whose worlds are alike.
func (w *walker) combine(f flow, alike func(a, b world) bool) flow {
	kept := f[:0]
	for _, b := range f {
		w.spend(1 + len(kept)/2)
		i := slices.IndexFunc(kept, func(k branch) bool { return k.endsLike(&b) && alike(k.world, b.world) })
		if i < 0 {
			kept = append(kept, b)
			continue
		}
		kept[i].world = w.join(kept[i].world, b.world)
		kept[i].status |= b.status
	}
	return kept
}

// endsLike reports whether control goes to the same place after both branches.
func (b *branch) endsLike(o *branch) bool {
	neitherJumps := (b.status|o.status)&^either == 0
	sameJump := b.status == o.status && b.loops == o.loops
	return neitherJumps || sameJump
}

// split separates the ways of ending that are wanted from the rest.
func (f flow) split(wanted status) (in, out flow) {
	for _, b := range f {
		if b.status.has(wanted) {
			in = append(in, branch{b.world, b.status & wanted, b.loops})
		}
		b.status &^= wanted
		if b.status != 0 {
			out = append(out, b)
		}
	}
	return in, out
}

// replaceStatus changes, in place, each branch that may end as from to end as to.
func (f flow) replaceStatus(from, to status) flow {
	for i := range f {
		if f[i].status.has(from) {
			f[i].status = to
		}
	}
	return f
}
