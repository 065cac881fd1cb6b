package effects

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

var cdOptions = programs.Builtin("-L -P -e")

func (s *step) cd(name partial.Word, args []partial.Word) flow {
	call := cdOptions(args)
	target := name
	switch {
	case len(call.Operands) == 0:
		target.Text, target.Expanded = s.text("HOME"), true
	case call.Operands[0].Text == "-":
		target = call.Operands[0].With(s.text("OLDPWD"))
		s.print(unknownOutput)
	default:
		target = call.Operands[0]
	}
	physical := s.opts.has(physicalCd)
	if last, _ := call.Option("-L", "-P"); len(last.Names) > 0 {
		physical = slices.Contains(last.Names, "-P")
	}
	f := s.changeDir(name.Text, target, physical)
	mayBeRejected := len(call.Operands) > 1 || target.Loose || hasUnknownOption(call)
	if mayBeRejected {
		f = append(f, s.ends(failed)...)
	}
	if s.opts.has(errExit) && s.conditions == 0 && !s.inTrap { // set -e; cd dir
		return f.replaceStatus(failed, exited)
	}
	return f
}

// changeDir tries each path that cd would, in order, until one is sure to work.
func (s *step) changeDir(program string, target partial.Word, physical bool) (f flow) {
	if strings.Contains(target.Text, partial.Count) {
		withoutNumber := strings.ReplaceAll(target.Text, partial.Count, "")
		withNumber := strings.ReplaceAll(target.Text, partial.Count, partial.Number)
		target.Text = s.choose(withoutNumber, withNumber)
	}
	if target.Text == "" {
		return s.changeToEmptyName(program, target, physical)
	}
	candidates := s.cdCandidates(target.Text)
	if s.zsh && len(candidates) > 1 { // zsh tries the working directory before CDPATH
		f = s.changeDir(program, target.With("./"+target.Text), physical)
	}
	for i, candidate := range candidates {
		fromCDPATH := i < len(candidates)-1
		logical := candidate
		if !path.IsAbs(candidate) {
			logical = s.pwd + "/" + candidate
		}
		routes := s.cdRoutes(candidate, logical, physical)
		for j, route := range routes {
			isFallback := j > 0
			if fromCDPATH && partial.Tame(route) && !s.kindsAt(route, true).has(pathcheck.Dir) {
				continue
			}
			s.access(Access{Path: target.With(route), Program: program})
			next := s.fork(s.world)
			dir, pwd := s.chooseDir(route), path.Clean(logical)
			if physical || isFallback || !partial.Tame(pwd) {
				pwd = dir
			}
			next.arrive(dir, pwd)
			if len(candidates) > 1 { // cd prints what it finds through CDPATH
				next.print(unknownOutput)
			}
			f = append(f, next.ends(succeeded)...)

			if !s.surelyDir(route) {
				continue
			}
			if j == len(routes)-1 || s.dotDotsFollowDirs(logical) {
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

// cdCandidates returns target beneath each entry of CDPATH, and then target itself.
func (s *step) cdCandidates(target string) (candidates []string) {
	first, _, _ := strings.Cut(target, "/")
	isAnchored := first == "" || first == "." || first == ".."
	if search := s.text("CDPATH"); search != "" && !isAnchored {
		for dir := range strings.SplitSeq(search, ":") {
			if dir == "" {
				dir = "."
			}
			candidates = append(candidates, dir+"/"+target)
		}
	}
	return append(candidates, target)
}

// cdRoutes returns the paths that cd may give the kernel. Without -P, bash first removes
// each ".." as text, so that "cd link/.." stays put, and falls back on the path as given.
func (s *step) cdRoutes(given, logical string, physical bool) []string {
	climbs := hasDotDot(given)
	mayDiffer := climbs || s.pwd != s.dir
	switch {
	case physical:
	case mayDiffer && partial.Tame(logical):
		return []string{path.Clean(logical), given}
	case climbs && partial.HasAny(s.pwd):
		return []string{partial.Any}
	}
	return []string{given}
}

// changeToEmptyName follows cd "", which stays, or fails, or enters an entry of CDPATH.
func (s *step) changeToEmptyName(program string, target partial.Word, physical bool) (f flow) {
	stayed := s.fork(s.world)
	stayed.arrive(s.dir, s.pwd)
	for dir := range strings.SplitSeq(s.text("CDPATH"), ":") {
		if dir == "" {
			continue
		}
		if !path.IsAbs(dir) {
			dir = "./" + dir
		}
		f = append(f, s.changeDir(program, target.With(dir), physical)...)
	}
	return slices.Concat(f, stayed.ends(succeeded), s.ends(either))
}

// dotDotsFollowDirs reports whether each ".." follows a directory, which bash
// requires before it removes the two as text.
func (s *step) dotDotsFollowDirs(logical string) bool {
	for from := 0; ; {
		at := strings.Index(logical[from:]+"/", "/../")
		if at < 0 {
			return true
		}
		from += at
		if !s.surelyDir(path.Clean(logical[:from] + "/")) {
			return false
		}
		from += len("/..")
	}
}

// chooseDir returns the directory that chdir(name) leads to.
func (s *step) chooseDir(name string) string {
	if dirs := s.resolve(name, true); len(dirs) > 0 {
		return s.choose(dirs...)
	}
	full := s.absolute(name)
	at := partial.IndexListed(full)
	if at >= 0 && !partial.HasAny(full) && !strings.Contains(full[at:], "..") { // find -execdir
		if dirs := s.resolve(dirPrefix(full[:at]), true); len(dirs) == 1 {
			return path.Join(dirs[0], partial.Listed)
		}
	}
	return partial.Any
}

// arrive moves the shell to dir, and updates PWD and OLDPWD.
func (s *step) arrive(dir, pwd string) {
	for name, text := range map[string]string{"OLDPWD": s.text("PWD"), "PWD": pwd} {
		if v, bound := s.vars.get(name); v.attrs&^exported != 0 { // readonly PWD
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
	isPush := name.Text == "pushd" && len(args) == 1 && !isStackOption(args[0].Text)
	isPop := name.Text == "popd" && len(args) == 0 && !stack.anyLength
	target := name
	switch {
	case isPush:
		target = args[0]
		stack.values = append(slices.Clip(stack.values), s.pwd)
	case isPop && len(stack.values) == 0:
		return s.ends(failed)
	case isPop:
		last := len(stack.values) - 1
		target.Text = stack.values[last]
		stack.values = stack.values[:last]
	default:
		s.problem(UnknownPath, name, "is used in a way that leaves the directory unknown")
		s.vars.put(dirStackKey, anything)
		s.arrive(partial.Any, partial.Any)
		return s.ends(either)
	}
	stack.attrs = array
	f := s.changeDir(name.Text, target, s.opts.has(physicalCd))
	for i := range f {
		if f[i].status == succeeded {
			f[i].vars.put(dirStackKey, stack)
		}
	}
	return f
}

// isStackOption is true for the word in "pushd +1" and "pushd -n".
func isStackOption(text string) bool {
	return strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-")
}

// workingDirectory is the output of pwd. The external program resolves links, as -P does.
func (s *step) workingDirectory(args []partial.Word, external bool) stream {
	physical := external || s.opts.has(physicalCd)
	switch {
	case len(args) == 0 && !physical:
		return line(s.pwd)
	case len(args) == 0, len(args) == 1 && args[0].Text == "-P":
		return line(s.dir)
	}
	return unknownOutput
}
