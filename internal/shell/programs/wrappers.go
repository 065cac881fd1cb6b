package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// finishEnv is for a bare "env", which prints every variable, and for "env -i" and "env -", which hide them.
func finishEnv(s *scanner) {
	if len(s.Commands) == 0 {
		s.Traits |= PrintsEnvironment
	}
	startsWithDash := len(s.Operands) > 0 && s.Operands[0].Text == "-"
	if s.Has("-i") || startsWithDash {
		s.Uses = slices.Insert(s.Uses, 0, use(Unset, s.name.With("")))
	}
}

// maxSplitStrings bounds the work for "env -S -S-S-S...".
const maxSplitStrings = 8

// splitString takes the value of "env -S 'A=1 ls -l'" as further arguments.
func (s *scanner) splitString(word partial.Word) {
	isPlain := partial.Tame(word.Text) && !strings.ContainsAny(word.Text, `\'"$#`)
	if !isPlain || s.splitStrings > maxSplitStrings {
		s.add(unknown(UnknownCode, word, "has quotes or variables that only env would read"))
		return
	}
	s.splitStrings++
	var words []partial.Word
	for field := range strings.FieldsSeq(word.Text) {
		words = append(words, word.With(field))
	}
	s.rest = append(words, s.rest...)
}

// watchCommand is for "watch ls '|' wc", which joins its words and hands them to
// sh. Under -x it runs them as they are.
func watchCommand(s *scanner) {
	if len(s.Commands) == 0 || s.Has("-x") {
		return
	}
	s.add(use(Shell, joined(s.Commands[0].Words)))
	s.Commands = nil
}

// joined returns words as the one text that a program hands to sh.
func joined(words []partial.Word) (script partial.Word) {
	if len(words) == 0 {
		return script
	}
	script = words[0]
	for _, word := range words[1:] {
		script.Text += " " + word.Text
		script.End = word.End
	}
	return script
}

// Wrapped returns what a program that the policy calls a wrapper may run: commands, or a script for sh.
func Wrapped(name string, args []partial.Word) (commands []Command, script partial.Word) {
	if name == "rtk" {
		return wrappedByRTK(args)
	}
	// A word after an option may be its value, so it needs no listing, and the command may come later.
	mayBeValue := false
	for i, word := range args {
		if isOption(word.Text) {
			mayBeValue = word.Text != "--" && !strings.Contains(word.Text, "=")
			continue
		}
		if name, _, assigns := strings.Cut(word.Text, "="); assigns && !strings.Contains(name, "/") { // as env takes
			continue
		}
		commands = append(commands, Command{Words: args[i:], Tool: mayBeValue || len(commands) > 0})
		if !mayBeValue {
			break
		}
		mayBeValue = false
	}
	return commands, script
}

// rtkCommands are the subcommands that rtk carries out itself. Any other names a program.
const rtkCommands = `read smart json deps env log gain cc-economics config discover session telemetry learn init
	pipe trust untrust verify hook hook-audit rewrite lint format help`

func wrappedByRTK(args []partial.Word) (commands []Command, script partial.Word) {
	args = afterFlags(args)
	if len(args) == 0 || HasField(rtkCommands, args[0].Text) {
		return nil, script
	}
	rest := afterFlags(args[1:])
	switch subcommand := args[0].Text; {
	case subcommand == "run" && len(args) > 1 && strings.HasPrefix(args[1].Text, "--command="):
		return nil, args[1].With(strings.TrimPrefix(args[1].Text, "--command="))
	case HasField("err test summary run", subcommand), subcommand == "proxy" && len(rest) < 2:
		return nil, joined(rest)
	case subcommand == "proxy":
		args = rest
	}
	return []Command{{Words: args}}, script
}

// afterFlags drops the leading options, for a program none of whose options takes a value.
func afterFlags(args []partial.Word) []partial.Word {
	for len(args) > 0 && isOption(args[0].Text) {
		args = args[1:]
	}
	return args
}

// interactiveShell is for "sudo -i" and a bare "su", which start a shell.
func interactiveShell(s *scanner) {
	asksForShell := s.Has("-s", "-i", "-e")
	hasOtherTask := len(s.Commands) > 0 || s.Has("-c", "-l", "-v", "-k", "--help", "--version")
	if asksForShell || !hasOtherTask {
		s.add(unknown(UnknownCode, s.name, "starts a shell whose input cannot be seen"))
	}
}

// flockCommand is for "flock FILE -c TEXT", whose option follows the operand.
func flockCommand(s *scanner) {
	if len(s.Commands) != 1 {
		return
	}
	words := s.Commands[0].Words
	if len(words) == 2 && HasField("-c --command", words[0].Text) {
		s.Commands = nil
		s.add(use(Shell, words[1]))
	}
}

// fileOrPipe reads the value of "strace -o", which is a command after | or !.
func fileOrPipe(word partial.Word) []Use {
	if strings.HasPrefix(word.Text, "|") || strings.HasPrefix(word.Text, "!") {
		return []Use{use(Shell, word.With(word.Text[1:]))}
	}
	return []Use{use(Write, word)}
}

// shellOrStdin reads the operand of "shellguard run", where "-" takes the command from stdin.
func shellOrStdin(word partial.Word) []Use {
	if word.Text == "-" {
		return unknownCode(word)
	}
	return []Use{use(Shell, word)}
}
