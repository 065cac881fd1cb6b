package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// isOption reports whether text is an option whose name is known before the
// command runs. "--output=$x" is one; "--$x" and "-" are not.
func isOption(text string) bool {
	if len(text) < 2 || text[0] != '-' {
		return false
	}
	name := text[:2]
	if name == "--" {
		name, _, _ = strings.Cut(text, "=")
	}
	return !partial.HasAny(name)
}

// dashlessOptions reads the first word of "tar czf out.tgz dir" as -c -z -f.
func (s *scanner) dashlessOptions() {
	if len(s.rest) == 0 {
		return
	}
	word := s.rest[0]
	if strings.HasPrefix(word.Text, "-") || !partial.Known(word.Text) {
		return
	}
	s.next()
	for i := range len(word.Text) {
		s.option(word, "-"+word.Text[i:i+1], "", false)
	}
}

// maxShortOptions bounds the work for one word.
const maxShortOptions = 1024

// shortOptions reads a word of one-letter options, such as -rf or -ofile.
func (s *scanner) shortOptions(word partial.Word) {
	text := word.Text
	if s.findOption(text) != nil || s.isWordFlag(text) { // one option, even if it is long like zip's -TT
		s.option(word, text, "", false)
		return
	}
	afterUnknownLetter := false
	for i := 1; i < len(text); i++ {
		letter, rest := text[i:i+1], text[i+1:]
		name := "-" + letter
		spec := s.findOption(name)
		switch {
		case letter == partial.Any: // -r"$x"
			s.checkUncertain(word, true)
			return
		case spec != nil && spec.kinds != nil: // -ofile
			if afterUnknownLetter && s.takesValueInDoubt() { // xxd -ps
				s.afterUnknownOption = false
				return
			}
			s.option(word, name, rest, rest != "")
			return
		case spec == nil && s.mayBeAttachedPath(rest, i):
			s.apply(kindPath, word.With(rest))
		}
		afterUnknownLetter = afterUnknownLetter || spec == nil && !s.isFlag(name)
		if isOneOf(text[i], "/=,") { // not options after all: -Wl,/lib
			s.apply(kindPath, word)
			return
		}
		if i > maxShortOptions {
			s.add(unknown(UnknownCode, word, "has too many options to follow"))
			return
		}
		s.option(word, name, "", false)
	}
}

// mayBeAttachedPath reports whether rest, which follows an unknown option that
// is the nth letter of its word, could be a path given to that option.
func (s *scanner) mayBeAttachedPath(rest string, n int) bool {
	switch {
	case n == 1 && s.Traits.Has(Untabled): // tool -ofile
		return true
	case n <= 2 && strings.HasPrefix(rest, "/"): // -I/usr/include
		return true
	}
	return strings.HasPrefix(rest, "..") // -I../include
}

// findOption returns the option with exactly that name, or nil.
func (s *scanner) findOption(name string) *optionSpec {
	hasSpareDash := s.Traits.Has(SingleDash) && strings.HasPrefix(name, "--") // go test --run
	if hasSpareDash && s.spec.options[name] == nil {
		name = name[1:]
	}
	if spec := s.spec.options[name]; spec != nil {
		return spec
	}
	for _, parent := range slices.Backward(s.inherited) {
		if spec := parent.options[name]; spec != nil {
			return spec
		}
	}
	return nil
}

// isFlag reports whether an option that entry.options lacks is known to take no value.
func (s *scanner) isFlag(name string) bool {
	isCount := len(name) == len("-5") && isDigit(name[1]) && !s.Traits.Has(Untabled) // head -5
	isNegation := s.Traits.Has(Git) && strings.HasPrefix(name, "--no-")
	asksForHelp := name == "--help" || name == "--version"
	if isCount || isNegation || asksForHelp || s.spec.hasFlag(name) {
		return true
	}
	return slices.ContainsFunc(s.inherited, func(parent *spec) bool { return parent.hasFlag(name) })
}

// isWordFlag reports whether text is one flag with a single dash, as gcc's -shared is.
func (s *scanner) isWordFlag(text string) bool {
	_, words, _ := strings.Cut(s.spec.flags, " ")
	return HasField(words, text)
}

// cancelNegated drops the option that --no-NAME takes back: git clean -fn --no-dry-run
func (s *scanner) cancelNegated(negation string) {
	rest, isNegation := strings.CutPrefix(negation, "--no-")
	if !isNegation || rest == "" || !s.Traits.Has(Negates) {
		return
	}
	s.cancel("--" + rest)
}

