package effects

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// An invocation is an expanded simple command.
type invocation struct {
	words  []partial.Word
	arrays map[partial.Word]*syntax.Assign // the elements that go with a declaration's words
	// What the first word cannot be, because a wrapper runs it.
	noFunction, noBuiltin bool
	tool                  bool // see Run.Tool
}

// simple walks a simple command: its redirections, its NAME=value words, and the call.
func (s *step) simple(assigns []*syntax.Assign, call invocation) flow {
	if len(call.words) == 0 {
		return s.assignments(assigns)
	}
	f := s.redirected(func() flow {
		if len(assigns) == 0 {
			return s.invoke(call)
		}
		return s.prefixed(assigns, call)
	})
	last := call.words[len(call.words)-1]
	_, isCall := s.stmt.Cmd.(*syntax.CallExpr)
	isPlainWord := !last.Loose && !strings.Contains(last.Text, "[")
	if !isCall || !isPlainWord || s.posix {
		last.Text = partial.Any
	}
	return s.setLastArgument(f, last.Text)
}

// setLastArgument keeps $_, for the few commands that mention it.
func (s *step) setLastArgument(f flow, text string) flow {
	if !s.tracksLastArgument {
		return f
	}
	for i := range f {
		mayNotHaveRun := f[i].status == failed && len(s.stmt.Redirs) > 0 // echo x <missing
		if mayNotHaveRun || s.inTrap {
			f[i].vars.remove("_")
		} else {
			f[i].vars.put("_", scalar(text))
		}
	}
	return f
}

// assignments walks a statement with no command, such as "a=1 b=2 >file".
func (s *step) assignments(assigns []*syntax.Assign) flow {
	if len(s.stmt.Redirs) > 0 { // shells differ on which comes first
		before := s.fork(s.world)
		before.redirected(func() flow { return nil })
	}
	for _, a := range assigns {
		s.assignNode(a)
	}
	how := succeeded
	if s.substituted {
		how = either
	}
	return s.setLastArgument(s.redirected(func() flow { return s.ends(how) }), "")
}

// prefixed runs a command with NAME=value before it.
func (s *step) prefixed(assigns []*syntax.Assign, call invocation) flow {
	before := s.world
	for i, a := range assigns {
		if a.Array != nil || a.Index != nil {
			s.unsupported(a, "an array cannot be assigned before a command")
			continue
		}
		value := s.assignedValue(a)
		if a.Append {
			value.Text = s.text(a.Name.Value) + value.Text
		}
		if i == 0 && s.in.PrefixIsCommand {
			name := value.With(a.Name.Value + "=")
			s.Runs = append(s.Runs, Run{Name: name, Segment: s.segment, Dir: s.dir, Call: &programs.Invocation{}})
		}
		s.zshAssignment(a.Name.Value, value)
		s.prefix(a.Name.Value, value)
	}
	during := s.world
	s.prefixDepth++
	f := s.invoke(call)
	s.prefixDepth--
	stays := s.mayKeepPrefix(call.words[0].Text)
	for i := range f {
		for _, a := range assigns {
			name := a.Name.Value
			old, now := s.lookup(&before, name), s.lookup(&f[i].world, name)
			if stays || !now.equal(s.lookup(&during, name)) {
				f[i].vars.put(name, old.join(now))
			} else if _, bound := before.vars.get(name); bound {
				f[i].vars.put(name, old)
			} else {
				f[i].vars.remove(name)
			}
		}
	}
	return f
}

const (
	// specialBuiltins are those that sh finds before a function, and after which NAME=value stays.
	specialBuiltins = ". : eval exec export readonly set shift trap unset times"
	// bashBuiltins are those that a sh other than bash lacks, or lacks some options of.
	bashBuiltins = "builtin declare dirs let mapfile popd printf pushd read readarray shopt source typeset"
)

// mayKeepPrefix reports whether x may still be set after "x=1 name": as after
// "x=1 export x", and in sh after any function or special builtin.
func (s *step) mayKeepPrefix(name string) bool {
	if !s.posix && !isDeclaration(name) {
		return false
	}
	return s.isFunction(name) || isOneOf(specialBuiltins, name)
}

