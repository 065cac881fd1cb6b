package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

type function struct {
	decl   *syntax.FuncDecl
	source *source
	where  world // as of its declaration
	called bool
}

// A frame is a function call in progress.
type frame struct {
	fn       *function
	entry    world
	locals   []string
	forks    int
	recursed bool // a call within was cut short, as if it changed nothing
}

func (s *step) declareFunction(decl *syntax.FuncDecl) flow {
	if decl.Name == nil || !s.isPlainFunctionName(decl.Name.Value) {
		s.unsupported(decl, "a function with this name is not followed")
		return s.ends(either)
	}
	fn := s.functions[decl]
	if fn == nil {
		fn = &function{decl: decl, source: s.source, where: s.world}
		put(&s.functions, decl, fn)
		s.declared = append(s.declared, fn)
	}
	key := functionKey(decl.Name.Value)
	old := s.get(key)
	if old.attrs.has(readonly) {
		return s.ends(failed)
	}
	if s.opts.has(allExport) {
		old.attrs |= exported
	}
	s.vars.put(key, variable{fn: fn, attrs: old.attrs})
	return s.ends(succeeded)
}

// isPlainFunctionName reports whether a function of this name runs just when the name is called.
func (s *step) isPlainFunctionName(name string) bool {
	if strings.ContainsAny(name, "$\\/`") || name == "command_not_found_handle" {
		return false
	}
	// In sh a special builtin comes first, so a function named exec need not hide it.
	isShadowed := s.posix && isOneOf(specialBuiltins, name) && !s.isFunction(name)
	return !isShadowed
}

func (s *step) isFunction(name string) bool { return s.get(functionKey(name)).fn != nil }

// declareFunctionAttributes applies "export -f name" and "readonly -f name".
func (s *step) declareFunctionAttributes(name partial.Word, d declaration) {
	if !partial.Known(name.Text) {
		s.problem(UnknownCode, name, "could name any function")
	}
	if v, defined := s.vars.get(functionKey(name.Text)); defined {
		v.attrs = d.apply(v.attrs) & (exported | readonly)
		s.vars.put(functionKey(name.Text), v)
	}
}

func (s *step) unsetFunction(name string) {
	if key := functionKey(name); !s.get(key).attrs.has(readonly) {
		s.vars.remove(key)
	}
}

func (s *step) callFunction(fn *function, words []partial.Word) flow {
	defer s.nest()()
	fn.called = true
	callerArguments := s.get(argumentsKey)
	entry := s.world
	entry.vars.put(argumentsKey, listOf(words[1:]))
	if cut := s.recursion(fn, &entry, words[0]); cut {
		s.print(unknownOutput)
		return s.ends(either)
	}
	current := &frame{fn: fn, entry: entry, forks: s.forks}
	callerSource, callerLoops := s.source, s.loops
	s.frames = append(s.frames, current)
	s.source, s.loops = fn.source, 0

	f := s.statement(fn.decl.Body, entry).replaceStatus(returned, either)
	for i := range f {
		f[i].restoreLocals(len(s.frames), current.locals)
		f[i].vars.put(argumentsKey, callerArguments)
		if current.recursed && !s.covers(entry, f[i].world, current.locals) {
			s.problem(UnknownCode, words[0], "calls itself and changes the shell's state")
		}
	}
	s.frames = s.frames[:len(s.frames)-1]
	s.source, s.loops = callerSource, callerLoops
	return s.merge(f)
}

// restoreLocals brings back the values that the locals of the call at this depth have hidden.
func (w *world) restoreLocals(depth int, locals []string) {
	for _, name := range locals {
		key := savedKey(depth, name)
		if old, saved := w.vars.get(key); saved {
			w.vars.put(name, old)
			w.vars.remove(key)
		}
	}
}

// recursion widens the entry of a function that is already in progress, and
// reports whether walking it again would show nothing new.
func (s *step) recursion(fn *function, entry *world, name partial.Word) (cut bool) {
	for _, outer := range slices.Backward(s.frames) {
		if outer.fn != fn {
			continue
		}
		if s.forks > outer.forks { // f() { f | f & }
			s.problem(ForkBomb, name, "")
			return true
		}
		if s.covers(outer.entry, *entry, nil) && outer.entry.coversKey(*entry, argumentsKey) {
			outer.recursed = true
			return true
		}
		saved := entry.vars
		*entry = s.join(outer.entry, *entry)
		for key := range entry.vars.differences(saved) { // hidden values belong to the callers
			if v, ok := saved.get(key); ok && kindOfKey(key) == shellStateKey && key != argumentsKey {
				entry.vars.put(key, v)
			}
		}
		return false
	}
	return false
}

// coversKey reports whether joining o into w leaves the key as it is.
func (w world) coversKey(o world, key string) bool {
	a, _ := w.vars.get(key)
	b, _ := o.vars.get(key)
	return a.join(b).equal(a)
}

// covers reports whether the directory and the variables of b are among those of a.
func (w *walker) covers(a, b world, except []string) bool {
	for key := range a.vars.differences(b.vars) {
		kind := kindOfKey(key)
		isBookkeeping := kind == shellStateKey || kind == madeDirKey || key == "_"
		if isBookkeeping || slices.Contains(except, key) {
			continue
		}
		if v := w.lookup(&a, key); !v.join(w.lookup(&b, key)).equal(v) {
			return false
		}
	}
	if a.dir == partial.Any {
		return a.opts == b.opts
	}
	return sameDirAndOptions(a, b)
}

// uncalledFunctions walks the bodies that no call reached, with harmless
// arguments: a script, or a later command in the same shell, could call them.
func (w *walker) uncalledFunctions() {
	for i := 0; i < len(w.declared); i++ {
		if fn := w.declared[i]; !fn.called {
			s := step{walker: w, world: fn.where}
			s.vars.put(functionKey(fn.decl.Name.Value), variable{fn: fn})
			words := slices.Repeat([]partial.Word{{Text: partial.Number}}, 10)
			words[0] = partial.Word{Text: fn.decl.Name.Value, Span: fn.source.span(fn.decl.Name)}
			s.callFunction(fn, words)
		}
	}
}

func (s *step) isLocal(name string) bool {
	_, saved := s.vars.get(savedKey(len(s.frames), name))
	return saved
}

// hasOuterValue reports whether a function in progress hides a value of name.
func (s *step) hasOuterValue(name string) bool {
	return slices.ContainsFunc(s.frames, func(f *frame) bool { return slices.Contains(f.locals, name) })
}

// makeLocal hides the value of name until the function in progress returns.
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
	case keepValue || old.attrs.has(readonly):
	case s.posix || s.prefixDepth > 0: // dash keeps the value, as bash does that of a prefix
		s.vars.put(name, old.join(variable{attrs: old.attrs}))
	default:
		s.vars.put(name, variable{attrs: old.attrs & exported})
	}
}
