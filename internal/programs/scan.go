package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// Scan reads the arguments of the program with the given base name. Where the
// program acts on its working directory unasked, the use has the span of name.
func Scan(name partial.Word, args []partial.Word) *Call {
	s := scanner{Call: &Call{}, name: name}
	s.enter(lookup(name.Text))
	switch {
	case s.Traits.Has(Literal):
		s.Operands = args
		for _, arg := range args {
			s.Positionals = append(s.Positionals, Positional{Word: arg})
		}
	case s.spec.grammar != nil:
		s.spec.grammar(&s, args)
	default:
		s.scan(args)
	}
	if s.spec.then != nil {
		s.spec.then(&s)
	}
	if s.spec.prints != "" && (len(s.Unsure) == 0 || !s.spec.risky && s.spec.opens) {
		s.Prints = s.spec.output(s.Call)
	}
	return s.Call
}

type scanner struct {
	*Call
	name      partial.Word
	spec      *spec
	inherited []*spec
	rest      []partial.Word

	optionsEnded   bool
	afterUnknown   bool // the last word was an option that may take this one as its value
	misaligned     bool // an abbreviation may have been another option
	chdirs, splits int
	dirsAt         []int // how many Chdir uses preceded each operand
}

func (s *scanner) enter(e *entry) {
	if s.spec != nil && s.Traits.Has(Inherits) {
		s.inherited = append(s.inherited, s.spec)
	}
	s.spec = compile(e)
	s.Traits = s.Traits&(Exact|SingleDash|Inherits|Cumulative|RunsAnything|Git) | s.spec.traits
}

func (s *scanner) next() (word partial.Word, ok bool) {
	if len(s.rest) == 0 {
		return word, false
	}
	word, s.rest = s.rest[0], s.rest[1:]
	return word, true
}

func (s *scanner) scan(args []partial.Word) {
	s.rest = spread(args)
	if s.Traits.Has(Bundled) && len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && partial.Known(args[0].Text) {
		word, _ := s.next()
		for i := range len(word.Text) {
			s.option(word, "-"+word.Text[i:i+1], "", false)
		}
	}
	for word, ok := s.next(); ok; word, ok = s.next() {
		text := word.Text
		switch {
		case s.optionsEnded || len(text) < 2 || text[0] != '-' || partial.HasAny(optionName(text)):
			s.positional(word)
		case text == "--":
			s.optionsEnded = true
		case text[1] == '-' || s.Traits.Has(SingleDash):
			name, value, attached := strings.Cut(text, "=")
			s.option(word, name, value, attached)
		default:
			s.cluster(word)
		}
	}
	s.assignOperands()
}

// optionName returns as much of text as decides which option it is.
func optionName(text string) string {
	if text[1] != '-' {
		return text[:2]
	}
	name, _, _ := strings.Cut(text, "=")
	return name
}

// spread doubles each loose word, so that it is judged both in its own place
// and in the next.
func spread(args []partial.Word) []partial.Word {
	if !slices.ContainsFunc(args, func(w partial.Word) bool { return w.Loose }) {
		return args
	}
	var spread []partial.Word
	for i, word := range args {
		doubled := i > 0 && args[i-1] == word || i+1 < len(args) && args[i+1] == word
		if spread = append(spread, word); word.Loose && !doubled {
			spread = append(spread, word)
		}
	}
	return spread
}

// doubt accounts for a word of this program's own, as opposed to its wrapped
// command's, that may be several words or an option.
func (s *scanner) doubt(word partial.Word, mayBeOption bool) {
	splits := word.Loose && partial.HasAny(word.Text)
	if splits || mayBeOption {
		s.Unsure = append(s.Unsure, word)
	}
	switch {
	case (word.Loose || mayBeOption) && s.wraps():
		s.add(unknown(UnknownCode, word, "could change which command runs"))
	case splits && s.spec.opens:
		s.add(unknown(UnknownPath, word, "gives words that are not known until the command runs, and could be options or paths").because(MayBeOptions))
	case mayBeOption && s.spec.risky:
		s.add(unknown(UnknownPath, word, "could be an option that names a file").because(MayBeOption))
	}
}

