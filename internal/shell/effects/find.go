package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// find applies -delete and -exec to each name that may be found, and prints the names.
func (s *step) find(name partial.Word, call *programs.Invocation) {
	files := s.listed(call.Operands, call)
	for _, file := range files {
		found := call.Operands[0].With(file)
		if call.Has("-delete") && file != "." {
			s.apply(name.Text, programs.Use{Role: programs.Remove, Word: found})
		}
		for _, command := range call.Commands {
			if !command.InDir {
				s.repeatedly(substitute(command.Words, "{}", file))
				continue
			}
			inside := s.fork(s.world) // -execdir
			inside.dir = s.chooseDir(path.Dir(strings.TrimSuffix(file, "/")) + "/")
			inside.repeatedly(substitute(command.Words, "{}", "./"+path.Base(file)))
			s.print(unknownOutput)
		}
	}
	if len(files) == 0 { // dead code is checked too
		for _, command := range call.Commands {
			s.repeatedly(substitute(command.Words, "{}", partial.Name))
		}
	}
	printsMore := call.Has("-print", "-print0", "-printf", "-ls", "-fprint", "-fprintf", "-fprint0", "-fls")
	switch {
	case call.Prints == programs.Listing:
		s.print(listing(files))
	case len(call.Commands) == 0 || printsMore:
		s.print(unknownOutput)
	}
}

// substitute returns words with text in place of the placeholder, such as {}.
func substitute(words []partial.Word, placeholder, text string) []partial.Word {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.Contains(word.Text, placeholder) {
			words[i].Text = strings.ReplaceAll(word.Text, placeholder, text)
		}
	}
	return words
}

// repeatedly runs a wrapped command that may run any number of times.
func (s *step) repeatedly(words []partial.Word) {
	before := s.out
	s.out = stream{}
	s.wrapped(words, false)
	printed := stream{}.join(s.out)
	s.out = before
	s.print(printed)
}
