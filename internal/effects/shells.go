package effects

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/pathcheck"
)

// A source is a text being walked, and where it stands in the command.
type source struct {
	*parser.Script
	exact bool // it is part of the command as it is, starting at where.Start
	where partial.Span
}

func (s *source) span(node syntax.Node) partial.Span { return s.locate(s.Span(node)) }

func (s *source) locate(start, end int) partial.Span {
	if !s.exact {
		return s.where
	}
	return partial.Span{Start: s.where.Start + start, End: s.where.Start + end}
}

type scriptKey struct {
	text  string
	posix bool
}

// inSource parses text that a shell will read, and calls walk with it as the source.
func (w *walker) inSource(text partial.Word, posix bool, walk func()) {
	if !w.readsAsWritten(text.Text) {
		w.problemBecause(programs.InScriptText, UnknownCode, text, "is run as a script, and part of it is not known until then")
		return
	}
	defer w.nest()()
	nested := &source{where: text.Span}
	if at := strings.Index(w.in.Command[min(text.Start, len(w.in.Command)):min(text.End, len(w.in.Command))], text.Text); at >= 0 {
		nested.exact, nested.where.Start = true, text.Start+at
	}
	w.spend((text.End-text.Start+len(text.Text))/256 + 1)
	key := scriptKey{text.Text, posix}
	if nested.Script = w.scripts[key]; nested.Script == nil {
		w.spend(len(text.Text) / 4)
		dialect := parser.Bash
		if posix {
			dialect = parser.POSIX
		}
		var err error
		if nested.Script, err = parser.Parse(text.Text, dialect); err != nil {
			w.parseProblem(err, nested)
			return
		}
		if w.scripts == nil {
			w.scripts = map[scriptKey]*parser.Script{}
		}
		w.scripts[key] = nested.Script
	}
	outer := w.source
	w.source = nested
	walk()
	w.source = outer
}

// readsAsWritten reports whether the unknown parts of a script cannot change how it parses.
func (w *walker) readsAsWritten(script string) bool {
	if partial.Known(script) {
		return true
	}
	inName := false // of a variable
	for i := range len(script) {
		if partial.IsMarker(script[i]) && inName {
			return false
		}
		inName = script[i] == '$' || inName && (script[i] == '{' || script[i] == '!' || syntax.ValidName("a"+script[i:i+1]))
	}
	return !partial.HasAny(script) && !strings.Contains(script, "<<") && (partial.Tame(script) || w.listedNamesArePlain())
}

// evaluate runs text in the given world.
func (w *walker) evaluate(text partial.Word, in world) (f flow) {
	w.inSource(text, in.posix, func() { f = w.script(in) })
	if f == nil {
		in.print(unknownOutput)
		return in.ends(either)
	}
	for _, b := range f { // an error may end only the evaluated text
		if b.status == aborted {
			f = append(f, branch{world: b.world, status: failed})
		}
	}
	return f
}

func joinWords(words []partial.Word) partial.Word {
	joined, texts := words[0], make([]string, len(words))
	for i, word := range words {
		if texts[i] = word.Text; word.Loose && !partial.Numeric(word.Text) {
			texts[i] = partial.Any
		}
	}
	joined.Text, joined.End = strings.Join(texts, " "), max(joined.End, words[len(words)-1].End)
	return joined
}

func (s *step) eval(args []partial.Word) flow {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return s.ends(succeeded)
	}
	return s.evaluate(joinWords(args), s.world)
}

// startShell keeps of the world what a new shell inherits, and sets its $0 and its arguments.
func (s *step) startShell(name string, args []partial.Word) {
	inheritedPWD := s.text("PWD")
	if s.pwd == "" { // this is the first shell
		inheritedPWD, _ = s.in.LookupEnv("PWD")
	}
	s.dropUnexported()
	s.pwd = s.startingPWD(inheritedPWD)
	s.opts = 0
	if name != partial.Any {
		s.vars.put("0", scalar(name))
	} else {
		s.vars.remove("0")
	}
	if len(args) > 0 {
		s.vars.put(argumentsKey, listOf(args))
	}
}

