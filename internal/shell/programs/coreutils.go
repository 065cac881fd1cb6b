package programs

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// ddOperands reads dd's if=FILE and of=FILE.
func ddOperands(s *scanner) {
	for _, word := range s.Operands {
		key, value, _ := strings.Cut(word.Text, "=")
		switch {
		case key == "if":
			s.add(use(Read, word.With(value)))
		case key == "of":
			s.add(use(Write, word.With(value)))
		case !partial.Tame(key), mayBeAnyWords(word): // dd "$x", dd bs=$x
			s.add(unknown(UnknownPath, word, "could be if= or of="))
		}
	}
}

// parseKill takes only the first word for a signal, so that the -1 of
// "kill -9 -1" is an operand, as it is to kill.
func parseKill(s *scanner, args []partial.Word) {
	for i, word := range args {
		leadsOthers := i == 0 && len(args) > 1                   // kill -9 PID
		namesSignal := i == 1 && HasField("-s -n", args[0].Text) // kill -s KILL PID
		switch {
		case partial.HasAny(word.Text):
			if leadsOthers || namesSignal { // but not the lone word of kill $(cat dev.pid)
				s.Unsure = append(s.Unsure, word)
			}
			s.Positionals = append(s.Positionals, Positional{Word: word})
		case leadsOthers && strings.HasPrefix(word.Text, "-"):
			s.Options = append(s.Options, signalOption(word.Text))
		case namesSignal:
			s.Options = append(s.Options, signalOption("-"+word.Text))
		default:
			s.Positionals = append(s.Positionals, Positional{Word: word})
		}
	}
}

// signalOption lets a rule say --signal for any signal that has an effect.
func signalOption(name string) Option {
	names := []string{strings.ToUpper(name), "--signal"}
	switch name {
	case "-0", "-l", "-L", "-s", "-n":
		names = names[:1]
	case "-1": // in a rule, -1 is the operand that means every process
		names[0] = "-HUP"
	}
	return Option{Names: names, Known: true}
}

// parseChmod keeps the mode of "chmod -x file" from being taken for options.
func parseChmod(s *scanner, args []partial.Word) {
	if slices.ContainsFunc(args, isDashMode) {
		others := slices.DeleteFunc(slices.Clone(args), isDashMode)
		placeholder := s.name.With("mode")
		args = append([]partial.Word{placeholder}, others...)
	}
	s.scan(args)
}

func isDashMode(word partial.Word) bool {
	mode, hasDash := strings.CutPrefix(word.Text, "-")
	if !hasDash || mode == "" || mode[0] == '-' {
		return false
	}
	return strings.Trim(mode, "-+=,ugoarwxXst01234567") == ""
}

const whyBackupElsewhere = "puts the backup in another place"

// backupSuffix refuses "cp -b -S /../x", which puts the backup in another directory.
func backupSuffix(s *scanner) {
	option, given := s.Option("-S")
	if !given {
		return
	}
	if suffix := option.Value; strings.Contains(suffix.Text, "/") || !partial.Tame(suffix.Text) {
		s.add(unknown(UnknownPath, suffix, whyBackupElsewhere))
	}
}

// diffInDirectory adds DIR/FILE, which "diff FILE DIR" and "diff DIR FILE" read.
func diffInDirectory(s *scanner) {
	if len(s.Operands) != 2 {
		return
	}
	for i, file := range s.Operands {
		other := s.Operands[1-i]
		base := path.Base(file.Text)
		hasName := base != ".." && partial.Known(base)
		otherMayBeDir := other.Text != "-" && !strings.HasPrefix(other.Text, "/dev/")
		if hasName && otherMayBeDir {
			s.add(use(Read, other.With(other.Text+"/"+base)))
		}
	}
}

// splitPieces is for "split FILE", whose pieces go to the working directory unless a prefix follows.
func splitPieces(s *scanner) {
	if len(s.Operands) < 2 {
		s.add(use(Write, s.workingDirectory()))
	}
}

// printsEnvironment is for printenv, set and export, which print every variable unless they are given a name.
func printsEnvironment(s *scanner) {
	hasOtherTask := func(word partial.Word) bool { return !HasField("-p -0 --null", word.Text) }
	if !slices.ContainsFunc(s.Operands, hasOtherTask) {
		s.Traits |= PrintsEnvironment
	}
}

// patchToStdout is for "patch -o - FILE", which changes nothing. Under -b it would still make a backup.
func patchToStdout(s *scanner) {
	if file, _ := s.Option("-o"); file.Value.Text == "-" && !s.Has("-b", "--backup") {
		s.dropWriteToWorkingDirectory()
	}
}