func (s *scanner) positional(word partial.Word) {
	text := word.Text
	s.doubt(word, !s.optionsEnded && (strings.HasPrefix(text, partial.Any) || strings.HasPrefix(text, "-") && partial.HasAny(text)))
	mayBeValue := s.afterUnknown
	s.afterUnknown = false
	if s.spec.sub != nil && len(s.Operands) == 0 && !strings.HasPrefix(text, "+") {
		if sub := search(s.spec.sub, text); sub != nil {
			s.Positionals = append(s.Positionals, Positional{word, !mayBeValue, mayBeValue})
			s.enter(sub)
			return
		}
		if len(s.spec.operands) == 0 {
			s.enter(&untabled)
		}
	}
	if s.spec.sub != nil && strings.HasPrefix(text, "+") { // cargo +nightly
		return
	}
	kind := s.leadingKind(text)
	if kind == "command" || kind == "tool" {
		s.Commands = append(s.Commands, Command{Words: append([]partial.Word{word}, s.rest...), Tool: kind == "tool"})
		s.rest = nil
		return
	}
	s.Positionals = append(s.Positionals, Positional{word, s.Traits.Has(Untabled) && !mayBeValue, mayBeValue})
	s.Operands = append(s.Operands, word)
	s.dirsAt = append(s.dirsAt, s.chdirs)
	s.optionsEnded = s.optionsEnded || s.Traits.Has(Ordered)
}

// wraps reports whether, with the options so far, the operands end in a command.
func (s *scanner) wraps() bool {
	if !s.spec.wraps {
		return false
	}
	kinds, _ := s.operandKinds()
	return slices.Contains(kinds, "command")
}

// leadingKind returns the kind of the next operand of a program that ends in a command.
func (s *scanner) leadingKind(text string) string {
	if n := len(s.spec.operands); n == 0 || s.spec.operands[n-1] != "command" && s.spec.operands[n-1] != "tool" {
		return ""
	}
	kinds, _ := s.operandKinds()
	if len(kinds) > 0 && kinds[0] == "env..." {
		if strings.Contains(text, "=") || text == "-" {
			return "env"
		}
		return kinds[len(kinds)-1]
	}
	if len(s.Operands) < len(kinds) {
		return kinds[len(s.Operands)]
	}
	return ""
}

const maxCluster = 1024

func (s *scanner) cluster(word partial.Word) {
	text := word.Text
	if s.find(text) != nil { // such as zip's -TT
		s.option(word, text, "", false)
		return
	}
	for i := 1; i < len(text); i++ {
		name := "-" + text[i:i+1]
		o := s.find(name)
		switch {
		case text[i] == partial.Any[0]:
			s.doubt(word, true)
			return
		case o != nil && o.kinds != nil:
			s.option(word, name, text[i+1:], i+1 < len(text))
			return
		case o == nil && (s.Traits.Has(Untabled) && i == 1 || strings.HasPrefix(text[i+1:], "/") && i <= 2 || strings.HasPrefix(text[i+1:], "..")):
			s.apply("path", word.With(text[i+1:]))
		}
		if text[i] == '/' || text[i] == '=' || text[i] == ',' {
			s.apply("path", word)
			return
		}
		if i > maxCluster {
			s.add(unknown(UnknownCode, word, "has too many options to follow"))
			return
		}
		s.option(word, name, "", false)
	}
}

func (s *scanner) find(name string) *optionSpec {
	if s.Traits.Has(SingleDash) && strings.HasPrefix(name, "--") && s.spec.options[name] == nil {
		name = name[1:]
	}
	if o := s.spec.options[name]; o != nil {
		return o
	}
	for _, parent := range s.inherited {
		if o := parent.options[name]; o != nil {
			return o
		}
	}
	return nil
}

// abbreviated returns the option that name is short for. Of several it takes
// one that matters, since the program would either agree or refuse.
func (s *scanner) abbreviated(name string) (found *optionSpec) {
	if s.Traits.Has(Exact|SingleDash) || !strings.HasPrefix(name, "--") {
		return nil
	}
	for _, long := range s.spec.long {
		if o := s.spec.options[long]; strings.HasPrefix(long, name) && (found == nil || o.kinds != nil && o.kinds[0] != "text") {
			found = o
		}
	}
	return found
}

func (s *scanner) option(word partial.Word, name, value string, attached bool) {
	s.doubt(word, false)
	o, short := s.find(name), false
	if o == nil {
		o = s.abbreviated(name)
		short = o != nil
	}
	if s.afterUnknown = o == nil && !attached; o == nil {
		s.unknownOption(word, name, value, attached)
		return
	}
	option := Option{Names: o.names, Known: true, Value: word.With(value), HasValue: attached}
	if short {
		option.Abbreviation = name
	}
	for i, kind := range o.kinds {
		if i > 0 || !attached {
			if o.attached || len(s.rest) == 0 {
				break
			}
			option.Value, option.HasValue = s.next()
			s.doubt(option.Value, false)
			if short && kind == "text" && s.mayBeFlag(name, o) {
				s.misaligned, kind = true, "path"
			}
		}
		s.apply(kind, option.Value)
	}
	s.Options = append(s.Options, option)
	s.optionsEnded = s.optionsEnded || o.last
}

