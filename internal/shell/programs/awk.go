package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

func finishAwk(s *scanner) {
	s.noteAwkFirstField()
	s.addAwkInPlaceEdits()
	for _, option := range s.Options {
		if HasField("-o -p -d", option.name()) && !option.HasValue { // gawk --profile writes awkprof.out
			s.add(use(Write, s.workingDirectory()))
		}
	}
}

// noteAwkFirstField knows the output of "awk -F: '{print $1}'".
func (s *scanner) noteAwkFirstField() {
	if len(s.Operands) != 1 || strings.ReplaceAll(s.Operands[0].Text, " ", "") != "{print$1}" {
		return
	}
	separator, hasSeparator := s.Option("-F")
	hasOnlySeparator := hasSeparator && len(s.Options) == 1
	if len(s.Options) == 0 || hasOnlySeparator {
		s.Prints = FirstField
		s.Separator = cmp.Or(separator.Value.Text, " ")
	}
}

// addAwkInPlaceEdits is for "gawk -i inplace PROGRAM FILE", which rewrites its inputs.
func (s *scanner) addAwkInPlaceEdits() {
	isInPlace := func(library partial.Word) bool { return strings.HasPrefix(path.Base(library.Text), "inplace") }
	if !slices.ContainsFunc(s.values("-i"), isInPlace) || len(s.Operands) == 0 {
		return
	}
	for _, file := range s.Operands[1:] {
		s.add(use(Replace, file))
	}
	if s.Has("-f", "-e") { // the first operand is then a file too
		s.add(use(Replace, s.Operands[0]))
	}
}

// awkInput reads an operand after the program: a file, unless it is NAME=value.
func awkInput(word partial.Word) []Use {
	if name, _, ok := strings.Cut(word.Text, "="); ok && isIdentifier(name) {
		return nil
	}
	return []Use{use(Read, word)}
}
