package effects

import (
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

var unsetOptions = programs.Builtin("-f -v -n")

func (s *step) unset(args []partial.Word) flow {
	call := unsetOptions(args)
	for _, word := range call.Operands {
		if call.Has("-f") && partial.Known(word.Text) {
			s.unsetFunction(word.Text)
		} else {
			s.unsetName(word, call.Has("-v"))
		}
	}
	return s.ends(either)
}

// unsetName unsets a variable or, if there may be none, the function of that name.
func (s *step) unsetName(word partial.Word, variablesOnly bool) {
	name, _, ok := s.target(word)
	v := s.get(name)
	_, special := dynamic(name)
	switch {
	case !ok:
		s.unsetFunction(word.Text)
	case special || name == "_": // unset RANDOM
		s.problem(UnknownCode, word, "is a variable that the shell maintains, and acts differently once unset")
	case v.attrs.has(readonly):
	case name != word.Text: // unset 'a[1]'
		s.vars.put(name, variable{values: v.values, anyLength: true, attrs: v.attrs})
	case s.unsetMayUncover(name):
		s.vars.put(name, variable{values: anything.values, attrs: exported})
	default:
		surelySet := len(v.values) > 0 && partial.Known(v.values[0])
		if !surelySet && !variablesOnly {
			s.unsetFunction(name)
		}
		s.vars.put(name, variable{})
	}
	if name == "PATH" { // bash then looks in the working directory
		s.searchPath(word.With("."))
	}
}

// unsetMayUncover reports whether unsetting name may bring back a value that
// is hidden by a caller's local, or by the NAME=value of "x=1 f".
func (s *step) unsetMayUncover(name string) bool {
	if s.prefixDepth > 0 {
		return true
	}
	return len(s.frames) > 0 && !s.isLocal(name) && s.hasOuterValue(name)
}
