package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// builtin applies a builtin that acts on the shell, or reports false.
func (s *step) builtin(name string, call invocation, byPath bool) (flow, bool) {
	args := call.words[1:]
	if name == "test" || name == "[" {
		s.test(name, args)
		return s.ends(either), true
	}
	if byPath {
		return nil, false
	}
	f := s.stateBuiltin(name, call, args)
	if f == nil {
		f = s.controlBuiltin(call.words[0], args)
	}
	return f, f != nil
}

// stateBuiltin applies a builtin that changes variables, options or the directory; for any other it returns nil.
func (s *step) stateBuiltin(name string, call invocation, args []partial.Word) flow {
	switch name {
	case "cd":
		return s.cd(call.words[0], args)
	case "pushd", "popd":
		return s.directoryStack(call.words[0], args)
	case "dirs":
		if len(args) > 0 {
			s.vars.put(dirStackKey, anything)
		}
	case "pwd":
		s.print(s.workingDirectory(args, call.noBuiltin))
		return s.ends(succeeded)
	case "export", "declare", "typeset", "local", "readonly":
		if len(args) == 0 || strings.HasPrefix(args[0].Text, "-") {
			s.print(unknownOutput)
		}
		return s.declare(call)
	case "unset":
		return s.unset(args)
	case "set", "shopt":
		return s.setOptions(call.words[0], args)
	case "shift":
		return s.shift(args)
	case "read":
		return s.read(call.words[0], args)
	case "mapfile", "readarray":
		return s.mapfile(call.words[0], args)
	case "let":
		return s.let(args)
	case "printf":
		return s.printfVariable(args)
	case "getopts":
		s.vars.put("OPTARG", scalar(partial.Any))
		if len(args) > 1 {
			s.assignTo(args[1], args[1].With(partial.Any))
		}
	case "wait":
		if variable, ok := waitOptions(args).Option("-p"); ok {
			s.assignTo(variable.Value, variable.Value.With(partial.Count))
		}
	default:
		return nil
	}
	s.print(unknownOutput)
	return s.ends(either)
}

var waitOptions = programs.Builtin("-f -n -p=")

// controlBuiltin applies a builtin that decides what runs next; for any other it returns nil.
func (s *step) controlBuiltin(name partial.Word, args []partial.Word) flow {
	switch name.Text {
	case "true", ":":
		return s.ends(succeeded)
	case "false":
		return s.ends(failed)
	case "exit":
		if len(args) > 1 { // too many arguments
			s.mayAbort()
		}
		return s.ends(exited)
	case "return":
		if len(s.frames) == 0 {
			return s.ends(failed)
		}
		if len(args) > 1 {
			s.mayAbort()
		}
		return s.ends(returned)
	case "break":
		return s.leaveLoop(broke, args)
	case "continue":
		return s.leaveLoop(continued, args)
	case "eval":
		return s.eval(args)
	case "source", ".":
		return s.sourceFile(name, args)
	case "trap":
		return s.trap(args)
	case "alias":
		for _, arg := range args {
			if strings.Contains(arg.Text, "=") || partial.HasAny(arg.Text) {
				s.problem(UnknownCode, arg, "changes which command runs in a way that is not followed")
			}
		}
	}
	return nil
}

// leaveLoop applies break or continue.
func (s *step) leaveLoop(how status, args []partial.Word) flow {
	if s.loops == 0 { // an error, or the end of a subshell in a loop
		return append(s.ends(either), s.ends(exited)...)
	}
	f := flow{{world: s.world, status: how, loops: 1}}
	if len(args) > 0 {
		count, err := strconv.Atoi(args[0].Text)
		f[0].loops = min(count, s.loops)
		if err != nil || count < 1 || len(args) > 1 {
			s.problem(UnknownCode, args[0], "is not a known number of loops")
		}
	}
	return f
}

var printfOptions = programs.Builtin("-v=")

// printfVariable applies printf -v, and returns nil for a printf that only prints.
func (s *step) printfVariable(args []partial.Word) flow {
	call := printfOptions(args)
	firstMayBeOption := len(call.Unsure) > 0 && call.Unsure[0] == args[0]
	if firstMayBeOption && mayBeSeveral(args) { // printf "$x" 'a[$(cmd)]' y
		s.problem(UnknownCode, args[0], "could be printf's -v, where a subscript can run a command")
	}
	if len(call.Operands) > 1 && strings.Contains(strings.ReplaceAll(call.Operands[0].Text, "%%", ""), "%n") {
		s.problem(UnknownCode, call.Operands[0], "assigns to a variable with %n")
	}
	variable, ok := call.Option("-v")
	if !ok {
		return nil
	}
	before := s.world
	text, _, _ := strings.Cut(printf(call.Operands), "\x00")
	s.assignTo(variable.Value, variable.Value.With(text))
	if len(call.Operands) == 0 || len(call.Options) > 1 {
		return append(s.ends(either), before.ends(failed)...)
	}
	return s.ends(either)
}

func (s *step) shift(args []partial.Word) flow {
	v := s.get(argumentsKey)
	count := 1
	var err error
	if len(args) > 0 {
		count, err = strconv.Atoi(args[0].Text)
	}
	switch {
	case err != nil || v.anyLength || len(args) > 1:
		v.anyLength = true
	case count < 0 || count > len(v.values):
		return s.ends(failed)
	default:
		v.values = v.values[count:]
	}
	s.vars.put(argumentsKey, v)
	return s.ends(either)
}
