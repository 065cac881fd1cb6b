package programs

import (
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/partial"
)

// An entry describes one program or subcommand. Each field but the last two is
// a list separated by white space, so that the tables cost nothing at start-up.
type entry struct {
	names string
	// options lists every option that takes a value, and the flags that other
	// fields name:
	//
	//	-r|--recursive   a flag and its spellings
	//	-A|--after=      takes text
	//	-f|--file=read   takes a value of that kind; see kinds
	//	--color=?        the value is optional, and so must be attached
	//	--arg=text,text  takes two values
	//	-c=text!         no options follow
	options string
	// operands gives each operand's kind. One may end in "...", for one or more.
	// An operand beyond the list is a "path".
	operands string
	// when adjusts the operands if an option is present, or "@" for any operand:
	//
	//	-i:read>replace  one kind becomes another, or is left out
	//	-x:+write        the working directory is written; "-write" cancels that
	when   string
	traits string
	// prints is cases separated by ";", each "OUTPUT NEEDED: ALLOWED...". It holds
	// when one of the needed options is present and all others are allowed;
	// "* !-x" allows all but -x, and "-c=%s" names an option with that value.
	prints string
	sub    []entry
	// grammar reads arguments that are not options and operands.
	grammar func(*scanner, []partial.Word)
	// then adds what follows from the arguments together.
	then func(*scanner)
}

var tables [][]entry

// Some entries look others up, so the list cannot be an initial value.
func init() {
	tables = [][]entry{builtins, coreutils, textTools, wrappers, versionControl, archivers, network, toolchains, system}
}

// A spec is an entry, ready to scan with.
type spec struct {
	*entry
	options  map[string]*optionSpec
	long     []string
	operands []string
	when     []string
	traits   Traits
	// wraps, opens and risky say that some word can be a command, a path, and
	// that some option can write or run.
	wraps, opens, risky bool
}

type optionSpec struct {
	names    []string
	kinds    []string
	attached bool
	last     bool
}

var (
	untabled = entry{operands: "path...", traits: "untabled"}
	byName   sync.Map // program name -> *entry, for those in the tables
	compiled sync.Map // *entry -> *spec
)

func lookup(name string) *entry {
	if found, ok := byName.Load(name); ok {
		return found.(*entry)
	}
	// python3.12 and gcc-13 are python and gcc.
	for _, candidate := range []string{name, strings.TrimRight(name, "0123456789.-")} {
		for _, table := range tables {
			if found := search(table, candidate); found != nil {
				byName.Store(name, found)
				return found
			}
		}
	}
	return &untabled
}

func search(table []entry, name string) *entry {
	for i := range table {
		if HasField(table[i].names, name) {
			return &table[i]
		}
	}
	return nil
}

// HasField reports whether name is among the words of list.
func HasField(list, name string) bool {
	if name == "" || !strings.Contains(list, name) {
		return false
	}
	for field := range strings.FieldsSeq(list) {
		if field == name {
			return true
		}
	}
	return false
}

// TraitsOf returns the traits of the program with that base name.
func TraitsOf(name string) Traits { return compile(lookup(name)).traits }

func compile(e *entry) *spec {
	if done, ok := compiled.Load(e); ok {
		return done.(*spec)
	}
	s := &spec{entry: e, options: map[string]*optionSpec{}, operands: strings.Fields(e.operands), when: strings.Fields(e.when)}
	for name := range strings.FieldsSeq(e.traits) {
		s.traits |= 1 << slices.Index(traitNames, name)
	}
	for text := range strings.FieldsSeq(e.options) {
		s.addOption(text)
	}
	for _, kind := range s.operands {
		kind = strings.TrimSuffix(kind, "...")
		s.wraps = s.wraps || kind == "command"
		s.opens = s.opens || kind != "text"
	}
	s.opens = s.opens || len(s.operands) == 0
	s.risky = s.risky || strings.Contains(e.when, ">replace") || e.sub != nil
	compiled.Store(e, s)
	return s
}

func (s *spec) addOption(text string) {
	names, kinds, valued := strings.Cut(text, "=")
	o := &optionSpec{names: strings.Split(names, "|")}
	if valued {
		kinds, o.attached = strings.CutPrefix(kinds, "?")
		kinds, o.last = strings.CutSuffix(kinds, "!")
		if kinds == "" {
			kinds = "text"
		}
		o.kinds = strings.Split(kinds, ",")
		if kind := o.kinds[len(o.kinds)-1]; kind != "text" {
			s.opens = true
			s.risky = s.risky || kind != "read"
		}
	}
	for _, name := range o.names {
		s.options[name] = o
		if strings.HasPrefix(name, "--") {
			s.long = append(s.long, name)
		}
	}
}

// output returns the first case of the entry's prints that holds for the call.
func (s *spec) output(c *Call) Output {
	for text := range strings.SplitSeq(s.prints, ";") {
		head, allowed, _ := strings.Cut(text, ":")
		kind, needed, _ := strings.Cut(strings.TrimSpace(head), " ")
		named := func(o Option, list, prefix string) bool {
			return slices.ContainsFunc(o.Names, func(name string) bool {
				return HasField(list, prefix+name) || o.HasValue && HasField(list, prefix+name+"="+o.Value.Text)
			})
		}
		unfit := func(o Option) bool {
			if HasField(allowed, "*") {
				return named(o, allowed, "!") || !o.Known && len(o.Names[0]) > 2
			}
			return !named(o, allowed, "") && !named(o, needed, "")
		}
		isNeeded := func(o Option) bool { return named(o, needed, "") }
		if (needed == "" || slices.ContainsFunc(c.Options, isNeeded)) && !slices.ContainsFunc(c.Options, unfit) {
			return Output(kind)
		}
	}
	return ""
}
