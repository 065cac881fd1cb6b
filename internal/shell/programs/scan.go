package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// Scan reads the arguments of the program with the given base name. A use that
// no argument names, such as a write to the working directory, has the span of name.
func Scan(name partial.Word, args []partial.Word) *Invocation {
	s := read(name, args, reading{})
	s.addOtherReadings(args)
	return s.Invocation
}

// read makes one reading of the arguments.
func read(name partial.Word, args []partial.Word, r reading) *scanner {
	s := &scanner{Invocation: &Invocation{}, name: name, args: args, reading: r}
	program := lookup(name.Text)
	s.enter(program)
	switch {
	case s.Traits.Has(Literal):
		s.Operands = args
		for _, arg := range args {
			s.Positionals = append(s.Positionals, Positional{Word: arg})
		}
	case s.spec.parse != nil:
		s.spec.parse(s, args)
	default:
		s.scan(args)
	}
	if s.spec.finish != nil {
		s.spec.finish(s)
	}
	if program.finishAll != nil {
		program.finishAll(s)
	}
	if s.spec.prints != "" && s.outputIsPredictable() {
		s.Prints = outputOf(s.spec.prints, s.Options)
	}
	return s
}

// A scanner fills in an Invocation from the arguments, left to right.
type scanner struct {
	*Invocation
	name      partial.Word
	args      []partial.Word
	spec      *spec          // of the program, or of the subcommand reached so far
	inherited []*spec        // the parents whose options still apply
	rest      []partial.Word // the words not yet read

	reading reading
	doubts  int // how many there have been

	optionsEnded         bool
	operandsAmongOptions int   // how many operands do not end the options, in spite of Ordered
	operandsBeforeDashes int   // how many operands came before "--"
	afterUnknownOption   bool  // the last word was an option that may take the next as its value
	mayBeMisaligned      bool  // a word taken for an option's value may really be an operand
	chdirs               int   // how many Chdir uses there have been
	chdirsBefore         []int // the same, as it was at each operand
	splitStrings         int   // how many "env -S" values have been split
}

// enter starts on a program or one of its subcommands.
func (s *scanner) enter(e *entry) {
	if s.spec != nil && s.Traits.Has(Inherits) {
		s.inherited = append(s.inherited, s.spec)
	}
	s.spec = compile(e)
	s.Traits = s.Traits&keptBySubcommands | s.spec.traits
}

// next consumes a word, if there is one.
func (s *scanner) next() (word partial.Word, ok bool) {
	if len(s.rest) == 0 {
		return word, false
	}
	word, s.rest = s.rest[0], s.rest[1:]
	return word, true
}

// scan reads options and operands in the manner of getopt_long.
func (s *scanner) scan(args []partial.Word) {
	s.rest = doubleLooseWords(args)
	if s.Traits.Has(Bundled) {
		s.dashlessOptions()
	}
	for word, ok := s.next(); ok; word, ok = s.next() {
		switch {
		case s.optionsEnded || !isOption(word.Text):
			s.positional(word)
		case word.Text == "--":
			s.optionsEnded = true
			s.HasDashes = true
			s.operandsBeforeDashes = len(s.Operands)
		case strings.HasPrefix(word.Text, "--") || s.Traits.Has(SingleDash):
			name, value, attached := strings.Cut(word.Text, "=")
			s.option(word, name, value, attached)
		default:
			s.shortOptions(word)
		}
	}
	s.assignOperands()
}

// doubleLooseWords repeats each word that may stand for several, so that it is
// judged both in its own place and in the next: in "cp *.txt", as a source and
// as the destination.
func doubleLooseWords(args []partial.Word) []partial.Word {
	if !slices.ContainsFunc(args, func(w partial.Word) bool { return w.Loose }) {
		return args
	}
	var doubled []partial.Word
	for i, word := range args {
		doubled = append(doubled, word)
		// A wrapper's scan may have doubled it already: nice cp *.txt
		sameAsPrevious := i > 0 && args[i-1] == word
		sameAsNext := i+1 < len(args) && args[i+1] == word
		if word.Loose && !sameAsPrevious && !sameAsNext {
			doubled = append(doubled, word)
		}
	}
	return doubled
}

// checkUncertain records the harm that a word could do by becoming several words
// or an option. It is for the program's own words, not its wrapped command's.
func (s *scanner) checkUncertain(word partial.Word, mayBeOption bool) {
	if mayBeAnyWords(word) || mayBeOption {
		s.Unsure = append(s.Unsure, word)
	}
	mayShiftOperands := word.Loose || mayBeOption
	switch {
	case mayShiftOperands && s.expectsCommand(): // timeout $x ls
		s.add(unknown(UnknownCode, word, "could change which command runs"))
	case mayBeAnyWords(word) && s.spec.takesPaths: // git commit -m $x
		const why = "gives words that are not known until the command runs, and could be options or paths"
		s.add(unknown(UnknownPath, word, why).because(MayBeOptions))
	case mayBeOption && s.spec.riskyOptions: // sort "$x" file
		s.add(unknown(UnknownPath, word, "could be an option that names a file").because(MayBeOption))
	}
}

// outputIsPredictable reports whether entry.prints can be relied on. An unknown
// word could be an option that changes the output, as in seq "$x" 3. That is
// overlooked only for a plain reader of files, as in cat "$x".
func (s *scanner) outputIsPredictable() bool {
	onlyReadsFiles := s.spec.takesPaths && !s.spec.riskyOptions
	return len(s.Unsure) == 0 || onlyReadsFiles
}

// apply records the uses of a word of the given kind.
func (s *scanner) apply(k kind, word partial.Word) {
	if k == kindArguments {
		s.splitString(word)
		return
	}
	if secret := secretIn(k, word.Text); secret != "" {
		s.Secrets = append(s.Secrets, word.With(secret))
	}
	for _, u := range usesOf(k, word) {
		switch {
		case u.Role == Chdir:
			s.chdirs++
			if s.chdirs > 1 && !s.Traits.Has(Cumulative) { // env -C a -C b
				s.add(unknown(UnknownPath, word, "is a second directory option"))
			}
		case s.Traits.Has(Sequential): // "tar -C dir -X file" does not look for file in dir
			u.Dirs = 0
		}
		s.add(u)
	}
}

func (s *scanner) add(uses ...Use) { s.Uses = append(s.Uses, uses...) }

// addImpliedOption records an option that the call has in effect, though it was not given.
func (s *scanner) addImpliedOption(value string, names ...string) {
	s.Options = append(s.Options, Option{Names: names, Value: s.name.With(value), HasValue: true, Known: true})
}

// addHomeWrite records a write to a file beneath $HOME that no argument names.
func (s *scanner) addHomeWrite(file string) {
	write := use(Write, s.name.With(file))
	write.Home = true
	s.add(write)
}

// dropWriteToWorkingDirectory takes back the entry's "cwd=write".
func (s *scanner) dropWriteToWorkingDirectory() {
	s.Uses = slices.DeleteFunc(s.Uses, func(u Use) bool { return u.Role == Write && u.Word == s.workingDirectory() })
}

// workingDirectory returns "." as a word, for a program that acts on it unasked.
func (s *scanner) workingDirectory() partial.Word { return partial.Word{Text: ".", Span: s.name.Span} }
