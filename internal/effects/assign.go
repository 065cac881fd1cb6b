package effects

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/parser"
)

func (s *step) assign(name string, value partial.Word) { s.assignElement(name, "0", value, false) }

func (s *step) assignElement(name, key string, value partial.Word, appends bool) {
	v := s.get(name)
	if s.spend(len(v.values) / 8); v.attrs&(readonly|mangled) != 0 {
		if s.mayAbort(); v.attrs&mangled == 0 {
			return
		}
	}
	old, _ := v.element(key)
	if v.attrs&integer != 0 {
		if value.Text = s.evaluateText(value, 0); appends {
			s.evaluateText(value.With(old), 0)
			value.Text = partial.Number
		}
	} else if appends {
		s.spend(len(old) / 64)
		value.Text = old + value.Text
	}
	if v.attrs&mangled != 0 || len(value.Text) > parser.MaxBytes {
		value.Text = partial.Any
	}
	if key != "0" && v.attrs&associative == 0 {
		v.attrs |= array
	}
	s.store(name, v.with(key, value.Text), value)
}

// store binds the variable, and reports what its value leads programs to do.
func (s *step) store(name string, v variable, value partial.Word) {
	if s.opts&allExport != 0 {
		v.attrs |= exported
	}
	if v.attrs&exported != 0 || name == "PATH" || programs.ChangesShell(name) {
		s.exported(name, value)
	}
	s.vars.put(name, v)
}

func (s *step) exported(name string, value partial.Word) {
	s.applyVariable(name, value, programs.Variable(name, value))
}

// prefix applies NAME=value before a command.
func (s *step) prefix(name string, value partial.Word) {
	s.applyVariable(name, value, programs.Prefix(name, value))
	if v := s.get(name); v.attrs&(integer|readonly|mangled|array|associative) != 0 {
		s.assign(name, value)
		value.Text = partial.Any
	}
	s.vars.put(name, variable{values: []string{value.Text}, attrs: exported})
}

func (s *step) applyVariable(name string, value partial.Word, uses []programs.Use) {
	for _, use := range uses {
		switch use.Role {
		case programs.Loader:
			s.problem(LoaderVariable, value.With(name), "")
			s.possiblePaths(name, value)
		case programs.Startup:
			s.problem(StartupVariable, value.With(name), "")
		case programs.Prompt:
			if strings.ContainsAny(value.Text, "`\\([@!=") || !partial.Tame(value.Text) || strings.Count(value.Text, "${") != countSimple(value.Text) {
				s.problem(UnknownCode, value, "is expanded for each traced command, and can run others")
			}
		case programs.SearchPath:
			s.searchPath(value)
		default:
			put(&s.acting, name, value.Span)
			s.apply(name, use)
		}
	}
}

// inheritedVariables applies again, where a program starts, the variables that
// name a file or a command: a relative one means something else there.
func (s *step) inheritedVariables() {
	acting := s.acting
	s.acting = nil // a pager does not start itself
	defer func() { s.acting = acting }()
	for _, name := range slices.Sorted(maps.Keys(acting)) {
		if v := s.get(name); v.attrs&exported != 0 && len(v.values) > 0 {
			for _, use := range programs.Variable(name, partial.Word{Text: v.values[0], Span: acting[name], Expanded: true}) {
				s.apply(name, use)
			}
		}
	}
}

// countSimple counts the expansions of the form ${name}.
func countSimple(text string) (count int) {
	for _, after := range strings.Split(text, "${")[1:] {
		if name, _, ok := strings.Cut(after, "}"); ok && syntax.ValidName(name) {
			count++
		}
	}
	return count
}

// searchPath checks the entries that a new PATH adds to shellguard's own.
func (s *step) searchPath(value partial.Word) {
	known := strings.Split(s.in.TrustedPath, ":")
	for entry := range strings.SplitSeq(value.Text, ":") {
		if !slices.Contains(known, entry) {
			s.access(Access{Path: value.With(entry), Program: "PATH"})
		}
	}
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
	value := s.expandWhole(a.Value, inAssignment)
	value.Span = s.source.span(a)
	return value
}

