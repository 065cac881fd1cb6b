package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

func (w *world) absolute(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(w.dir, "/") + "/" + name
}

// pathWork is the cost of resolving a path, each of whose prefixes is looked up.
func pathWork(name string) int {
	return accessWork + len(name)/64 + strings.Count(name, "/")*(2+min(len(name), 16<<10)/128)
}

// resolve returns where a path may lead, or nothing if that is not known. The
// access itself reports why.
func (s *step) resolve(name string, followLast bool) []string {
	if name == "" || !partial.Tame(name) || name[0] != '/' && !partial.Tame(s.dir) {
		return nil
	}
	s.spend(pathWork(name))
	paths, _ := s.Tree.Resolve(s.dir, name, followLast)
	return paths
}

func (s *step) kindsAt(name string, followLast bool) (found kinds) {
	for _, resolved := range s.resolve(name, followLast) {
		found |= s.Tree.kinds(resolved)
	}
	return found
}

// access reports a path, in each form that its unknown parts allow.
func (s *step) access(a Access) {
	text := a.Path.Text
	if text == "" || text == hookArgument {
		return
	}
	if text[0] != '/' && !partial.Tame(s.dir) {
		text = s.absolute(text)
	}
	switch listed := partial.IndexListed(text); {
	case partial.HasAny(a.Path.Text):
		s.problem(UnknownPath, a.Path, "is not known until the command runs, and names a file")
	case partial.HasAny(text):
		s.problem(UnknownPath, a.Path, "is relative to a directory that is not known until the command runs")
	case text[0] != '/' && slices.ContainsFunc(s.Tree.moved, func(moved string) bool { return pathcheck.Within(s.dir, moved) }):
		s.problem(UnknownPath, a.Path, "is relative to a directory that the command moves")
	case listed >= 0:
		s.accessListed(a, text, listed)
	default:
		if strings.Contains(text, partial.Count) {
			without := a
			without.Path.Text = strings.Replace(text, partial.Count, "", 1)
			s.access(without)
			without.Path.Text = strings.Replace(text, partial.Count, partial.Number, 1)
			s.access(without)
			return
		}
		s.record(a)
		if !partial.Known(text) { // a number may complete the name of something that exists
			g := globber{step: s, hidden: true}
			for _, match := range g.expand(partial.Quote(text)) {
				a.Path.Text = match
				s.record(a)
			}
		}
	}
}

// accessListed judges a listed name by the directory that it was listed from.
func (s *step) accessListed(a Access, text string, at int) {
	dir := text[:strings.LastIndexByte(text[:at], '/')+1]
	if slices.Contains(strings.Split(text[len(dir):], "/"), "..") {
		s.problem(UnknownPath, a.Path, "leads upwards from a name that is not known until the command runs")
		return
	}
	if a.Op == Execute {
		s.problem(UnknownCode, a.Path, "is not known until the command runs, and names the program")
	}
	a.Whole, a.Link, a.Only = a.Op != Read, false, s.selection(text, at)
	a.Path.Text, a.Listed = dir+".", true
	s.access(a)
}

// selection returns what is known of the files that a path with a listed name in it stands for.
func (s *step) selection(text string, at int) (only programs.Selection) {
	if filter := partial.FilterOf(text[at]); filter < len(s.filters) {
		only = s.filters[filter]
	}
	head, tail := text[strings.LastIndexByte(text[:at], '/')+1:at], text[at+1:]
	if head == "" && tail == "" {
		return only
	}
	// It is another file, named after the listed one.
	patterns := slices.Clone(only.Names)
	if slash := strings.LastIndexByte(tail, '/'); slash >= 0 || patterns == nil {
		patterns, tail = []string{""}, tail[slash+1:]
	}
	for i, pattern := range patterns {
		patterns[i] = "*" + pattern + partial.Quote(tail)
	}
	return programs.Selection{Names: patterns}
}

func (s *step) record(a Access) {
	s.spend(pathWork(a.Path.Text))
	a.Dir, a.Segment, a.Files = s.dir, s.segment, s.fds.files()
	s.Accesses = append(s.Accesses, a)
	if a.Op != Write {
		return
	}
	for _, resolved := range slices.Concat(s.resolve(a.Path.Text, !a.Link), s.resolve(a.Path.Text, false)) {
		switch {
		case a.Places:
		case a.Whole || a.Link:
			s.Tree.touch(resolved, s.background > 0)
		case resolved == "/dev/fd/1":
			s.out = unknownOutput
		case a.makesDir:
		case s.Tree.kinds(resolved) == only(pathcheck.Missing) || s.Tree.made[resolved] != nil || s.Tree.lastTouched(resolved) > 0:
			s.Tree.add(resolved, pathcheck.Entry{Kind: pathcheck.File})
		}
	}
}

func (s *step) possiblePaths(program string, word partial.Word) {
	for _, use := range programs.Scan(word.With(""), []partial.Word{word}).Uses {
		s.apply(program, use)
	}
}

// applyCall applies a program's uses to its own process, which s is.
func (s *step) applyCall(name partial.Word, call *programs.Call) {
	dirs := []world{s.world}
	for _, use := range call.Uses {
		if use.Role == programs.Chdir && use.Text != "" {
			s.access(Access{Path: use.Word, Program: name.Text})
			s.dir = s.chooseDir(use.Text)
			dirs = append(dirs, s.world)
		}
	}
	for _, use := range call.Uses {
		use.FromTop = use.FromTop || call.Traits.Has(programs.Git) && (use.Role == programs.Shell || use.Role == programs.Hook)
		if use.Dirs >= 0 && use.Dirs < len(dirs)-1 {
			s.fork(dirs[use.Dirs]).apply(name.Text, use)
		} else {
			s.apply(name.Text, use)
		}
	}
	s.transfer(name.Text, call)
}

func (s *step) apply(program string, use programs.Use) {
	if use.Alias != "" {
		put(&s.aliases, use.Alias, append(s.aliases[use.Alias], use.Word))
	}
	if use.IfExists && partial.Known(use.Text) && s.kindsAt(use.Text, false) == only(pathcheck.Missing) {
		return
	}
	if use.FromTop {
		s = s.atGitTop()
	}
	a := Access{Op: Write, Path: use.Word, Program: program}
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
		if a.Link = use.Role == programs.Replace; a.Link {
			s.access(a)
		}
		s.Tree.altered = s.Tree.altered || !a.Link
		for _, resolved := range s.resolve(use.Text, true) {
			s.Tree.touch(resolved, s.background > 0)
		}
	case programs.Rewrite, programs.Remove:
		a.Whole, a.Link = true, use.Role == programs.Remove
		s.Tree.altered = s.Tree.altered || !a.Link
		s.access(a)
	case programs.Mkdir:
		a.makesDir = true
		s.mkdir(a)
	case programs.Script:
		s.interpret(program, use)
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

func (s *step) interpret(program string, script programs.Use) {
	file := script.Word
	if file.Text == "-" {
		file.Text = "/dev/stdin"
	}
	text, supplied := s.fork(s.world).scriptText(program, file)
	if !supplied || script.Language == nil {
		return
	}
	defer s.nest()()
	s.spend(len(text.Text) / 16)
	for _, use := range script.Language(text) {
		s.apply(program, use)
	}
}
