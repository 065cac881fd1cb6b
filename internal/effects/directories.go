package effects

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// The modes of access(2).
const (
	mayEnter = 1
	mayWrite = 2
)

// surelyDir reports whether a cd to name cannot fail: the directory exists or
// was surely made, and the command has not touched it since.
func (s *step) surelyDir(name string) bool {
	// What precedes ".." must be there too, and a link on the way may be gone.
	for end := 1; end <= len(name); end++ {
		if end < len(name) && name[end] != '/' {
			continue
		}
		if strings.HasPrefix(name[end:]+"/", "/../") && !s.standing(s.resolve(name[:end], true)) {
			return false
		}
		if s.Tree.touched == nil {
			continue
		}
		if at := s.resolve(name[:end], false); len(at) != 1 || s.Tree.kinds(at[0]).has(pathcheck.Link) && s.Tree.lastTouched(at[0]) > 0 {
			return false
		}
	}
	return s.standing(s.resolve(name, true))
}

func (s *step) standing(resolved []string) bool {
	if len(resolved) != 1 {
		return false
	}
	dir, touched := resolved[0], s.Tree.lastTouched(resolved[0])
	if made, err := strconv.Atoi(s.text(dir)); err == nil && made >= touched || s.Tree.fresh[dir] && touched == 0 {
		return true
	}
	return touched == 0 && syscall.Access(dir+"/.", mayEnter) == nil
}

// mkdir reports a new directory and the parents that -p would add.
func (s *step) mkdir(a Access) {
	text := strings.TrimRight(a.Path.Text, "/")
	if text == "" || !partial.Tame(s.absolute(text)) {
		s.access(a)
		return
	}
	for end := 1; end <= len(text); end++ {
		if end < len(text) && text[end] != '/' {
			continue
		}
		for _, dir := range s.resolve(text[:end], false) {
			entries, _ := s.Tree.onDisk(dir)
			isNew := entries[0].Kind == pathcheck.Missing || s.Tree.lastTouched(dir) > 0
			if isNew {
				s.Tree.add(dir, pathcheck.Entry{Kind: pathcheck.Dir})
			}
			if a.Path.Text = text[:end]; isNew || end == len(text) {
				s.access(a)
			}
		}
	}
}

// afterMkdir ends a program, noting the directories that it has surely made.
func (s *step) afterMkdir(call *programs.Call) flow {
	before, certain := s.world, call.Has("-p")
	for _, use := range call.Uses {
		if use.Role != programs.Mkdir {
			continue
		}
		dirs := s.resolve(use.Text, true)
		if len(dirs) != 1 || call.Has("-m") || len(call.Options) > 1 || len(call.Options) == 1 && !call.Has("-p") ||
			strings.Contains(dirs[0], partial.Number) || strings.Contains(dirs[0], partial.Count) || slices.Contains(strings.Split(use.Text, "/"), "..") {
			certain = false
			continue
		}
		certain = (certain || len(call.Uses) == 1) && s.fork(before).canMake(dirs[0], call.Has("-p")) && s.kindsAt(use.Text, false) == only(pathcheck.Dir)
		for dir := dirs[0]; dir != "/" && !s.surelyDir(dir); dir = path.Dir(dir) {
			if s.Tree.lastTouched(dir) > 0 && s.Tree.altered {
				break // it may be there already, with a mode that keeps the shell out
			}
			s.vars.put(dir, scalar(strconv.Itoa(s.Tree.clock)))
		}
	}
	if certain || s.same(before) {
		return s.ends(either)
	}
	return append(s.ends(succeeded), before.ends(failed)...)
}

// canMake reports whether nothing stands in the way of making dir.
func (s *step) canMake(dir string, parents bool) bool {
	for first := true; !s.surelyDir(dir); dir, first = path.Dir(dir), false {
		if dir == "/" || s.Tree.kinds(dir) != only(pathcheck.Dir) || s.Tree.lastTouched(dir) > 0 && s.Tree.altered ||
			!first && !parents || len(path.Base(dir)) > 255 || pathcheck.Within(dir, "/proc") || pathcheck.Within(dir, "/sys") {
			return false
		}
	}
	return s.text(dir) != "" || s.Tree.fresh[dir] || syscall.Access(dir, mayWrite) == nil
}

// chooseDir returns the directory that chdir(name) leads to.
func (s *step) chooseDir(name string) string {
	if dirs := s.resolve(name, true); len(dirs) > 0 {
		return s.choose(dirs...)
	}
	full := s.absolute(name)
	if at := partial.IndexListed(full); at >= 0 && !partial.HasAny(full) && !strings.Contains(full[at:], "..") {
		head := strings.LastIndexByte(full[:at], '/') + 1
		if dirs := s.resolve(full[:head], true); len(dirs) == 1 {
			return path.Join(dirs[0], partial.Listed)
		}
	}
	return partial.Any
}

var cdOptions = programs.Builtin("-L -P -e")

func (s *step) cd(name partial.Word, args []partial.Word) flow {
	call := cdOptions(args)
	target, sure := name, len(call.Operands) <= 1
	for _, option := range call.Options {
		sure = sure && option.Known
	}
	switch {
	case len(call.Operands) == 0:
		target.Text, target.Expanded = s.text("HOME"), true
	case call.Operands[0].Text == "-":
		target = call.Operands[0].With(s.text("OLDPWD"))
		s.print(unknownOutput)
	default:
		target = call.Operands[0]
	}
	last, _ := call.Option("-L", "-P")
	physical := s.opts&physicalCd != 0 && len(last.Names) == 0 || slices.Contains(last.Names, "-P")
	f := s.changeDir(name.Text, target, physical)
	if !sure || target.Loose {
		f = append(f, s.ends(failed)...)
	}
	if s.opts&errExit != 0 && s.tested == 0 && !s.inTrap {
		return f.restatus(failed, exited)
	}
	return f
}

