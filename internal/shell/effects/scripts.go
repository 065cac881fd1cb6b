package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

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
	if in.file != "" && in.file != partial.Any && !s.isDevice(in.file) { // cat file | sh
		s.access(Access{Op: Interpret, Path: file.With(in.file), Program: program})
		// Piping back what it has just written is no way round the check.
		isMade := func(name string) bool { return s.Tree.made[name] != nil }
		written := slices.ContainsFunc(s.resolve(in.file, true), isMade)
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
		if file == "/dev/null" || pathcheck.Within(file, "/dev/fd") {
			return false
		}
		return file == "/dev/tty" || s.Tree.kinds(file).has(pathcheck.Device)
	})
}

// runScript follows a script that the command supplies. A file is not read, and may set any variable.
func (s *step) runScript(shell, file partial.Word, args []partial.Word) flow {
	text, supplied := s.scriptText(shell.Text, file)
	if supplied && text.Text == partial.Any {
		s.problemBecause(programs.ScriptFromInput, UnknownCode, shell,
			"runs a script from input that is not known until then")
	} else if supplied {
		return s.evaluate(text, s.world)
	}
	for _, arg := range args {
		s.possiblePaths(shell.Text, arg)
	}
	if !strings.Contains(file.Text, "/") && partial.Known(file.Text) { // the shell seeks it in PATH too
		searchPath := s.text("PATH") + ":"
		s.Runs = append(s.Runs, Run{Name: file, Segment: s.segment, Dir: s.dir, SearchPath: searchPath, Script: true})
	}
	s.print(unknownOutput)
	s.sourced = true
	return s.ends(either)
}

// sourceFile follows "source FILE" and ". FILE".
func (s *step) sourceFile(name partial.Word, args []partial.Word) flow {
	args = skipDoubleDash(args)
	if len(args) == 0 {
		return s.ends(failed)
	}
	if _, supplied := s.descriptorAt(args[0].Text); supplied { // source <(echo x=1)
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
