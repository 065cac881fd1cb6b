package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

func isDeclaration(name string) bool { return isOneOf("export declare typeset local readonly", name) }

// commandWords expands a simple command. The assignments among a declaration's
// arguments are not split.
func (s *step) commandWords(args []*syntax.Word) (words []partial.Word) {
	if len(args) == 0 || !isDeclaration(args[0].Lit()) {
		return s.fields(args)
	}
	for _, arg := range args {
		if looksLikeAssignment(arg.Parts) {
			words = append(words, s.expandWhole(arg, inAssignment))
		} else {
			words = append(words, s.fields([]*syntax.Word{arg})...)
		}
	}
	return words
}

// declarationWords expands a declaration that the parser has already taken apart.
func (s *step) declarationWords(clause *syntax.DeclClause) invocation {
	call := invocation{words: []partial.Word{s.written(clause.Variant)}, arrays: map[partial.Word]*syntax.Assign{}}
	for _, a := range clause.Args {
		if a.Name == nil {
			call.words = append(call.words, s.fields([]*syntax.Word{a.Value})...)
			continue
		}
		word := partial.Word{Text: a.Name.Value, Span: s.source.span(a)}
		if a.Index != nil {
			word.Text += "[" + s.subscript(a.Name.Value, a.Index) + "]"
		}
		if a.Array != nil {
			call.arrays[word] = a
		} else if !a.Naked {
			if a.Append {
				word.Text += "+"
			}
			value := s.assignedValue(a)
			if a.Value != nil && len(s.braces(a.Value)) > 1 { // export x={a,b}
				value.Text = partial.Any
			}
			word.Text += "=" + value.Text
			word.Expanded = value.Expanded
		}
		call.words = append(call.words, word)
	}
	return call
}

func (s *step) declare(call invocation) flow {
	name := call.words[0]
	d, operands := parseDeclaration(call.words[1:])
	switch {
	case !s.followsDeclaration(name.Text, d):
		s.problem(UnknownCode, name, "is used in a way that is not followed, such as to make a name reference")
	case name.Text == "export" && d.on.has(flagUnexport):
		d.off = append(d.off, flagExport)
	case name.Text == "export":
		d.on = append(d.on, flagExport)
	case name.Text == "readonly":
		d.on = append(d.on, flagReadonly)
	default:
		d.local = len(s.frames) > 0 && !d.on.has(flagGlobal)
	}
	for _, word := range operands {
		if d.on.has(flagFunctions) || d.on.has(flagFunctionNames) {
			s.declareFunctionAttributes(word, d)
		} else {
			s.declareVariable(word, d, call.arrays[word])
		}
	}
	return s.ends(either)
}

// declareVariable applies one operand: name, name=value, or name=(elements).
func (s *step) declareVariable(word partial.Word, d declaration, elements *syntax.Assign) {
	left, text, assigns := strings.Cut(word.Text, "=")
	left, appends := strings.CutSuffix(left, "+")
	if word.Loose || strings.Count(left, "[") != strings.Count(left, "]") {
		left = partial.Any
	}
	name, key, ok := s.target(word.With(left))
	if !ok {
		return
	}
	setsHiddenGlobal := d.on.has(flagGlobal) && s.hasOuterValue(name) // local x; declare -g x=1
	printsAndAssigns := d.on.has(flagPrint) && assigns                // declare -p x=1
	if setsHiddenGlobal || printsAndAssigns {
		s.problem(UnknownCode, word, "is declared in a way that is not followed")
	}
	if d.on.has(flagPrint) && !d.on.has(flagExport) && !d.on.has(flagReadonly) {
		return
	}
	if d.local {
		// In local a=("${a[@]}"), the elements are expanded before the old value is hidden.
		usesOldValue := elements != nil && !elements.Append && strings.Contains(s.source.Text(elements.Array), name)
		s.makeLocal(name, usesOldValue)
	}
	v := s.get(name)
	final := d.apply(v.attrs)
	if !v.attrs.has(associative) && final.has(associative) && len(v.values) > 0 { // x=1; declare -A x
		v.anyLength = true
	}
	v.attrs = final&^readonly | v.attrs&readonly // -r takes effect after the assignment
	s.vars.put(name, v)
	mayBeElements := strings.HasPrefix(text, "(") || strings.HasPrefix(text, partial.Any)
	switch {
	case elements != nil:
		s.assignArray(name, elements)
	case assigns && v.isArray() && mayBeElements: // declare -a x='($(cmd))'
		s.problem(UnknownCode, word, "is expanded again as the elements of an array")
	case assigns:
		s.assignElement(name, key, word.With(text), appends)
	case d.on.has(flagExport) && len(v.values) > 0: // x=1; export x
		s.exported(name, word.With(v.values[0]))
	}
	v = s.get(name)
	v.attrs |= final & readonly
	s.vars.put(name, v)
}
