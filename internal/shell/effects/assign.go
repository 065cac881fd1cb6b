package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/parser"
)

func (s *step) assign(name string, value partial.Word) { s.assignElement(name, "0", value, false) }

// assignElement applies name[key]=value, or name[key]+=value.
func (s *step) assignElement(name, key string, value partial.Word, appends bool) {
	v := s.get(name)
	s.spend(len(v.values) / 8)
	s.zshElement(v, key, value)
	if v.attrs.has(readonly | transformed) {
		s.mayAbort()
		if !v.attrs.has(transformed) {
			s.zshAssignment(name, value) // UID=1 changes the user there
			return
		}
	}
	old, _ := v.element(key)
	if v.attrs.has(integer) {
		value.Text = s.evaluateText(value, 0) // after declare -i, what is assigned is arithmetic
		if appends {
			s.evaluateText(value.With(old), 0)
			value.Text = partial.Number
		}
	} else if appends {
		s.spend(len(old) / 64)
		value.Text = old + value.Text
	}
	if v.attrs.has(transformed) || len(value.Text) > parser.MaxBytes {
		value.Text = partial.Any
	}
	if key != "0" && !v.attrs.has(associative) {
		v.attrs |= array
	}
	s.store(name, v.with(key, value.Text), value)
}

// store binds the variable, and reports what its value leads programs to do.
func (s *step) store(name string, v variable, value partial.Word) {
	s.zshAssignment(name, value)
	if s.opts.has(allExport) {
		v.attrs |= exported
	}
	if v.attrs.has(exported) || name == "PATH" || programs.ChangesShell(name) {
		s.exported(name, value)
	}
	s.vars.put(name, v)
}

// assignNode applies an assignment of the command's own text.
func (s *step) assignNode(a *syntax.Assign) {
	name, key := a.Name.Value, "0"
	if a.Array != nil {
		s.assignArray(name, a)
		return
	}
	value := s.assignedValue(a)
	if a.Index != nil {
		key = s.subscript(name, a.Index)
	}
	s.assignElement(name, key, value, a.Append)
}

func (s *step) assignedValue(a *syntax.Assign) partial.Word {
	value := s.expandWhole(a.Value, inValue)
	value.Span = s.source.span(a)
	return value
}

// assignArray applies name=(...) and name+=(...).
func (s *step) assignArray(name string, a *syntax.Assign) {
	old := s.get(name)
	v := variable{attrs: old.attrs}
	if a.Append {
		v = old
	}
	if !v.attrs.has(associative) {
		v.attrs |= array
	}
	indexed := false
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			s.spend(len(v.values) / 8)
			key := s.subscript(name, element.Index)
			s.zshElement(v, key, s.written(a))
			v = v.with(key, s.expandWhole(element.Value, inValue).Text)
			indexed = true
			continue
		}
		added := listOf(s.fieldsAs([]*syntax.Word{element.Value}, inWord)) // a=(x=~) keeps its tilde
		positionUnknown := indexed || v.attrs.has(associative)             // the y of a=([5]=x y)
		v.anyLength = v.anyLength || added.anyLength || positionUnknown
		if v.anyLength {
			v.values = union(v.values, added.values)
		} else {
			s.spend(len(v.values) / 64)
			v.values = append(slices.Clip(v.values), added.values...)
		}
	}
	s.storeArray(name, v, s.written(a))
}

func (s *step) storeArray(name string, v variable, at partial.Word) {
	if v.attrs.has(integer) {
		for _, text := range v.values {
			s.evaluateText(at.With(text), 0)
		}
	}
	if v.attrs.has(integer | readonly | transformed) {
		s.mayAbort()
		v.values, v.anyLength = anything.values, true
	}
	first, _ := v.first()
	s.store(name, v, at.With(first))
}

// target reads a variable's name out of a word, as read and printf -v do. Bash
// expands and evaluates a subscript in it.
func (s *step) target(word partial.Word) (name, key string, ok bool) {
	name, index, indexed := strings.Cut(word.Text, "[")
	index = strings.TrimSuffix(index, "]")
	isAssociative := s.get(name).attrs.has(associative)
	switch {
	case !partial.Known(name) || strings.ContainsAny(index, "$`[]") || !partial.Tame(index):
		s.problem(UnknownCode, word, "is taken for a variable's name, where a subscript can run a command")
		return "", "", false
	case !syntax.ValidName(name):
		return "", "", false
	case !indexed:
		return name, "0", true
	case index == "@" || index == "*":
		return name, partial.Any, true
	case isAssociative && strings.ContainsAny(index, `'"\`): // read 'a["k"]': bash may remove the quotes
		return name, partial.Any, true
	case isAssociative:
		return name, index, true
	}
	return name, s.evaluateText(word.With(index), 0), true
}

// assignTo assigns to the variable that a word names.
func (s *step) assignTo(target, value partial.Word) {
	if name, key, ok := s.target(target); ok {
		value.Span = target.Span
		s.assignElement(name, key, value, false)
	}
}

// assignArrayTo stores elements in the array that a word names.
func (s *step) assignArrayTo(target partial.Word, elements variable) {
	if name, _, ok := s.target(target); ok {
		elements.attrs = s.get(name).attrs | array
		s.storeArray(name, elements, target)
	}
}
