package effects

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A value is what a parameter expands to.
type value struct {
	texts     []string // none if unset
	list      listKind
	anyLength bool // any number of elements, each like one of texts
}

// A listKind says whether a parameter stands for all the elements of an array, and how.
type listKind int

const (
	notList      listKind = iota
	separateList          // "$@" and "${a[@]}": a word for each element
	joinedList            // "$*" and "${a[*]}": one word, joined by IFS
)

func listKindOf(subscript string) listKind {
	switch subscript {
	case "@":
		return separateList
	case "*":
		return joinedList
	}
	return notList
}

// unknown returns a value of the same shape that could hold anything.
func (v value) unknown() value {
	return value{texts: anything.values, list: v.list, anyLength: v.list != notList}
}

func (v variable) asList(kind listKind) value {
	return value{texts: v.values, list: kind, anyLength: v.anyLength}
}

func single(text string, set bool) value {
	if !set {
		return value{}
	}
	return value{texts: []string{text}}
}

// arguments returns the words of "$@".
func (s *step) arguments() (words []partial.Word) {
	v := s.get(argumentsKey)
	for _, text := range v.values {
		words = append(words, partial.Word{Text: text, Span: s.segment, Loose: v.anyLength, Expanded: true})
	}
	return words
}

// listOf returns the array that holds words.
func listOf(words []partial.Word) variable {
	v := variable{attrs: array}
	for _, word := range words {
		v.values = append(v.values, word.Text)
		v.anyLength = v.anyLength || word.Loose
	}
	if v.anyLength {
		v.values = union(v.values, nil)
	}
	return v
}

// parameter expands $x or ${...}.
func (s *step) parameter(pieces []piece, p *syntax.ParamExp, how mode) []piece {
	if p.Param == nil || isForeignExpansion(p) {
		s.unsupported(p, "this parameter expansion is not followed")
		return append(pieces, how.result(partial.Any))
	}
	if s.zsh && !s.zshParameter(p) {
		pieces = append(pieces, piece{text: partial.Any, splits: !how.quoted(), expanded: true, loose: p.Index != nil})
	}
	v := s.parameterValue(p)
	if s.zsh && s.zshHasEmptyWord(p) {
		v.texts = []string{""}
	}
	switch {
	case p.Length:
		v = single(length(v), true)
	case p.Slice != nil:
		v = s.slice(v, p)
	case p.Repl != nil:
		pattern, with := s.pattern(p.Repl.Orig), s.expandText(p.Repl.With).Text
		v = v.each(func(text string) string { return s.replace(text, pattern, with, p.Repl) })
	case p.Exp != nil:
		var yieldsOperand bool
		v, yieldsOperand = s.operator(v, p, how)
		if yieldsOperand {
			return s.operand(pieces, p.Exp.Word, how)
		}
	}
	return s.valuePieces(pieces, v, how)
}

// isForeignExpansion reports whether p has syntax that only zsh or mksh knows.
func isForeignExpansion(p *syntax.ParamExp) bool {
	hasPrefix := p.Flags != nil || p.Width || p.IsSet
	hasSuffix := len(p.Modifiers) > 0 || len(p.Subscripts) > 0
	return hasPrefix || hasSuffix || p.NestedParam != nil
}

// parameterValue returns what the parameter holds, before any operator.
func (s *step) parameterValue(p *syntax.ParamExp) value {
	name := p.Param.Value
	if p.Names != 0 { // ${!prefix@}
		return anything.asList(separateList)
	}
	list := notList
	if word, ok := p.Index.(*syntax.Word); ok {
		list = listKindOf(word.Lit())
	}
	switch {
	case list != notList && p.Excl: // ${!a[@]}
		return keys(s.get(name), list)
	case list != notList: // ${a[@]}
		v := s.get(name)
		v.anyLength = v.anyLength || len(v.keys) > 1 // the order of keys is not known
		return v.asList(list)
	case p.Excl:
		return s.indirect(p)
	case p.Index != nil: // ${a[i]}
		key := s.subscript(name, p.Index)
		return s.element(s.get(name), key)
	}
	return s.byName(name)
}

// indirect returns ${!name}, which runs cmd after name='a[$(cmd)]'.
func (s *step) indirect(p *syntax.ParamExp) value {
	if p.Index != nil {
		s.subscript(p.Param.Value, p.Index)
	}
	target := s.byName(p.Param.Value)
	if p.Index != nil || len(target.texts) != 1 || !continuesName(target.texts[0]) {
		s.problem(UnknownCode, s.written(p),
			"takes a variable's name from a value, and bash evaluates a subscript in it")
		return single(partial.Any, true)
	}
	s.mayAbort()
	return s.byName(target.texts[0])
}

// byName returns $name, for a special or positional parameter too.
func (s *step) byName(name string) value {
	arguments := s.get(argumentsKey)
	if list := listKindOf(name); list != notList {
		return arguments.asList(list)
	}
	if name == "#" {
		return single(length(arguments.asList(separateList)), true)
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

// keys returns ${!a[@]}.
func keys(v variable, list listKind) value {
	switch {
	case v.anyLength && v.attrs.has(associative|transformed):
		return value{anything.values, list, true}
	case v.anyLength:
		return value{[]string{partial.Number}, list, true}
	case v.attrs.has(associative):
		return value{v.keys, list, len(v.keys) > 1} // their order is not known
	}
	indices := make([]string, len(v.values))
	for i := range indices {
		indices[i] = strconv.Itoa(i)
	}
	return value{indices, list, false}
}

// length returns ${#x} or ${#a[@]}.
func length(v value) string {
	switch text := strings.Join(v.texts, ""); {
	case v.list != notList && !v.anyLength:
		return strconv.Itoa(len(v.texts))
	case v.list == notList && !hasWide(text):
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

// valuePieces turns a value into pieces.
func (s *step) valuePieces(pieces []piece, v value, how mode) []piece {
	s.spend(len(v.texts))
	separator := s.separator(v)
	keepsWords := v.list == separateList && how.quoted() // "$@", which may be no word at all
	isOneWord := v.list == joinedList && how.quoted()    // "$*"
	if len(v.texts) == 0 && !keepsWords {
		return append(pieces, how.result(""))
	}
	between := piece{boundary: true}
	if isOneWord || separator != " " {
		between = how.result(separator)
	}
	for i, text := range v.texts {
		if i > 0 {
			pieces = append(pieces, between)
		}
		p := how.result(text)
		p.loose = v.anyLength
		if v.anyLength && isOneWord {
			p = how.result(partial.Any)
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// separator returns what stands between the elements of a list: for $*, the first character of IFS.
func (s *step) separator(v value) string {
	if v.list != joinedList {
		return " "
	}
	ifs := s.ifs()
	runsTogether := ifs == "" && len(v.texts) > 1
	if !partial.Known(ifs) || hasWide(ifs) || runsTogether {
		return partial.Any
	}
	return ifs[:min(1, len(ifs))]
}
