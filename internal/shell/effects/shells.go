package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// startShell keeps of the world what a new shell inherits, and sets its $0 and its arguments.
func (s *step) startShell(name string, args []partial.Word) {
	inheritedPWD := s.text("PWD")
	if s.pwd == "" { // this is the first shell
		inheritedPWD, _ = s.in.LookupEnv("PWD")
	}
	s.dropUnexported()
	s.pwd = s.startingPWD(inheritedPWD)
	s.opts = 0
	if name != partial.Any {
		s.vars.put("0", scalar(name))
	} else {
		s.vars.remove("0")
	}
	if len(args) > 0 {
		s.vars.put(argumentsKey, listOf(args))
	}
}

// dropUnexported removes what does not pass to a new shell through the environment.
func (s *step) dropUnexported() {
	for key := range s.vars.keys() {
		s.spend(wordWork)
		v, _ := s.vars.get(key)
		kind := kindOfKey(key)
		isResetAtStart := key == "IFS" || key == "PWD" || key == "_"
		surelyArray := v.isArray() && !v.anyLength // bash exports no array
		switch {
		case kind == madeDirKey:
		case kind == shellStateKey || isResetAtStart:
			s.vars.remove(key)
		case kind == definitionKey && !v.attrs.has(exported):
			s.vars.remove(key)
		case kind == definitionKey && s.posix: // after export -f, dash lacks the function and bash as sh has it
			s.vars.put(key, anything)
		case !v.attrs.has(exported) || surelyArray:
			s.vars.put(key, variable{})
		default:
			v.attrs = exported
			s.vars.put(key, v)
		}
	}
}

// startingPWD returns a new shell's $PWD. It keeps the inherited one only if that leads to its directory.
func (s *step) startingPWD(inherited string) string {
	switch {
	case inherited == partial.Any:
		return partial.Any
	case inherited == s.dir || !path.IsAbs(inherited):
		return s.dir
	case partial.Known(inherited) && !slices.Contains(s.resolve(inherited, true), s.dir):
		return s.dir
	case path.Clean(inherited) != inherited:
		return partial.Any
	}
	return inherited
}

// inNewShell runs walk as a shell of its own, of which only the output comes back.
func (s *step) inNewShell(posix bool, walk func(*step) flow) flow {
	frames, prefixed := s.frames, s.prefixDepth
	s.frames, s.prefixDepth = nil, 0
	defer func() { s.frames, s.prefixDepth = frames, prefixed }()
	return s.subshell(s.world, func(child world) flow {
		child.posix, child.zsh = posix, false
		return walk(s.fork(child))
	})
}

// hookArgument stands for the files of its own that a program gives a pager or
// an editor. They may be changed, but not run.
const hookArgument = partial.Name + ".argument"

// shellCommand runs text as a program does through "sh -c", with args added.
func (s *step) shellCommand(text partial.Word, args []partial.Word) {
	s.inNewShell(true, func(shell *step) flow {
		shell.fds = shell.fds.with(0, descriptor{})
		if len(args) > 0 {
			text.Text += ` "$@"`
		}
		shell.startShell("sh", args)
		return s.evaluate(text, shell.world)
	})
	s.print(unknownOutput)
}

// A shellMode says where a shell's command line tells it to take its commands from.
type shellMode struct {
	command    bool // -c: from the first operand
	stdin      bool // -s: from standard input
	syntaxOnly bool // -n: it runs none
}

// startupFlags applies a shell's short options, and returns its operands.
func (s *step) startupFlags(args []partial.Word) (shellMode, []partial.Word) {
	notOptionsOfSet := "csln" // -l, a login shell, makes no difference here
	if s.zsh {
		notOptionsOfSet += "f" // nor does skipping the startup files
	}
	given, operands, _ := s.shellFlags(args, notOptionsOfSet)
	return shellMode{
		command:    strings.Contains(given, "c"),
		stdin:      strings.Contains(given, "s"),
		syntaxOnly: strings.Contains(given, "n"),
	}, operands
}

// nestedShell follows the command line of bash or sh.
func (s *step) nestedShell(name partial.Word, args []partial.Word, posix bool) flow {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "--") && args[0].Text != "--" {
		switch args[0].Text {
		case "--version", "--help":
			s.print(unknownOutput)
			return s.ends(either)
		case "--norc", "--noprofile", "--login", "--verbose", "--noediting":
		default:
			s.problem(UnknownCode, args[0], "is a shell option whose effect is not followed")
		}
		args = args[1:]
	}
	return s.inNewShell(posix, func(shell *step) flow {
		shell.opts = 0
		shell.zsh = strings.HasPrefix(name.Text, "zsh")
		mode, operands := shell.startupFlags(args)
		switch {
		case mode.command && len(operands) == 0:
			return shell.ends(failed)
		case mode.command:
			return shell.runCommandString(name, operands)
		case mode.stdin || len(operands) == 0:
			shell.startWithOptions(name, operands)
			return shell.runScript(name, name.With("/dev/stdin"), nil)
		case mode.syntaxOnly:
			s.access(Access{Path: operands[0], Program: name.Text})
			return shell.ends(either)
		}
		shell.startWithOptions(operands[0], operands[1:])
		return shell.runScript(name, operands[0], operands[1:])
	})
}

// runCommandString follows "sh -c SCRIPT [NAME [ARG...]]".
func (s *step) runCommandString(shell partial.Word, operands []partial.Word) flow {
	script := operands[0]
	if script.Loose {
		script.Text = partial.Any
	}
	if len(operands) > 1 {
		s.startWithOptions(operands[1], operands[2:])
	} else {
		s.startWithOptions(shell, nil)
	}
	return s.evaluate(script, s.world)
}

// startWithOptions is startShell for a shell whose command line has already set options.
func (s *step) startWithOptions(zero partial.Word, args []partial.Word) {
	if zero.Loose { // it may be several words, of which the rest are arguments
		args = append([]partial.Word{zero}, args...)
	}
	opts := s.opts
	s.startShell(zero.Text, args)
	s.opts = opts
}
