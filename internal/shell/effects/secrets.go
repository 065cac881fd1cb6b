package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// A command that shows a credential from the environment counts as "printenv NAME", so that the rules for that apply.

// followShownSecrets adds a printenv for each credential that the call would show.
func (s *step) followShownSecrets(program partial.Word, args []partial.Word, call *programs.Invocation) {
	var names []string
	switch program.Text {
	case "echo", "printf":
		if len(args) == 0 || args[0].Text != "-v" {
			names = s.expandedVariables()
		}
	case "declare", "typeset":
		if len(args) > 0 && args[0].Text == "-p" {
			for _, arg := range args[1:] {
				names = append(names, arg.Text)
			}
		}
	case "grep", "egrep", "rg":
		names = s.soughtInEnvironment(args, call)
	}
	for _, name := range names {
		_, isCommandsOwn := s.vars.get(name)
		if name != strings.ToUpper(name) || !secrets.IsName(name) || isCommandsOwn || !s.showsOutput() {
			continue
		}
		if s.in.Hides == nil || !s.in.Hides(name) {
			s.actsAs(program.With("printenv"), name)
		}
	}
}

// showsOutput reports whether stdout goes to the caller, and not to a pipe or a file.
func (s *step) showsOutput() bool {
	out := s.fds[1]
	return !out.captured && (out.file == "" || isOneOf("/dev/stdout /dev/stderr /dev/tty", out.file))
}

// expandedVariables returns the variables whose whole value is among the statement's
// arguments. That leaves out ${#x}, ${x:+set} and ${x:0:4}.
func (s *step) expandedVariables() (names []string) {
	call, ok := s.stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	visit := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word, *syntax.DblQuoted:
			return true
		case *syntax.ParamExp:
			onlyTests := node.Exp != nil && strings.HasSuffix(node.Exp.Op.String(), "+")
			if node.Param != nil && !node.Length && node.Slice == nil && node.Repl == nil && !onlyTests {
				names = append(names, node.Param.Value)
			}
			return true
		}
		return false
	}
	for _, word := range call.Args {
		s.spend(1)
		syntax.Walk(word, visit)
	}
	return names
}

// soughtInEnvironment returns TOKEN for "env | grep -i token".
func (s *step) soughtInEnvironment(args []partial.Word, call *programs.Invocation) (names []string) {
	hidesValues := call.Has("-q", "-c", "-l", "-o", "-v", "--quiet", "--count")
	if hidesValues || !s.provenanceOfInput(0).Has(programs.PrintsEnvironment) || s.isCutToNames() {
		return nil
	}
	notInName := func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') }
	for _, arg := range args {
		names = append(names, strings.FieldsFunc(strings.ToUpper(arg.Text), notInName)...)
	}
	return names
}

// isCutToNames reports whether an earlier stage may have taken the values out, as in "env | cut -d= -f1 | grep KEY".
func (s *step) isCutToNames() bool {
	const longestPipeline = 8
	return slices.ContainsFunc(s.Runs[max(0, len(s.Runs)-longestPipeline):], func(run Run) bool {
		return isOneOf("cut sed awk", run.Name.Text)
	})
}