// mayBeFlag reports whether what looks like an abbreviation of o could be a flag
// in full, as --binary is beside --binary-files. The tables omit most flags.
func (s *scanner) mayBeFlag(name string, o *optionSpec) bool {
	return len(s.Positionals) > len(s.Operands) || s.Traits.Has(RunsAnything) || slices.ContainsFunc(o.names, func(long string) bool {
		rest, ok := strings.CutPrefix(long, name)
		return ok && (rest == "s" || rest[0] == '-')
	})
}

func (s *scanner) unknownOption(word partial.Word, name, value string, attached bool) {
	s.Options = append(s.Options, Option{Names: []string{name}, Abbreviation: name, Value: word.With(value), HasValue: attached})
	digit := len(name) == 2 && (name[1] >= '0' && name[1] <= '9' || name[1] == '-')
	if !attached && !digit && s.wraps() {
		s.add(unknown(UnknownCode, word, "is an option that could change which command runs"))
	}
	if attached {
		s.apply("path", word.With(value))
	}
}

// operandKinds applies the entry's when to its operands, and returns as well
// the kind of use that the working directory gets.
func (s *scanner) operandKinds() (kinds []string, here string) {
	kinds = s.spec.operands
	for _, rule := range s.spec.when {
		condition, change, conditional := strings.Cut(rule, ":")
		if !conditional {
			change = condition
		} else if (condition != "@" || len(s.Operands) == 0) && !s.Has(strings.Split(condition, "|")...) {
			continue
		}
		switch from, to, _ := strings.Cut(change, ">"); change[0] {
		case '+':
			here = change[1:]
		case '-':
			here = ""
		default:
			kinds = replaceKind(kinds, from, to)
		}
	}
	return kinds, here
}

func replaceKind(kinds []string, from, to string) (replaced []string) {
	for _, kind := range kinds {
		switch name := strings.TrimSuffix(kind, "..."); {
		case name != from:
			replaced = append(replaced, kind)
		case to != "":
			replaced = append(replaced, to+kind[len(name):])
		}
	}
	return replaced
}

func (s *scanner) assignOperands() {
	kinds, here := s.operandKinds()
	many := slices.IndexFunc(kinds, func(kind string) bool { return strings.HasSuffix(kind, "...") })
	for i, word := range s.Operands {
		kind := "path"
		switch fromEnd := len(kinds) - (len(s.Operands) - i); {
		case many >= 0 && i > many && fromEnd > many && kinds[many] != "env...":
			kind = kinds[fromEnd]
		case many >= 0 && i >= many:
			kind = strings.TrimSuffix(kinds[many], "...")
		case i < len(kinds):
			kind = kinds[i]
		}
		if kind == "text" && s.misaligned {
			kind = "path"
		}
		first := len(s.Uses)
		s.apply(kind, word)
		for j := first; j < len(s.Uses) && s.Traits.Has(Sequential); j++ {
			s.Uses[j].Dirs = s.dirsAt[i]
		}
	}
	if here != "" {
		first := len(s.Uses)
		if here == "opaque" {
			s.add(unknown(UnknownCode, s.name, "runs commands that cannot be checked"))
		} else {
			s.apply(here, partial.Word{Text: ".", Span: s.name.Span})
		}
		for j := first; j < len(s.Uses); j++ {
			s.Uses[j].Dirs = -1
		}
	}
	if len(s.Operands) == 0 && len(kinds) > 0 && kinds[0] == "script" {
		s.apply("script", s.name.With("-"))
	}
}

func (s *scanner) apply(kind string, word partial.Word) {
	if kind == "words" {
		s.splitString(word)
		return
	}
	for _, u := range usesOf(kind, word) {
		if u.Role == Chdir {
			if s.chdirs++; s.chdirs > 1 && !s.Traits.Has(Cumulative) {
				s.add(unknown(UnknownPath, word, "is a second directory option"))
			}
		} else if s.Traits.Has(Sequential) {
			u.Dirs = 0
		}
		s.add(u)
	}
}

func (s *scanner) add(uses ...Use) { s.Uses = append(s.Uses, uses...) }
