package effects

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// options are the settings of set and shopt that change what a command does.
type options uint16

const (
	noGlob options = 1 << iota
	nullGlob
	dotGlob
	globStar
	noCaseGlob
	extGlob
	allExport
	physicalCd
	errExit
)

// shellOptions has every option that is followed; those with no bit make no
// difference here. Any other is reported.
var shellOptions = []struct {
	names string
	bit   options
}{
	{"-f noglob", noGlob},
	{"nullglob", nullGlob},
	{"dotglob", dotGlob},
	{"globstar", globStar},
	{"nocaseglob", noCaseGlob},
	{"extglob", extGlob},
	{"-a allexport", allExport},
	{"-P physical", physicalCd},
	{"-e errexit", errExit},
	{`-u nounset -x xtrace -v verbose -E errtrace -T functrace -C noclobber -m monitor -b notify -h hashall -n noexec
		pipefail inherit_errexit huponexit checkwinsize shift_verbose`, 0},
}

// has reports whether any of the given options is on.
func (o options) has(some options) bool { return o&some != 0 }

// harmlessWhenOff are options that are not followed, and that a command may still turn off.
const harmlessWhenOff = "-H histexpand history posix expand_aliases failglob nocasematch lastpipe"

func (s *step) setOption(name partial.Word, on bool) {
	s.zshOption(name)
	for _, option := range shellOptions {
		if !isOneOf(option.names, name.Text) {
			continue
		}
		if on {
			s.opts |= option.bit
		} else {
			s.opts &^= option.bit
		}
		return
	}
	if on || !isOneOf(harmlessWhenOff, name.Text) {
		s.problem(UnknownCode, name, "is a shell option whose effect is not followed")
	}
}

// isFlagGroup reports whether text is like -eu or +x.
func isFlagGroup(text string) bool { return len(text) > 1 && strings.ContainsAny(text[:1], "-+") }

// shellFlags applies the leading options of set or of a shell's command line,
// where the letters in own mean something else. It returns those of them that
// were given, and the words after the options.
func (s *step) shellFlags(args []partial.Word, own string) (given string, rest []partial.Word, ended bool) {
	for len(args) > 0 {
		word := args[0]
		if word.Text == "--" || word.Text == "-" {
			return given, args[1:], word.Text == "--"
		}
		if !isFlagGroup(word.Text) {
			break
		}
		args = args[1:]
		for _, letter := range []byte(word.Text[1:]) {
			switch on := word.Text[0] == '-'; {
			case strings.IndexByte(own, letter) >= 0:
				given += string(letter)
			case letter != 'o' && letter != 'O':
				s.setOption(word.With("-"+string([]byte{letter})), on)
			case len(args) > 0: // -o pipefail
				s.setOption(args[0], on)
				args = args[1:]
			}
		}
	}
	return given, args, false
}

// setOptions applies set or shopt.
func (s *step) setOptions(name partial.Word, args []partial.Word) flow {
	if mayPrintOptions(name.Text, args) {
		s.print(unknownOutput)
	}
	if name.Text == "shopt" {
		s.shopt(args)
		return s.ends(either)
	}
	_, rest, ended := s.shellFlags(args, "")
	if len(rest) > 0 && !ended && strings.HasPrefix(rest[0].Text, partial.Any) {
		s.problem(UnknownCode, rest[0], "could be a shell option")
	}
	if len(rest) > 0 || ended {
		s.vars.put(argumentsKey, listOf(rest))
	}
	return s.ends(either)
}

// mayPrintOptions is true for "set", "set -o" and "shopt extglob".
func mayPrintOptions(builtin string, args []partial.Word) bool {
	if len(args) == 0 || strings.HasSuffix(args[len(args)-1].Text, "o") {
		return true
	}
	return builtin == "shopt" && args[0].Text != "-s" && args[0].Text != "-u"
}

func (s *step) shopt(args []partial.Word) {
	flags := ""
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		flags += args[0].Text
		args = args[1:]
	}
	sets, unsets := strings.Contains(flags, "s"), strings.Contains(flags, "u")
	for _, option := range args {
		if sets || unsets || !partial.Known(flags+option.Text) {
			s.setOption(option, !unsets)
		}
	}
}
