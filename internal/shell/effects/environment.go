package effects

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// exported reports what a variable in the environment leads programs to do.
func (s *step) exported(name string, value partial.Word) {
	s.applyVariable(name, value, programs.Variable(name, value))
}

// prefix applies NAME=value before a command.
func (s *step) prefix(name string, value partial.Word) {
	s.applyVariable(name, value, programs.Prefix(name, value))
	if v := s.get(name); v.attrs.has(integer | readonly | transformed | array | associative) {
		s.assign(name, value)
		value.Text = partial.Any
	}
	s.vars.put(name, variable{values: []string{value.Text}, attrs: exported})
}

// applyVariable reports the uses that the tables give for a variable's value.
func (s *step) applyVariable(name string, value partial.Word, uses []programs.Use) {
	for _, use := range uses {
		switch use.Role {
		case programs.Loader:
			s.problem(LoaderVariable, value.With(name), "")
			s.possiblePaths(name, value)
		case programs.Startup:
			s.problem(StartupVariable, value.With(name), "")
		case programs.Prompt:
			if !isPlainPrompt(value.Text) { // PS4='$(cmd)'; set -x
				s.problem(UnknownCode, value, "is expanded for each traced command, and can run others")
			}
		case programs.SearchPath:
			s.searchPath(value)
		default:
			put(&s.programVariables, name, value.Span)
			s.apply(name, use)
		}
	}
}

// inheritedVariables applies again, where a program starts, the variables that
// name a file or a command: a relative one means something else there.
func (s *step) inheritedVariables() {
	programVariables := s.programVariables
	s.programVariables = nil // a pager does not start itself
	defer func() { s.programVariables = programVariables }()
	for _, name := range slices.Sorted(maps.Keys(programVariables)) {
		if v := s.get(name); v.attrs.has(exported) && len(v.values) > 0 {
			value := partial.Word{Text: v.values[0], Span: programVariables[name], Expanded: true}
			for _, use := range programs.Variable(name, value) {
				s.apply(name, use)
			}
		}
	}
}

// isPlainPrompt reports whether a prompt expands nothing but $name and ${name}.
func isPlainPrompt(text string) bool {
	if !partial.Tame(text) || strings.ContainsAny(text, "`\\([@!=") {
		return false
	}
	for _, after := range strings.Split(text, "${")[1:] {
		if name, _, closed := strings.Cut(after, "}"); !closed || !syntax.ValidName(name) {
			return false
		}
	}
	return true
}

// searchPath checks the entries that a new PATH adds to shellguard's own.
func (s *step) searchPath(value partial.Word) {
	known := strings.Split(s.in.TrustedPath, ":")
	for entry := range strings.SplitSeq(value.Text, ":") {
		if !slices.Contains(known, entry) {
			s.access(Access{Path: value.With(entry), Program: "PATH"})
		}
	}
}

// environment applies env's NAME=value, -u NAME and -i.
func (s *step) environment(use programs.Use) {
	name, value, _ := strings.Cut(use.Text, "=")
	switch {
	case !partial.Known(name):
		s.problem(UnknownCode, use.Word, "could name any variable")
	case use.Role == programs.Unset && name == "": // env -i
		for key := range s.vars.keys() {
			if kindOfKey(key) != madeDirKey {
				s.vars.remove(key)
			}
		}
		s.emptyEnv = true
		s.vars.put("PWD", variable{})
	case use.Role == programs.Unset:
		s.vars.put(name, variable{})
		if strings.HasPrefix(name, "BASH_FUNC_") {
			s.problem(StartupVariable, use.With(name), "")
		}
	case use.Text != "-" && !isReservedName(name):
		s.vars.put(name, variable{})
		s.prefix(name, use.With(value))
	case strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(value, "() {"): // bash imports it as a function
		s.problem(StartupVariable, use.With(name), "")
	}
}