func (s *step) assignArray(name string, a *syntax.Assign) {
	old := s.get(name)
	v := variable{attrs: old.attrs}
	if a.Append {
		v = old
	}
	if v.attrs&associative == 0 {
		v.attrs |= array
	}
	indexed := false
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			s.spend(len(v.values) / 8)
			v, indexed = v.with(s.subscript(name, element.Index), s.expandWhole(element.Value, inAssignment).Text), true
			continue
		}
		added := listOf(s.fields([]*syntax.Word{element.Value}))
		if v.vague = v.vague || added.vague || indexed || v.attrs&associative != 0; v.vague {
			v.values = union(v.values, added.values)
		} else {
			s.spend(len(v.values) / 64)
			v.values = append(slices.Clip(v.values), added.values...)
		}
	}
	s.storeArray(name, v, s.written(a))
}

func (s *step) storeArray(name string, v variable, at partial.Word) {
	for i := 0; i < len(v.values) && v.attrs&integer != 0; i++ {
		s.evaluateText(at.With(v.values[i]), 0)
	}
	if v.attrs&(integer|readonly|mangled) != 0 {
		s.mayAbort()
		v.values, v.vague = anything.values, true
	}
	first, _ := v.first()
	s.store(name, v, at.With(first))
}

// target reads a variable's name out of a word, as read and printf -v do. Bash
// expands and evaluates a subscript in it.
func (s *step) target(word partial.Word) (name, key string, ok bool) {
	name, index, indexed := strings.Cut(word.Text, "[")
	switch index = strings.TrimSuffix(index, "]"); {
	case !partial.Known(name) || strings.ContainsAny(index, "$`[]") || !partial.Tame(index):
		s.problem(UnknownCode, word, "is taken for a variable's name, where a subscript can run a command")
		return "", "", false
	case !syntax.ValidName(name):
		return "", "", false
	case !indexed:
		return name, "0", true
	case index == "@" || index == "*" || strings.ContainsAny(index, `'"\`) && s.get(name).attrs&associative != 0:
		return name, partial.Any, true
	case s.get(name).attrs&associative != 0:
		return name, index, true
	}
	return name, s.evaluateText(word.With(index), 0), true
}

func (s *step) assignTo(target, value partial.Word) {
	if name, key, ok := s.target(target); ok {
		value.Span = target.Span
		s.assignElement(name, key, value, false)
	}
}

func (s *step) unset(args []partial.Word) flow {
	call := unsetOptions(args)
	for _, word := range call.Operands {
		if call.Has("-f") && partial.Known(word.Text) {
			s.unsetFunction(word.Text)
			continue
		}
		name, _, ok := s.target(word)
		v := s.get(name)
		_, special := dynamic(name)
		switch {
		case !ok:
			s.unsetFunction(word.Text)
		case special || name == "_":
			s.problem(UnknownCode, word, "is a variable that the shell maintains, and acts differently once unset")
		case v.attrs&readonly != 0:
		case name != word.Text:
			s.vars.put(name, variable{values: v.values, vague: true, attrs: v.attrs})
		case len(s.frames) > 0 && !s.isLocal(name) && s.hasOuterValue(name), s.inPrefixed > 0:
			s.vars.put(name, variable{values: anything.values, attrs: exported}) // an outer value may show through
		default:
			if (len(v.values) == 0 || !partial.Known(v.values[0])) && !call.Has("-v") {
				s.unsetFunction(name)
			}
			s.vars.put(name, variable{})
		}
		if name == "PATH" { // bash then looks in the working directory
			s.searchPath(word.With("."))
		}
	}
	return s.ends(either)
}

var unsetOptions = programs.Builtin("-f -v -n")

func (s *step) shift(args []partial.Word) flow {
	v, count, err := s.get(argumentsKey), 1, error(nil)
	if len(args) > 0 {
		count, err = strconv.Atoi(args[0].Text)
	}
	switch {
	case err != nil || v.vague || len(args) > 1:
		v.vague = true
	case count < 0 || count > len(v.values):
		return s.ends(failed)
	default:
		v.values = v.values[count:]
	}
	s.vars.put(argumentsKey, v)
	return s.ends(either)
}