// changeDir follows cd through CDPATH, the text of "..", and then the kernel's.
func (s *step) changeDir(program string, target partial.Word, physical bool) (f flow) {
	if strings.Contains(target.Text, partial.Count) {
		target.Text = s.choose(strings.ReplaceAll(target.Text, partial.Count, ""), strings.ReplaceAll(target.Text, partial.Count, partial.Number))
	}
	if target.Text == "" {
		stayed := s.fork(s.world)
		stayed.arrive(s.dir, s.pwd)
		for dir := range strings.SplitSeq(s.text("CDPATH"), ":") { // which bash searches for an empty name too
			if dir != "" && !path.IsAbs(dir) {
				dir = "./" + dir
			}
			if dir != "" {
				f = append(f, s.changeDir(program, target.With(dir), physical)...)
			}
		}
		return slices.Concat(f, stayed.ends(succeeded), s.ends(either))
	}
	candidates := s.cdCandidates(target.Text)
	for i, candidate := range candidates {
		logical := candidate
		if !path.IsAbs(candidate) {
			logical = s.pwd + "/" + candidate
		}
		routes := []string{candidate}
		climbs := slices.Contains(strings.Split(candidate, "/"), "..")
		if !physical && (climbs || s.pwd != s.dir) && partial.Tame(logical) {
			routes = []string{path.Clean(logical), candidate}
		} else if !physical && climbs && partial.HasAny(s.pwd) {
			routes = []string{partial.Any}
		}
		for j, route := range routes {
			if i < len(candidates)-1 && partial.Tame(route) && !s.kindsAt(route, true).has(pathcheck.Dir) {
				continue
			}
			s.access(Access{Path: target.With(route), Program: program})
			next := s.fork(s.world)
			dir, pwd := s.chooseDir(route), path.Clean(logical)
			if physical || j > 0 || !partial.Tame(pwd) {
				pwd = dir
			}
			next.arrive(dir, pwd)
			if len(candidates) > 1 {
				next.print(unknownOutput)
			}
			f = append(f, next.ends(succeeded)...)
			if s.surelyDir(route) && (len(routes) == 1 || j > 0 || s.textuallySound(logical)) {
				if s.forks > 0 {
					put(&s.Tree.entered, dir, s.Tree.clock)
				}
				return f
			}
		}
	}
	if s.UnsureCd.Text == "" {
		s.UnsureCd = target
	}
	return append(f, s.ends(failed)...)
}

// textuallySound reports whether each ".." follows a directory, which bash
// requires before it removes the two as text.
func (s *step) textuallySound(logical string) bool {
	for from := 0; ; {
		at := strings.Index(logical[from:]+"/", "/../")
		if at < 0 {
			return true
		}
		if from += at; !s.surelyDir(path.Clean(logical[:from] + "/")) {
			return false
		}
		from += len("/..")
	}
}

func (s *step) cdCandidates(target string) (candidates []string) {
	first, _, _ := strings.Cut(target, "/")
	if search := s.text("CDPATH"); search != "" && first != "" && first != "." && first != ".." {
		for dir := range strings.SplitSeq(search, ":") {
			if dir == "" {
				dir = "."
			}
			candidates = append(candidates, dir+"/"+target)
		}
	}
	return append(candidates, target)
}

func (s *step) arrive(dir, pwd string) {
	for name, text := range map[string]string{"OLDPWD": s.text("PWD"), "PWD": pwd} {
		if v, bound := s.vars.get(name); v.attrs&^exported != 0 {
			s.vars.put(name, variable{values: anything.values, attrs: v.attrs})
		} else if bound || name == "OLDPWD" {
			s.vars.put(name, variable{values: []string{text}, attrs: exported})
		}
	}
	s.dir, s.pwd = dir, pwd
}

// directoryStack follows "pushd DIR" and a bare popd.
func (s *step) directoryStack(name partial.Word, args []partial.Word) flow {
	s.print(unknownOutput)
	stack := s.get(dirStackKey)
	push := name.Text == "pushd"
	switch {
	case push && (len(args) != 1 || strings.IndexAny(args[0].Text, "+-") == 0) || !push && (len(args) > 0 || stack.vague):
		s.problem(UnknownPath, name, "is used in a way that leaves the directory unknown")
		s.vars.put(dirStackKey, anything)
		s.arrive(partial.Any, partial.Any)
		return s.ends(either)
	case !push && len(stack.values) == 0:
		return s.ends(failed)
	}
	target, after := name, stack
	if after.attrs = array; push {
		target, after.values = args[0], append(slices.Clip(stack.values), s.pwd)
	} else {
		last := len(stack.values) - 1
		target.Text, after.values = stack.values[last], stack.values[:last]
	}
	f := s.changeDir(name.Text, target, s.opts&physicalCd != 0)
	for i := range f {
		if f[i].status == succeeded {
			f[i].vars.put(dirStackKey, after)
		}
	}
	return f
}

func (s *step) workingDirectory(args []partial.Word, external bool) stream {
	switch {
	case len(args) == 0 && !external && s.opts&physicalCd == 0:
		return stream{text: s.pwd + "\n"}
	case len(args) == 0 || len(args) == 1 && args[0].Text == "-P":
		return stream{text: s.dir + "\n"}
	}
	return unknownOutput
}
