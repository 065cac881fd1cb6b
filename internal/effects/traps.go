package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// trap records an action. One that is replaced or reset is kept, to be safe.
func (s *step) trap(args []partial.Word) flow {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 || !args[0].Loose && (len(args) == 1 || args[0].Text == "" || args[0].Text[0] == '-' && len(args[0].Text) <= 2) {
		s.print(unknownOutput)
		return s.ends(either)
	}
	key := exitTrapKey
	if slices.ContainsFunc(args[1:], func(signal partial.Word) bool { return !strings.EqualFold(signal.Text, "EXIT") && signal.Text != "0" }) {
		key = trapKey
	}
	if s.trapSpans == nil {
		s.trapSpans = map[string]partial.Span{}
	}
	s.trapSpans[args[0].Text] = args[0].Span
	s.vars.put(key, variable{values: union(s.get(key).values, []string{args[0].Text}), attrs: array})
	s.print(unknownOutput)
	return s.ends(either)
}

// runTraps walks the traps in each state that a statement newly leads to, since
// a signal or an error could set them off there. The shell goes on after any
// but the EXIT trap, so what they change is added to the flow.
func (w *walker) runTraps(before world, f flow) flow {
	if w.trapSpans == nil || w.inTrap {
		return f
	}
	w.inTrap = true
	defer func() { w.inTrap = false }()
	for _, b := range f {
		for _, key := range []string{exitTrapKey, trapKey} {
			for _, action := range w.lookup(&b.world, key).values {
				if key == exitTrapKey && b.same(before) {
					continue
				}
				text := partial.Word{Text: action, Span: w.trapSpans[action]}
				if key == exitTrapKey {
					w.evaluate(text, b.world)
					continue
				}
				l := loop{walker: w}
				for _, after := range l.repeat(b.world, func(in world) flow { return l.body(w.evaluate(text, in)) }) {
					f = append(f, branch{after.world, b.status, b.loops})
				}
				f = append(f, l.left...)
			}
		}
	}
	return f
}