// dropUnexported removes what does not pass to a new shell through the environment.
func (s *step) dropUnexported() {
	for key := range s.vars.keys() {
		s.spend(wordWork)
		v, _ := s.vars.get(key)
		kind := kindOfKey(key)
		isResetAtStart := key == "IFS" || key == "PWD" || key == "_"
		surelyArray := v.isArray() && !v.vague // bash exports no array
		switch {
		case kind == madeDirKey:
		case kind == shellStateKey || isResetAtStart:
			s.vars.remove(key)
		case kind == definitionKey && !v.attrs.has(exported):
			s.vars.remove(key)
		case kind == definitionKey && s.posix: // after export -f, dash lacks the function and bash as sh has it
			s.vars.put(key, anything)
		case !v.attrs.has(exported) || surelyArray:
			s.vars.put(key, variable{})
		default:
			v.attrs = exported
			s.vars.put(key, v)
		}
	}
}

// startingPWD returns a new shell's $PWD. It keeps the inherited one only if that leads to its directory.
func (s *step) startingPWD(inherited string) string {
	switch {
	case inherited == partial.Any:
		return partial.Any
	case inherited == s.dir || !path.IsAbs(inherited):
		return s.dir
	case partial.Known(inherited) && !slices.Contains(s.resolve(inherited, true), s.dir):
		return s.dir
	case path.Clean(inherited) != inherited:
		return partial.Any
	}
	return inherited
}

// inNewShell runs walk as a shell of its own, of which only the output comes back.
func (s *step) inNewShell(posix bool, walk func(*step) flow) flow {
	frames, prefixed := s.frames, s.inPrefixed
	s.frames, s.inPrefixed = nil, 0
	defer func() { s.frames, s.inPrefixed = frames, prefixed }()
	return s.subshell(s.world, func(child world) flow {
		child.posix = posix
		return walk(s.fork(child))
	})
}

// hookArgument stands for the files of its own that a program gives a pager or
// an editor. They may be changed, but not run.
const hookArgument = partial.Name + ".argument"

// shellCommand runs text as a program does through "sh -c", with args added.
func (s *step) shellCommand(text partial.Word, args []partial.Word) {
	s.inNewShell(true, func(shell *step) flow {
		shell.fds = shell.fds.with(0, descriptor{})
		if len(args) > 0 {
			text.Text += ` "$@"`
		}
		shell.startShell("sh", args)
		return s.evaluate(text, shell.world)
	})
	s.print(unknownOutput)
}

// nestedShell follows bash's command line.
func (s *step) nestedShell(name partial.Word, args []partial.Word, posix bool) flow {
	for ; len(args) > 0 && strings.HasPrefix(args[0].Text, "--") && args[0].Text != "--"; args = args[1:] {
		switch args[0].Text {
		case "--version", "--help":
			s.print(unknownOutput)
			return s.ends(either)
		case "--norc", "--noprofile", "--login", "--verbose", "--noediting":
		default:
			s.problem(UnknownCode, args[0], "is a shell option whose effect is not followed")
		}
	}
	return s.inNewShell(posix, func(shell *step) flow {
		shell.opts = 0
		given, rest, _ := shell.shellFlags(args, "csln")
		opts := shell.opts
		start := func(zero partial.Word, args []partial.Word) {
			if zero.Loose {
				args = append([]partial.Word{zero}, args...)
			}
			shell.startShell(zero.Text, args)
			shell.opts = opts
		}
		switch command := strings.Contains(given, "c"); {
		case command && len(rest) > 0:
			if rest = append(rest, name)[:max(2, len(rest))]; rest[0].Loose {
				rest[0].Text = partial.Any
			}
			start(rest[1], rest[2:])
			return s.evaluate(rest[0], shell.world)
		case command:
			return shell.ends(failed)
		case len(rest) == 0 || strings.Contains(given, "s"):
			start(name, rest)
			return shell.runScript(name, name.With("/dev/stdin"), nil)
		case strings.Contains(given, "n"): // only checks the syntax
			s.access(Access{Path: rest[0], Program: name.Text})
			return shell.ends(either)
		}
		start(rest[0], rest[1:])
		return shell.runScript(name, rest[0], rest[1:])
	})
}

