package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
)

// A value is what a parameter expands to.
type value struct {
	texts []string // none if unset
	list  byte     // '@' or '*' for all the elements of an array
	vague bool     // any number of elements, each like one of texts
}

func single(text string, set bool) value {
	if !set {
		return value{}
	}
	return value{texts: []string{text}}
}

func (s *step) arguments() (words []partial.Word) {
	v := s.get(argumentsKey)
	for _, text := range v.values {
		words = append(words, partial.Word{Text: text, Span: s.segment, Loose: v.vague, Expanded: true})
	}
	return words
}

func listOf(words []partial.Word) variable {
	v := variable{attrs: array}
	for _, word := range words {
		v.values, v.vague = append(v.values, word.Text), v.vague || word.Loose
	}
	if v.vague {
		v.values = union(v.values, nil)
	}
	return v
}

func (s *step) parameter(pieces []piece, p *syntax.ParamExp, how mode) []piece {
	if p.Param == nil || p.Flags != nil || p.Width || p.IsSet || p.NestedParam != nil || len(p.Modifiers)+len(p.Subscripts) > 0 {
		s.unsupported(p, "this parameter expansion is not followed")
		return append(pieces, how.result(partial.Any))
	}
	v := s.parameterValue(p)
	switch {
	case p.Length:
		v = single(length(v), true)
	case p.Slice != nil:
		v = s.slice(v, p)
	case p.Repl != nil:
		pattern, with := s.pattern(p.Repl.Orig), s.expandText(p.Repl.With).Text
		v = v.each(func(text string) string { return s.replace(text, pattern, with, p.Repl) })
	case p.Exp != nil:
		var operand bool
		if v, operand = s.operator(v, p, how); operand {
			return s.operand(pieces, p.Exp.Word, how)
		}
	}
	return s.spread(pieces, v, how)
}

func (s *step) parameterValue(p *syntax.ParamExp) value {
	name := p.Param.Value
	if p.Names != 0 {
		return value{texts: anything.values, list: '@', vague: true}
	}
	var list byte
	if word, ok := p.Index.(*syntax.Word); ok && (word.Lit() == "@" || word.Lit() == "*") {
		list = word.Lit()[0]
	}
	switch {
	case list != 0 && p.Excl:
		return keys(s.get(name), list)
	case list != 0:
		v := s.get(name)
		return value{v.values, list, v.vague || len(v.keys) > 1}
	case p.Index != nil && !p.Excl:
		key := s.subscript(name, p.Index)
		return s.element(s.get(name), key)
	case p.Excl:
		if p.Index != nil {
			s.subscript(name, p.Index)
		}
		target := s.byName(name)
		if p.Index != nil || len(target.texts) != 1 || !syntax.ValidName("a"+target.texts[0]) {
			s.problem(UnknownCode, s.written(p), "takes a variable's name from a value, and bash evaluates a subscript in it")
			return single(partial.Any, true)
		}
		s.mayAbort()
		name = target.texts[0]
	}
	return s.byName(name)
}

// byName returns $name, for a special or positional parameter too.
func (s *step) byName(name string) value {
	arguments := s.get(argumentsKey)
	if name == "@" || name == "*" {
		return value{arguments.values, name[0], arguments.vague}
	}
	if name == "#" {
		return single(length(value{arguments.values, '@', arguments.vague}), true)
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		return s.element(arguments, strconv.Itoa(n-1))
	}
	return s.element(s.get(name), "0")
}

// element is variable.element, choosing among the candidates if it is not known which.
func (s *step) element(v variable, key string) value {
	text, set := v.element(key)
	if text == partial.Any && len(v.values) > 0 {
		text = s.choose(union(v.values, []string{""})...)
		return single(text, text != "")
	}
	return single(text, set)
}

func (s *step) written(node syntax.Node) partial.Word {
	return partial.Word{Text: s.source.Text(node), Span: s.source.span(node)}
}

func keys(v variable, list byte) value {
	switch {
	case v.vague && v.attrs&(associative|mangled) != 0:
		return value{anything.values, list, true}
	case v.vague:
		return value{[]string{partial.Number}, list, true}
	case v.attrs&associative != 0:
		return value{v.keys, list, len(v.keys) > 1} // their order is not known
	}
	indices := make([]string, len(v.values))
	for i := range indices {
		indices[i] = strconv.Itoa(i)
	}
	return value{indices, list, false}
}

