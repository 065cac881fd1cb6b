package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// trap records an action. One that is replaced or reset is kept, to be safe.
func (s *step) trap(args []partial.Word) flow {
	args = skipDoubleDash(args)
	if setsTrap(args) {
		action, signals := args[0], args[1:]
		if s.inTrap { // runTraps does not look for traps while it walks one
			s.problem(UnknownCode, action, "is a trap that another trap sets, which is not followed")
		}
		key := exitTrapKey
		if slices.ContainsFunc(signals, isNotExit) {
			key = trapKey
		}
		put(&s.trapSpans, action.Text, action.Span)
		s.vars.put(key, variable{values: union(s.get(key).values, []string{action.Text}), attrs: array})
	}
	s.print(unknownOutput)
	return s.ends(either)
}

// setsTrap is false for the forms that list, reset or ignore: trap -p, trap INT, trap - INT, trap "" INT.
func setsTrap(args []partial.Word) bool {
	if len(args) == 0 {
		return false
	}
	action := args[0]
	if action.Loose {
		return true
	}
	isOption := strings.HasPrefix(action.Text, "-") && len(action.Text) <= 2
	return len(args) > 1 && action.Text != "" && !isOption
}

func isNotExit(signal partial.Word) bool {
	return !strings.EqualFold(signal.Text, "EXIT") && signal.Text != "0"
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
		for _, action := range w.lookup(&b.world, exitTrapKey).values {
			if !b.same(before) {
				w.runTrap(action, b.world)
			}
		}
		for _, action := range w.lookup(&b.world, trapKey).values {
			l := loop{walker: w} // the signal may come any number of times
			for _, after := range l.repeat(b.world, func(in world) flow { return l.body(w.runTrap(action, in)) }) {
				f = append(f, branch{after.world, b.status, b.loops})
			}
			f = append(f, l.left...)
		}
	}
	return f
}

func (w *walker) runTrap(action string, in world) flow {
	return w.evaluate(partial.Word{Text: action, Span: w.trapSpans[action]}, in)
}