// invoke runs a function, a builtin or a program.
func (s *step) invoke(call invocation) flow {
	s.spend(len(call.words))
	name := call.words[0]
	if name.Loose || !partial.Known(afterLastSlash(name.Text)) || !partial.Tame(name.Text) {
		s.problem(UnknownCode, name, "is not known until the command runs, and names the program")
		s.applyCall(name, programs.Scan(name.With(""), call.words[1:]))
		s.print(unknownOutput)
		return s.ends(either)
	}
	if fn, defined := s.vars.get(functionKey(name.Text)); defined && !call.noFunction {
		if fn.fn != nil {
			return s.callFunction(fn.fn, call.words)
		}
		s.problem(UnknownCode, name, "is a function in some branches and not in others")
	}
	if s.zsh && !call.noBuiltin {
		s.zshCall(name, call.words[1:])
	}
	byPath := strings.Contains(name.Text, "/")
	program := name.With(path.Base(name.Text))
	scanned := programs.Scan(program, call.words[1:])
	run := Run{Name: name, Segment: s.segment, Dir: s.dir, Args: call.words[1:], Call: scanned, Tool: call.tool}
	in, out := s.fds[0], s.fds[1]
	run.ReadsPipe = in.isPipe || in.file == partial.Any
	run.Stdout = Destination{IsPipe: out.isPipe, IsSubstituted: out.captured && !out.isPipe || out.isForWriting, File: out.file}
	isExternal := call.noBuiltin || !programs.IsBuiltin(name.Text)
	if isExternal && !byPath {
		run.SearchPath = s.text("PATH") + ":"
	}
	run.Compiled = byPath && s.isCompiled(name.Text)
	s.Runs = append(s.Runs, run)
	if scanned.Traits.Has(programs.SQLClient) { // psql <<< 'DROP TABLE users'
		scanned.NoteStatements(name.With(s.stdin().text))
	}
	s.followShownSecrets(program, run.Args, scanned)
	s.remoteCommand(program.Text, run.Args)
	if slices.Contains(s.in.Wrappers, program.Text) {
		s.behindWrapper(program, run.Args)
	}
	if byPath {
		s.access(Access{Op: Execute, Path: name, Program: program.Text})
	}
	before := s.world
	f, ok := s.builtin(program.Text, call, byPath)
	if ok {
		s.followSensitive(program, scanned)
	} else {
		f = s.program(program, call.words[1:], scanned)
	}
	if s.posix && isOneOf(bashBuiltins, name.Text) {
		f = append(f, before.ends(failed)...)
	}
	return f
}

// program applies what the tables say of a call.
func (s *step) program(name partial.Word, args []partial.Word, call *programs.Invocation) flow {
	if call.Traits.Has(programs.IsShell) {
		return s.nestedShell(name, args, call.Traits.Has(programs.IsPOSIX))
	}
	if call.Traits.Has(programs.InShell) && len(call.Commands) > 0 { // command cd dir
		defer s.nest()()
		s.applyCall(name, call)
		return s.invoke(invocation{words: call.Commands[0].Words, noFunction: true})
	}
	before := s.world
	child := s.fork(s.world)
	child.applyCall(name, call)
	child.followSensitive(name, call)
	if call.Traits.Has(programs.Compiles) {
		output, _ := call.Option("-o")
		s.compiled = append(s.compiled, child.resolve(output.Value.Text, true)...)
	}
	if len(s.programVariables) > 0 && len(call.Commands) == 0 && !programs.IsBuiltin(name.Text) {
		child.inheritedVariables()
	}
	if call.Traits.Has(programs.Git) {
		child.git(name, args, call)
	}
	if call.Traits.Has(programs.PartialStdin) && !readsFile(call) { // "grep -m1 x" may leave part of a line
		s.consume(0, noDelimiter, name)
	}
	switch {
	case call.Traits.Has(programs.Find):
		child.find(name, call)
	case call.Traits.Has(programs.Xargs):
		child.xargs(name, call)
	case len(call.Commands) > 0 && !call.Commands[0].Tool:
		child.wrapped(call.Commands[0].Words, false)
	default:
		for _, command := range call.Commands {
			child.wrapped(command.Words, true)
		}
		if s.fds[1].captured {
			child.print(child.output(call))
		}
	}
	s.out = child.out
	s.keepsRedirections = name.Text == "exec" && len(call.Commands) == 0
	if s.keepsRedirections {
		s.out = before.out
	}
	return s.afterMkdir(call)
}

// behindWrapper follows what a wrapper of the policy may run. The wrapper is
// still judged as any program is, and its output stays unknown.
func (s *step) behindWrapper(name partial.Word, args []partial.Word) {
	commands, script := programs.Wrapped(name.Text, args)
	first := len(s.Runs)
	for _, command := range commands {
		s.fork(s.world).wrapped(command.Words, command.Tool)
	}
	if script.Text != "" {
		s.fork(s.world).shellCommand(script, nil)
	}
	for i := first; i < len(s.Runs); i++ { // the wrapper reads what they print, and may rewrite it
		s.Runs[i].Stdout.IsSubstituted = true
	}
}

// isCompiled reports whether a compiler has written the file, and nothing was copied there.
func (s *step) isCompiled(name string) bool {
	if len(s.compiled) == 0 {
		return false
	}
	files := s.resolve(name, true)
	return len(files) == 1 && slices.Contains(s.compiled, files[0]) && len(s.Tree.Origins(files[0])) == 1
}

// readsFile reports whether a program reads files, and so surely not its standard input.
func readsFile(call *programs.Invocation) bool {
	found := false
	for _, use := range call.Uses {
		if use.Role != programs.Read && use.Role != programs.Replace {
			continue
		}
		if use.Text == "-" || strings.HasPrefix(use.Text, "/dev/") || strings.HasPrefix(use.Text, "/proc/") {
			return false
		}
		found = true
	}
	return found
}

// wrapped runs a command as a child process, of which only the output comes back.
func (s *step) wrapped(words []partial.Word, tool bool) {
	defer s.nest()()
	f := s.subshell(s.world, func(child world) flow {
		return s.fork(child).invoke(invocation{words: words, noFunction: true, noBuiltin: true, tool: tool})
	})
	for i, b := range f {
		if i == 0 {
			s.out = b.out
		}
		s.out = s.out.join(b.out)
	}
}
