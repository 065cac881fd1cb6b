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
	words := s.Commands[0].Words
	script := words[0]
	for _, word := range words[1:] {
		script.Text += " " + word.Text
		script.End = word.End
	}
	s.Commands = nil
	s.add(use(Shell, script))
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