// scriptText returns the text of a script that the command itself supplies. For
// a file, which is not looked into, it reports the access and returns false.
func (s *step) scriptText(program string, file partial.Word) (text partial.Word, supplied bool) {
	if file.Text == hookArgument || s.isDevice(file.Text) {
		return file.With(partial.Any), true
	}
	fd, ok := s.descriptorAt(file.Text)
	if !ok {
		s.access(Access{Op: Interpret, Path: file, Program: program})
		return text, false
	}
	in, exact := s.reading(fd)
	if in.file != "" && in.file != partial.Any && !s.isDevice(in.file) {
		s.access(Access{Op: Interpret, Path: file.With(in.file), Program: program})
		// Piping back what it has just written is no way round the check.
		written := slices.ContainsFunc(s.resolve(in.file, true), func(name string) bool { return s.Tree.made[name] != nil })
		return file.With(partial.Any), written
	}
	if !exact || in.file != "" {
		in.text = partial.Any
	}
	if d := s.fds[fd].input; d != nil && exact {
		s.fds = s.fds.with(fd, descriptor{input: &input{stream: unknownOutput, script: true}})
		file.Span = partial.Span{Start: file.Start, End: max(file.End, d.end)}
	}
	return file.With(strings.ReplaceAll(in.text, "\x00", "")), true
}

// isDevice reports whether a script would be typed, as at /dev/tty, and not read from a file.
func (s *step) isDevice(name string) bool {
	return slices.ContainsFunc(s.resolve(name, true), func(file string) bool {
		return file == "/dev/tty" || file != "/dev/null" && !pathcheck.Within(file, "/dev/fd") && s.Tree.kinds(file).has(pathcheck.Device)
	})
}

func (s *step) runScript(shell, file partial.Word, args []partial.Word) flow {
	text, supplied := s.scriptText(shell.Text, file)
	if supplied && text.Text == partial.Any {
		s.problemBecause(programs.ScriptFromInput, UnknownCode, shell, "runs a script from input that is not known until then")
	} else if supplied {
		return s.evaluate(text, s.world)
	}
	for _, arg := range args {
		s.possiblePaths(shell.Text, arg)
	}
	if !strings.Contains(file.Text, "/") && partial.Known(file.Text) { // the shell seeks it in PATH too
		s.Runs = append(s.Runs, Run{Name: file, Segment: s.segment, Dir: s.dir, SearchPath: s.text("PATH") + ":", Script: true})
	}
	s.print(unknownOutput)
	s.sourced = true
	return s.ends(either)
}

func (s *step) sourceFile(name partial.Word, args []partial.Word) flow {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return s.ends(failed)
	}
	if _, supplied := s.descriptorAt(args[0].Text); supplied {
		// What it leaves behind depends on how it ends, so only its effects are followed.
		child := s.fork(s.world)
		if len(args) > 1 {
			child.vars.put(argumentsKey, listOf(args[1:]))
		}
		for _, b := range child.runScript(name, args[0], args[1:]) {
			b.fds = s.fds
			s.world = s.join(s.world, b.world)
		}
		return s.ends(either)
	}
	// A virtual environment's programs are what its activate script is sourced for.
	if bin, ok := strings.CutSuffix(s.absolute(args[0].Text), "/bin/activate"); ok {
		s.vars.put("PATH", variable{values: []string{bin + "/bin:" + s.text("PATH")}, attrs: exported})
		s.vars.put("VIRTUAL_ENV", variable{values: []string{bin}, attrs: exported})
	}
	return s.runScript(name, args[0], args[1:])
}
