package effects

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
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
	if decl.Name == nil || strings.ContainsAny(decl.Name.Value, `$\/`+"`") || decl.Name.Value == "command_not_found_handle" ||
		s.posix && !s.isProgram(decl.Name.Value) && s.get(functionKey(decl.Name.Value)).fn == nil {
		s.unsupported(decl, "a function with this name is not followed")
		return s.ends(either)
	}
	fn := s.functions[decl]
	if fn == nil {
		if fn = (&function{decl: decl, source: s.source, where: s.world}); s.functions == nil {
			s.functions = map[*syntax.FuncDecl]*function{}
		}
		s.functions[decl], s.declared = fn, append(s.declared, fn)
	}
	key := functionKey(decl.Name.Value)
	old := s.get(key)
	if old.attrs&readonly != 0 {
		return s.ends(failed)
	}
	if s.opts&allExport != 0 {
		old.attrs |= exported
	}
	s.vars.put(key, variable{fn: fn, attrs: old.attrs})
	return s.ends(succeeded)
}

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
	if key := functionKey(name); s.get(key).attrs&readonly == 0 {
		s.vars.remove(key)
	}
}

func (s *step) callFunction(fn *function, words []partial.Word) flow {
	defer s.nest()()
	fn.called = true
	callers, entry := s.get(argumentsKey), s.world
	entry.vars.put(argumentsKey, listOf(words[1:]))
	if cut := s.recursion(fn, &entry, words[0]); cut {
		s.print(unknownOutput)
		return s.ends(either)
	}
	current := &frame{fn: fn, entry: entry, forks: s.forks}
	source, loops := s.source, s.loops
	s.frames, s.source, s.loops = append(s.frames, current), fn.source, 0
	f := s.statement(fn.decl.Body, entry).restatus(returned, either)
	for i := range f {
		for _, name := range current.locals {
			key := savedKey(len(s.frames), name)
			if old, saved := f[i].vars.get(key); saved {
				f[i].vars.put(name, old)
				f[i].vars.remove(key)
			}
		}
		f[i].vars.put(argumentsKey, callers)
		if current.recursed && !s.covers(entry, f[i].world, current.locals) {
			s.problem(UnknownCode, words[0], "calls itself and changes the shell's state")
		}
	}
	s.frames, s.source, s.loops = s.frames[:len(s.frames)-1], source, loops
	return s.merge(f)
}

// recursion widens the entry of a function that is already in progress, and
// reports whether walking it again would show nothing new.
func (s *step) recursion(fn *function, entry *world, name partial.Word) (cut bool) {
	for _, outer := range slices.Backward(s.frames) {
		if outer.fn != fn {
			continue
		}
		if s.forks > outer.forks {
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
			if v, ok := saved.get(key); ok && key[0] == '@' && key != argumentsKey {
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
	for name := range a.vars.differences(b.vars) {
		v := w.lookup(&a, name)
		if name[0] != '@' && name != "_" && !isMadeKey(name) && !slices.Contains(except, name) && !v.join(w.lookup(&b, name)).equal(v) {
			return false
		}
	}
	return a.opts == b.opts && (sameDir(a, b) || a.dir == partial.Any)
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