func length(v value) string {
	switch text := strings.Join(v.texts, ""); {
	case v.list != 0 && !v.vague:
		return strconv.Itoa(len(v.texts))
	case v.list == 0 && !strings.ContainsFunc(text, isWide):
		return strconv.Itoa(len(text))
	}
	return partial.Number
}

func (v value) each(change func(string) string) value {
	v.texts = slices.Clone(v.texts)
	for i, text := range v.texts {
		v.texts[i] = change(text)
	}
	return v
}

// spread turns a value into pieces.
func (s *step) spread(pieces []piece, v value, how mode) []piece {
	s.spend(len(v.texts))
	separator := s.separator(v)
	if len(v.texts) == 0 && (v.list != '@' || !how.quoted()) {
		return append(pieces, how.result(""))
	}
	for i, text := range v.texts {
		if i > 0 && v.list == '*' && (how.quoted() || separator != " ") {
			pieces = append(pieces, how.result(separator))
		} else if i > 0 {
			pieces = append(pieces, piece{boundary: true})
		}
		p := how.result(text)
		if p.loose = v.vague; v.vague && v.list == '*' && how.quoted() {
			p = how.result(partial.Any)
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func (s *step) separator(v value) string {
	if v.list != '*' {
		return " "
	}
	ifs := s.ifs()
	if !partial.Known(ifs) || ifs == "" && len(v.texts) > 1 || strings.ContainsFunc(ifs, isWide) {
		return partial.Any
	}
	return ifs[:min(1, len(ifs))]
}

func (s *step) operand(pieces []piece, word *syntax.Word, how mode) []piece {
	pieces = append(pieces, how.result(""))
	switch {
	case word == nil:
		return pieces
	case how.quoted():
		return s.expandParts(pieces, word.Parts, inQuotedOperand)
	}
	return s.expandParts(pieces, word.Parts, inOperand)
}

// operator applies ${x OP word}, or reports that the result is the word.
func (s *step) operator(v value, p *syntax.ParamExp, how mode) (_ value, operand bool) {
	op := p.Exp.Op.String()
	switch strings.TrimPrefix(op, ":") {
	case "-", "+", "=", "?":
		return s.alternative(v, p, how)
	case "#", "##", "%", "%%":
		pattern := s.pattern(p.Exp.Word)
		return v.each(func(text string) string { return s.trim(text, pattern, op) }), false
	case "^", "^^", ",", ",,":
		pattern := s.pattern(p.Exp.Word)
		return v.each(func(text string) string { return changeCase(text, pattern, op) }), false
	case "@":
		if p.Exp.Word.Lit() == "P" {
			s.problem(UnknownCode, s.written(p), "expands a value as a prompt, which runs the commands in it")
		}
	default:
		s.unsupported(p, "the operator "+op+" is not followed")
	}
	return value{anything.values, v.list, v.list != 0}, false
}

// alternative applies the operators that test whether a parameter is set.
func (s *step) alternative(v value, p *syntax.ParamExp, how mode) (_ value, operand bool) {
	op, orEmpty := strings.CutPrefix(p.Exp.Op.String(), ":")
	text := strings.Join(v.texts, " ")
	missing := len(v.texts) == 0 || orEmpty && text == ""
	if v.vague || text != "" && strings.Count(text, partial.Any)+strings.Count(text, partial.Count) == len(text) {
		switch s.choose("set", "missing") {
		case "missing":
			missing, v = true, value{}
		case partial.Any:
			s.operand(nil, p.Exp.Word, how)
			if op == "=" {
				s.assign(p.Param.Value, s.written(p).With(partial.Any))
			}
			return value{anything.values, v.list, v.list != 0}, false
		}
	}
	switch used := missing != (op == "+"); {
	case !used || op == "?":
		s.fork(s.world).operand(nil, p.Exp.Word, how) // dead code is checked too
		if op == "+" && (v.list != '@' || len(v.texts) > 0) {
			v = value{}
		}
		return v, false
	case op == "=":
		assigned := s.written(p).With(s.concatenate(s.operand(nil, p.Exp.Word, how)))
		if p.Index != nil || p.Excl {
			s.problem(UnknownCode, s.written(p), "assigns through a subscript or another variable")
		}
		s.assign(p.Param.Value, assigned)
		return single(s.get(p.Param.Value).first()), false
	}
	return v, true
}