// turnsOff reports whether the value that is attached to a flag switches it off, as in --dry-run=false.
// Programs differ on what else is false, so any other value but "true" is read both ways.
func (s *scanner) turnsOff(value string) bool {
	return value == "false" || value != "true" && s.takesValueInDoubt()
}

// cancel drops the options so far that have the given long name.
func (s *scanner) cancel(name string) {
	s.Options = slices.DeleteFunc(s.Options, func(option Option) bool {
		// One entry may join several options, as in -f|--force|--discard-changes.
		long := option.given
		if !strings.HasPrefix(long, "--") && len(option.Names) > 1 {
			long = option.Names[1]
		}
		isAbbreviated := s.findOption(name) == nil && strings.HasPrefix(long, name)
		return long == name || isAbbreviated || option.Abbreviation != "" && slices.Contains(option.Names, name)
	})
}

// findAbbreviated returns the option that name is short for, as in "sort --out",
// or nil. Of several it prefers one whose value needs judging, since the program
// would either agree or refuse to run.
func (s *scanner) findAbbreviated(name string) (found *optionSpec) {
	if s.Traits.Has(Exact|SingleDash) || !strings.HasPrefix(name, "--") {
		return nil
	}
	for _, long := range s.spec.longNames {
		if !strings.HasPrefix(long, name) {
			continue
		}
		spec := s.spec.options[long]
		needsJudging := spec.kinds != nil && !spec.kinds[0].isText()
		if found == nil || needsJudging {
			found = spec
		}
	}
	return found
}

// option records one option of word, and consumes its values. attached says that
// the word holds a value too, as --output=file and -ofile do.
func (s *scanner) option(word partial.Word, name, value string, attached bool) {
	s.checkUncertain(word, false)
	option := Option{Value: word.With(value), HasValue: attached, given: name}
	spec := s.findOption(name)
	isFlag := spec == nil && s.isFlag(name)
	if spec == nil {
		s.cancelNegated(name)
	}
	if spec == nil && !isFlag {
		spec = s.findAbbreviated(name)
		option.Abbreviation = name
	}
	s.afterUnknownOption = spec == nil && !isFlag && !attached
	if spec == nil {
		option.Names = []string{name}
		s.unknownOption(word, option)
		return
	}
	if spec.kinds == nil && attached && s.turnsOff(value) {
		s.cancel(name)
		return
	}
	option.Names = spec.names
	option.Known = true
	s.readValues(&option, spec)
	s.Options = append(s.Options, option)
	if spec.endsOptions {
		s.optionsEnded = true
	}
}

// readValues judges each value of an option, and leaves the last in option.Value.
func (s *scanner) readValues(option *Option, spec *optionSpec) {
	for i, k := range spec.kinds {
		if i == 0 && option.HasValue {
			s.apply(k, option.Value)
			continue
		}
		if spec.optionalValue || len(s.rest) == 0 {
			return
		}
		option.Value, option.HasValue = s.next()
		s.checkUncertain(option.Value, false)
		if k.isText() && s.mayBeUnlistedFlag(option.Abbreviation, spec) {
			s.mayBeMisaligned = true
			k = kindPath
		}
		s.apply(k, option.Value)
	}
}

// mayBeUnlistedFlag reports whether what looks like an abbreviation of spec could
// be a flag in full, as grep's --binary is beside --binary-files. A table may lack
// the flag, and the word after a flag is an operand, not a value.
func (s *scanner) mayBeUnlistedFlag(abbreviation string, spec *optionSpec) bool {
	if abbreviation == "" {
		return false
	}
	// Subcommands and build tools have too many flags to rule one out.
	inSubcommand := len(s.Positionals) > len(s.Operands)
	if inSubcommand || s.Traits.Has(RunsAnything) {
		return true
	}
	return slices.ContainsFunc(spec.names, func(long string) bool {
		rest, ok := strings.CutPrefix(long, abbreviation)
		endsAtWholeWord := rest == "s" || strings.HasPrefix(rest, "-")
		return ok && endsAtWholeWord
	})
}

// unknownOption records an option that the entry does not list.
func (s *scanner) unknownOption(word partial.Word, option Option) {
	s.Options = append(s.Options, option)
	if option.HasValue { // --config=/etc/app
		s.apply(kindPath, option.Value)
		return
	}
	name := option.Names[0]
	isPartOfNumber := len(name) == 2 && isOneOf(name[1], "0123456789-") // nice -10 ls
	if !isPartOfNumber && !s.isFlag(name) && s.expectsCommand() {
		// In "timeout --new a b c", the command is b or c.
		s.add(unknown(UnknownCode, word, "is an option that could change which command runs"))
	}
}
