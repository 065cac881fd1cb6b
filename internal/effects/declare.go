package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

func isDeclaration(name string) bool {
	return name == "export" || name == "declare" || name == "typeset" || name == "local" || name == "readonly"
}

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
			if a.Value != nil && len(s.braces(a.Value)) > 1 {
				value.Text = partial.Any
			}
			word.Text, word.Expanded = word.Text+"="+value.Text, value.Expanded
		}
		call.words = append(call.words, word)
	}
	return call
}

// A declaration is the options of declare or one of its kin.
type declaration struct {
	on, off string
	local   bool
}

func (s *step) declare(call invocation) flow {
	name, args := call.words[0].Text, call.words[1:]
	var d declaration
	for ; len(args) > 0 && len(args[0].Text) > 1 && strings.ContainsAny(args[0].Text[:1], "-+") && partial.Known(args[0].Text); args = args[1:] {
		if flags := args[0].Text; flags[0] == '-' {
			d.on += flags[1:]
		} else {
			d.off += flags[1:]
		}
	}
	switch {
	case strings.Trim(d.on+d.off, "-aAfFgilnprtux") != "" || name == "export" && strings.Trim(d.on+d.off, "-fnp") != "" ||
		name == "readonly" && strings.Trim(d.on+d.off, "-aAfp") != "" || d.off != "" && (name == "export" || name == "readonly") ||
		name != "export" && strings.Contains(d.on, "n") || name == "local" && len(s.frames) == 0:
		s.problem(UnknownCode, call.words[0], "is used in a way that is not followed, such as to make a name reference")
	case name == "export" && strings.Contains(d.on, "n"):
		d.off += "x"
	case name == "export":
		d.on += "x"
	case name == "readonly":
		d.on += "r"
	default:
		d.local = len(s.frames) > 0 && !strings.Contains(d.on, "g")
	}
	for _, word := range args {
		if strings.ContainsAny(d.on, "fF") {
			s.declareFunctionAttributes(word, d)
		} else {
			s.declareVariable(word, d, call.arrays[word])
		}
	}
	return s.ends(either)
}

func (d declaration) apply(attrs attributes) attributes {
	for i, attr := range []attributes{exported, array, associative, integer, readonly, mangled, mangled} {
		if strings.IndexByte(d.on, "xaAirlu"[i]) >= 0 {
			attrs |= attr
		}
		if strings.IndexByte(d.off, "xaAirlu"[i]) >= 0 && attr&(exported|integer) != 0 {
			attrs &^= attr
		}
	}
	return attrs
}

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
	if strings.Contains(d.on, "g") && s.hasOuterValue(name) || strings.Contains(d.on, "p") && assigns {
		s.problem(UnknownCode, word, "is declared in a way that is not followed")
	}
	if strings.Contains(d.on, "p") && !strings.ContainsAny(d.on, "xr") {
		return
	}
	if d.local {
		// An array's elements are expanded before the old value is hidden.
		s.makeLocal(name, elements != nil && !elements.Append && strings.Contains(s.source.Text(elements.Array), name))
	}
	v := s.get(name)
	final := d.apply(v.attrs)
	if v.attrs&associative == 0 && final&associative != 0 && len(v.values) > 0 {
		v.vague = true
	}
	v.attrs = final&^readonly | v.attrs&readonly
	s.vars.put(name, v)
	switch {
	case elements != nil:
		s.assignArray(name, elements)
	case assigns && v.attrs&(array|associative) != 0 && (strings.HasPrefix(text, "(") || strings.HasPrefix(text, partial.Any)):
		s.problem(UnknownCode, word, "is expanded again as the elements of an array")
	case assigns:
		s.assignElement(name, key, word.With(text), appends)
	case strings.Contains(d.on, "x") && len(v.values) > 0:
		s.exported(name, word.With(v.values[0]))
	}
	v = s.get(name)
	v.attrs |= final & readonly
	s.vars.put(name, v)
}

func (s *step) isLocal(name string) bool {
	_, saved := s.vars.get(savedKey(len(s.frames), name))
	return saved
}

// hasOuterValue reports whether a function in progress hides a value of name.
func (s *step) hasOuterValue(name string) bool {
	return slices.ContainsFunc(s.frames, func(f *frame) bool { return slices.Contains(f.locals, name) })
}

func (s *step) makeLocal(name string, keepValue bool) {
	if s.isLocal(name) {
		return
	}
	current, old := s.frames[len(s.frames)-1], s.get(name)
	if !slices.Contains(current.locals, name) {
		current.locals = append(current.locals, name)
	}
	s.vars.put(savedKey(len(s.frames), name), old)
	switch {
	case keepValue || old.attrs&readonly != 0:
	case s.posix || s.inPrefixed > 0: // dash keeps the value, as bash does that of a prefix
		s.vars.put(name, old.join(variable{attrs: old.attrs}))
	default:
		s.vars.put(name, variable{attrs: old.attrs & exported})
	}
}
