package effects

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A step is one statement being walked in one world, which it changes as it goes.
type step struct {
	*walker
	world
	stmt    *syntax.Stmt
	segment partial.Span // the simple command that effects are reported for
	choices *choices
	// substituted says that a command substitution ran, which sets the status.
	substituted       bool
	inHeredoc         bool
	keepsRedirections bool         // they outlive the statement, as in "exec >log"
	named             map[int]bool // descriptors opened by {name}>file, which stay open
	substitutions     []int        // descriptors opened by <( ) and >( ), closed after the statement
}

// fork returns a step for another world of the same statement.
func (s *step) fork(in world) *step {
	forked := *s
	forked.world = in
	return &forked
}

func (s *step) get(name string) variable { return s.lookup(&s.world, name) }

// text returns $name, which is empty if it is unset.
func (s *step) text(name string) string {
	text, _ := s.get(name).first()
	return text
}

// choices lets straight-line code fork: the statement is walked again for each
// sequence of answers that choose can give.
type choices struct {
	trail   []choice // the answers for this pass, in the order they are asked for
	at      int      // how many of them have been given
	aborted flow     // the worlds in which an expansion may have failed
}

// A choice says which of a number of texts is taken.
type choice struct{ taken, of int }

// choose returns one of the texts, or their join once there are too many ways.
func (s *step) choose(texts ...string) string {
	if len(texts) == 1 {
		return texts[0]
	}
	c := s.choices
	if c == nil || c.ways()*len(texts) > maxChoices || slices.Contains(texts, partial.Any) {
		joined := texts[0]
		for _, text := range texts {
			joined = partial.Join(joined, text)
		}
		return joined
	}
	if c.at == len(c.trail) {
		c.trail = append(c.trail, choice{})
	}
	current := &c.trail[c.at]
	current.of = len(texts)
	c.at++
	return texts[min(current.taken, len(texts)-1)]
}

// ways returns how many sequences of answers the choices so far allow.
func (c *choices) ways() int {
	ways := 1
	for _, made := range c.trail[:c.at] {
		ways *= made.of
	}
	return ways
}

// advance moves to the next sequence of answers, if there is one.
func (c *choices) advance() bool {
	c.trail = c.trail[:c.at]
	c.at = 0
	for len(c.trail) > 0 {
		last := &c.trail[len(c.trail)-1]
		last.taken++
		if last.taken < last.of {
			return true
		}
		c.trail = c.trail[:len(c.trail)-1]
	}
	return false
}

// mayAbort notes that an expansion may fail at this point.
func (s *step) mayAbort() {
	if s.choices != nil {
		s.choices.aborted = s.merge(append(s.choices.aborted, branch{world: s.world, status: aborted}))
	}
}
