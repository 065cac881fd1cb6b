package programs

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A spec is an entry whose notation has been parsed.
type spec struct {
	*entry
	options   map[string]*optionSpec // by each spelling
	longNames []string               // the spellings that can be abbreviated
	operands  []operandSpec
	when      []whenRule
	traits    Traits

	// These say how much harm an unknown word could do.
	takesCommand bool // an operand is a command to run
	takesPaths   bool // an operand or an option's value may be a path
	riskyOptions bool // an option may make the program write a file or run code
}

// An optionSpec is one item of entry.options.
type optionSpec struct {
	names         []string
	kinds         []kind // one for each value; nil for a flag
	optionalValue bool
	endsOptions   bool
}

// An operandSpec is one item of entry.operands.
type operandSpec struct {
	kind    kind
	repeats bool
}

// A whenRule is one item of entry.when.
type whenRule struct {
	// The condition. With neither field set, the rule always applies.
	ifOptions []string
	ifOperand bool

	// The change: a trait, or cwd, or from and to. The zero to drops the operand.
	trait Traits
	cwd   kind
	from  kind
	to    operandSpec
}

// specs caches compile: *entry -> *spec.
var specs sync.Map

// compile parses an entry's notation.
func compile(e *entry) *spec {
	if done, ok := specs.Load(e); ok {
		return done.(*spec)
	}
	s := &spec{
		entry:        e,
		options:      map[string]*optionSpec{},
		traits:       parseTraits(e.traits),
		takesPaths:   e.operands == "", // an operand beyond the list is a path
		riskyOptions: e.subcommands != nil,
	}
	for text := range strings.FieldsSeq(e.options) {
		s.addOption(parseOption(text))
	}
	for text := range strings.FieldsSeq(e.operands) {
		s.addOperand(parseOperand(text))
	}
	for text := range strings.FieldsSeq(e.when) {
		s.addRule(parseRule(text))
	}
	specs.Store(e, s)
	return s
}

func (s *spec) addOption(option *optionSpec) {
	for _, name := range option.names {
		s.options[name] = option
		if strings.HasPrefix(name, "--") {
			s.longNames = append(s.longNames, name)
		}
	}
	if option.kinds == nil {
		return
	}
	switch k := option.kinds[len(option.kinds)-1]; {
	case k.isText(), k == kindCode:
	case k == kindRead, k == kindCertificate:
		s.takesPaths = true
	default:
		s.takesPaths = true
		s.riskyOptions = true
	}
}

func (s *spec) addOperand(operand operandSpec) {
	s.operands = append(s.operands, operand)
	if operand.kind == kindCommand {
		s.takesCommand = true
	}
	if !operand.kind.isText() {
		s.takesPaths = true
	}
}

func (s *spec) addRule(rule whenRule) {
	s.when = append(s.when, rule)
	if rule.to.kind == kindReplace { // sed -i
		s.riskyOptions = true
	}
}

// hasFlag reports whether entry.flags lists the option.
func (s *spec) hasFlag(name string) bool {
	if len(name) != len("-x") {
		return HasField(s.flags, name)
	}
	letters, _, _ := strings.Cut(s.flags, " ")
	return !strings.HasPrefix(letters, "--") && name != "--" && strings.Contains(letters, name[1:])
}

// readsAllAlike reports whether a word is judged the same as any operand and as
// an unknown option's value, so that it does not matter which it is.
func (s *spec) readsAllAlike() bool {
	const judgedAsPaths = "path... read... write... remove... replace... mkdir... revision... make-operand..."
	isUniform := s.entry.operands == "" || slices.Contains(strings.Fields(judgedAsPaths), s.entry.operands)
	return isUniform && s.subcommands == nil && !s.traits.Has(Ordered)
}

func parseOption(text string) *optionSpec {
	names, kinds, takesValue := strings.Cut(text, "=")
	option := &optionSpec{names: strings.Split(names, "|")}
	if !takesValue {
		return option
	}
	kinds, option.optionalValue = strings.CutPrefix(kinds, "?")
	kinds, option.endsOptions = strings.CutSuffix(kinds, "!")
	for name := range strings.SplitSeq(kinds, ",") {
		option.kinds = append(option.kinds, cmp.Or(kind(name), kindText))
	}
	return option
}

func parseOperand(text string) operandSpec {
	name, repeats := strings.CutSuffix(text, "...")
	return operandSpec{kind: kind(name), repeats: repeats}
}

func parseRule(text string) whenRule {
	var rule whenRule
	condition, change, isConditional := strings.Cut(text, ":")
	switch {
	case !isConditional:
		change = text
	case condition == "operand":
		rule.ifOperand = true
	default:
		rule.ifOptions = strings.Split(condition, "|")
	}
	if trait, ok := strings.CutPrefix(change, "+"); ok {
		rule.trait = traitNamed(trait)
		return rule
	}
	if cwd, ok := strings.CutPrefix(change, "cwd="); ok {
		rule.cwd = kind(cwd)
		return rule
	}
	from, to, _ := strings.Cut(change, ">")
	rule.from = kind(from)
	rule.to = parseOperand(to)
	return rule
}

func (r whenRule) appliesTo(call *Invocation) bool {
	if r.ifOperand {
		return len(call.Operands) > 0
	}
	return r.ifOptions == nil || call.Has(r.ifOptions...)
}

// rewrite returns a copy of operands with the rule's change made.
func (r whenRule) rewrite(operands []operandSpec) (rewritten []operandSpec) {
	for _, operand := range operands {
		switch {
		case operand.kind != r.from:
			rewritten = append(rewritten, operand)
		case r.to.kind != "":
			rewritten = append(rewritten, operandSpec{kind: r.to.kind, repeats: operand.repeats || r.to.repeats})
		}
	}
	return rewritten
}
