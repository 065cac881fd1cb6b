package effects

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

// A world is one state that the shell may be in. A copy is a fork.
type world struct {
	dir      string // the working directory, without links
	pwd      string // the same as the shell spells it
	vars     table
	fds      descriptors
	out      stream // what has been printed to the enclosing pipe or substitution
	opts     options
	posix    bool
	emptyEnv bool // under env -i
	sourced  bool // a script that was not read may have set any variable
}

func (w world) same(o world) bool {
	if w.dir != o.dir || w.pwd != o.pwd || w.out != o.out || w.opts != o.opts || w.sourced != o.sourced || !maps.Equal(w.fds, o.fds) {
		return false
	}
	for range w.vars.differences(o.vars) {
		return false
	}
	return true
}

// join returns a world that covers both.
func (w *walker) join(a, b world) world {
	joined := a
	if a.dir != b.dir || a.pwd != b.pwd {
		joined.dir, joined.pwd = partial.Any, partial.Any
	}
	if joined.opts &= b.opts | ^errExit; (a.opts^b.opts)&^errExit != 0 {
		w.problem(UnknownCode, partial.Word{}, "shell options are set differently in too many branches")
	}
	joined.sourced = a.sourced || b.sourced
	joined.out = a.out.join(b.out)
	joined.fds = a.fds.join(b.fds)
	for name := range a.vars.differences(b.vars) {
		w.spend(wordWork)
		joined.vars.put(name, w.lookup(&a, name).join(w.lookup(&b, name)))
	}
	return joined
}

// A status says how control leaves a statement.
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

// A branch is a world and how it was reached.
type branch struct {
	world
	status status
	loops  int // how many more loops a break or continue leaves
}

// A flow is every way in which a statement may end.
type flow []branch

func (w world) ends(how status) flow { return flow{{world: w, status: how}} }

// through runs next in the branches with a wanted status, and keeps the others.
// Code that no branch reaches is still walked, for its effects alone.
func (w *walker) through(in flow, wanted status, next func(world) flow) flow {
	if len(in) == 1 && in[0].status&^wanted == 0 {
		return next(in[0].world)
	}
	var out flow
	reached := false
	for _, b := range in {
		if b.status&wanted != 0 {
			reached = true
			out = append(out, next(b.world)...)
		}
		if b.status &^= wanted; b.status != 0 {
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
		f = w.combine(f, sameDir)
	}
	if len(f) > maxWorlds {
		f = w.combine(f, func(_, _ world) bool { return true })
	}
	return f
}

func sameDir(a, b world) bool { return a.dir == b.dir && a.pwd == b.pwd && a.opts == b.opts }

func (w *walker) combine(f flow, alike func(a, b world) bool) flow {
	kept := f[:0]
	for _, b := range f {
		w.spend(1 + len(kept)/2)
		i := slices.IndexFunc(kept, func(k branch) bool {
			return (k.status == b.status && k.loops == b.loops || (k.status|b.status)&^either == 0) && alike(k.world, b.world)
		})
		if i < 0 {
			kept = append(kept, b)
		} else {
			kept[i].world, kept[i].status = w.join(kept[i].world, b.world), kept[i].status|b.status
		}
	}
	return kept
}

// A step is one statement being walked in one world, which it changes as it goes.
type step struct {
	*walker
	world
	stmt    *syntax.Stmt
	segment partial.Span
	choices *choices
	// substituted says that a command substitution ran, which sets the status.
	substituted bool
	inHeredoc   bool
	// What outlives the statement, or does not, among its descriptors.
	keepsRedirections bool         // it is a bare exec
	named             map[int]bool // opened by {name}>
	substitutions     []int        // opened by <( ) and >( )
}

// choices lets straight-line code fork: the statement is walked again for each
// sequence of answers that choose can give.
type choices struct {
	trail   []struct{ taken, of int }
	at      int
	aborted flow
}

// choose returns one of the texts, or their join once there are too many ways.
func (s *step) choose(texts ...string) string {
	c, ways := s.choices, len(texts)
	if len(texts) == 1 {
		return texts[0]
	}
	for i := 0; c != nil && i < c.at; i++ {
		ways *= c.trail[i].of
	}
	if c == nil || ways > maxChoices || slices.Contains(texts, partial.Any) {
		joined := texts[0]
		for _, text := range texts {
			joined = partial.Join(joined, text)
		}
		return joined
	}
	if c.at == len(c.trail) {
		c.trail = append(c.trail, struct{ taken, of int }{})
	}
	c.trail[c.at].of = len(texts)
	c.at++
	return texts[min(c.trail[c.at-1].taken, len(texts)-1)]
}

// advance moves to the next sequence of answers, if there is one.
func (c *choices) advance() bool {
	for c.trail, c.at = c.trail[:c.at], 0; len(c.trail) > 0; c.trail = c.trail[:len(c.trail)-1] {
		last := &c.trail[len(c.trail)-1]
		if last.taken++; last.taken < last.of {
			return true
		}
	}
	return false
}

// mayAbort notes that an expansion may fail at this point.
func (s *step) mayAbort() {
	if s.choices != nil {
		s.choices.aborted = s.merge(append(s.choices.aborted, branch{world: s.world, status: aborted}))
	}
}

// fork returns a step for another world of the same statement.
func (s *step) fork(in world) *step {
	forked := *s
	forked.world = in
	return &forked
}

func (s *step) get(name string) variable { return s.lookup(&s.world, name) }

func (s *step) text(name string) string {
	text, _ := s.get(name).first()
	return text
}
