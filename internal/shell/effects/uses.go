package effects

import (
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// applyCall applies a program's uses to its own process, which s is.
func (s *step) applyCall(name partial.Word, call *programs.Invocation) {
	dirs := []world{s.world} // after each change of directory, as by "git -C a -C b"
	for _, use := range call.Uses {
		if use.Role == programs.Chdir && use.Text != "" {
			s.access(Access{Path: use.Word, Program: name.Text})
			s.dir = s.chooseDir(use.Text)
			dirs = append(dirs, s.world)
		}
	}
	for _, use := range call.Uses {
		isCommand := use.Role == programs.Shell || use.Role == programs.Hook
		if isCommand && call.Traits.Has(programs.Git) { // git runs them at the top of the work tree
			use.FromTop = true
		}
		use.MayWrite = use.Guessed && call.Traits.Has(programs.Untabled|programs.RunsAnything)
		if use.Dirs >= 0 && use.Dirs < len(dirs)-1 {
			s.fork(dirs[use.Dirs]).apply(name.Text, use)
		} else {
			s.apply(name.Text, use)
		}
	}
	s.transfer(name.Text, call)
}

// apply reports what one use of an argument does.
func (s *step) apply(program string, use programs.Use) {
	if use.Alias != "" {
		put(&s.aliases, use.Alias, append(s.aliases[use.Alias], use.Word))
	}
	if use.IfExists && partial.Known(use.Text) && s.kindsAt(use.Text, false) == only(pathcheck.Missing) {
		return
	}
	if use.Guessed && s.namesNothing(use.Text) {
		return
	}
	if use.FromTop {
		s = s.atGitTop()
	}
	a := Access{Op: Write, Path: use.Word, Program: program, Only: use.Only, Guessed: use.Guessed, MayWrite: use.MayWrite}
	if use.Home {
		a.Path.Text = s.text("HOME") + "/" + use.Text
	}
	switch use.Role {
	case programs.Read:
		a.Op = Read
		s.access(a)
	case programs.Write:
		s.access(a)
	case programs.Replace, programs.Alter:
		s.access(a)
		if use.Role == programs.Replace { // a link there is itself replaced
			a.Link = true
			s.access(a)
		} else {
			s.Tree.altered = true
		}
		for _, resolved := range s.resolve(use.Text, true) {
			s.Tree.touch(resolved, s.background > 0)
		}
	case programs.Rewrite:
		a.Whole = true
		s.Tree.altered = true
		s.access(a)
	case programs.Remove:
		a.Whole, a.Link = true, true
		s.access(a)
	case programs.Mkdir:
		a.makesDir = true
		s.mkdir(a)
	case programs.Script:
		s.interpret(program, use)
	case programs.Code:
		s.refuseUnseenCode(use.Word)
	case programs.Shell:
		s.shellCommand(use.Word, nil)
	case programs.Hook:
		s.shellCommand(use.Word, []partial.Word{{Text: hookArgument, Span: use.Span, Loose: true}})
	case programs.Env, programs.Unset:
		s.environment(use)
	case programs.UnknownPath:
		s.problemBecause(use.Cause, UnknownPath, use.Word, use.Why)
	case programs.UnknownCode:
		s.problemBecause(use.Cause, UnknownCode, use.Word, use.Why)
	case programs.Loader, programs.Startup, programs.SearchPath, programs.Prompt:
		s.applyVariable(program, use.Word, []programs.Use{use})
	default: // Chdir and the roles of a transfer, which applyCall sees to
	}
}

// interpret follows an interpreter's script, if the command supplies it and the tables know the language.
func (s *step) interpret(program string, script programs.Use) {
	file := script.Word
	if file.Text == "-" {
		file.Text = "/dev/stdin"
	}
	if strings.HasPrefix(file.Text, "https://") || strings.HasPrefix(file.Text, "http://") { // deno run URL
		s.problemBecause(programs.ScriptFromInput, UnknownCode, file, "is downloaded and run in one step")
		return
	}
	text, supplied := s.fork(s.world).scriptText(program, file)
	if !supplied {
		return
	}
	if script.Language == nil {
		if fd, isDescriptor := s.descriptorAt(file.Text); isDescriptor && s.fds[fd].input != nil {
			s.refuseUnseenCode(text)
		}
		return
	}
	defer s.nest()()
	s.spend(len(text.Text) / 16)
	for _, use := range script.Language(text) {
		s.apply(program, use)
	}
}

// possiblePaths treats word as an argument of a program that the tables do not know.
func (s *step) possiblePaths(program string, word partial.Word) {
	for _, use := range programs.Scan(word.With(""), []partial.Word{word}).Uses {
		s.apply(program, use)
	}
}
