package programs

import (
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// pythonModule treats "python -m NAME ARGS" as the tool of that name, and the
// module's file as the script that it may be.
func pythonModule(s *scanner) {
	option, given := s.Option("-m")
	if !given {
		return
	}
	module := option.Value
	tool := module
	// "python -m env" does not run env, and must not be read by env's entry.
	hasEntry := lookup(module.Text) != &unlistedProgram
	if hasEntry && !HasField(pythonTools, module.Text) {
		tool.Text += ".py"
	}
	words := append([]partial.Word{tool}, s.Operands...)
	s.Commands = append(s.Commands, Command{Words: words, Tool: true})
	file := strings.ReplaceAll(module.Text, ".", "/") + ".py"
	s.add(use(Script, module.With(file)))
}

// makeOperand reads a target, or a variable as in "make PATH=/tmp".
func makeOperand(word partial.Word) []Use {
	name, value, isAssignment := strings.Cut(word.Text, "=")
	if isAssignment && variableKind(name) != kindNone {
		return Variable(name, word.With(value))
	}
	return possiblePaths(word)
}

// volume reads the HOST:CONTAINER of "docker run -v".
func volume(word partial.Word) []Use {
	host, _, _ := strings.Cut(word.Text, ":")
	return []Use{use(Read, word.With(host))}
}
