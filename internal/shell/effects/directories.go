package effects

import (
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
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
	for prefix := range pathPrefixes(name) {
		beforeDotDot := strings.HasPrefix(name[len(prefix):]+"/", "/../") // cd missing/.. fails
		if beforeDotDot && !s.surelyEnterable(s.resolve(prefix, true)) {
			return false
		}
		if s.mayBeChangedLink(prefix) { // rm link; cd link/sub
			return false
		}
	}
	return s.surelyEnterable(s.resolve(name, true))
}

// mayBeChangedLink reports whether name may be a link that the command has removed or replaced.
func (s *step) mayBeChangedLink(name string) bool {
	if s.Tree.touched == nil {
		return false
	}
	at := s.resolve(name, false)
	if len(at) != 1 {
		return true
	}
	return s.Tree.kinds(at[0]).has(pathcheck.Link) && s.Tree.lastTouched(at[0]) > 0
}

// surelyEnterable reports whether a path resolved in just one way, to a directory that can be entered.
func (s *step) surelyEnterable(resolved []string) bool {
	if len(resolved) != 1 {
		return false
	}
	dir := resolved[0]
	touched := s.Tree.lastTouched(dir)
	if made, ok := s.madeAt(dir); ok && made >= touched {
		return true
	}
	if touched != 0 {
		return false
	}
	return s.Tree.tempDirs[dir] || syscall.Access(dir+"/.", mayEnter) == nil
}

// noteMade records, under a madeDirKey, that dir surely exists as of now.
func (s *step) noteMade(dir string) { s.vars.put(dir, scalar(strconv.Itoa(s.Tree.clock))) }

// madeAt returns the time that noteMade recorded, if all the joined worlds agree on it.
func (s *step) madeAt(dir string) (when int, ok bool) {
	when, err := strconv.Atoi(s.text(dir))
	return when, err == nil
}

// mkdir reports a new directory and the parents that -p would add.
func (s *step) mkdir(a Access) {
	text := strings.TrimRight(a.Path.Text, "/")
	if text == "" || !partial.Tame(s.absolute(text)) {
		s.access(a)
		return
	}
	for prefix := range pathPrefixes(text) {
		a.Path.Text = prefix
		for _, dir := range s.resolve(prefix, false) {
			entries, _ := s.Tree.onDisk(dir)
			isNew := entries[0].Kind == pathcheck.Missing || s.Tree.lastTouched(dir) > 0
			if isNew {
				s.Tree.add(dir, pathcheck.Entry{Kind: pathcheck.Dir})
			}
			if isNew || prefix == text {
				s.access(a)
			}
		}
	}
}

// afterMkdir ends a program, noting the directories that it has surely made.
func (s *step) afterMkdir(call *programs.Invocation) flow {
	before := s.world
	parents := call.Has("-p")
	cannotFail := parents
	for _, use := range call.Uses {
		if use.Role != programs.Mkdir {
			continue
		}
		dirs := s.resolve(use.Text, true)
		if len(dirs) != 1 || !isPlainMkdir(call) || !namesOneDir(use.Text, dirs[0]) {
			cannotFail = false
			continue
		}
		othersCannotFail := cannotFail || len(call.Uses) == 1
		cannotFail = othersCannotFail &&
			s.fork(before).canMake(dirs[0], parents) &&
			s.kindsAt(use.Text, false) == only(pathcheck.Dir)
		for dir := dirs[0]; dir != "/" && !s.surelyDir(dir); dir = path.Dir(dir) {
			if s.Tree.modeMayHaveChanged(dir) {
				break // it may be there already, with a mode that keeps the shell out
			}
			s.noteMade(dir)
		}
	}
	if cannotFail || s.same(before) {
		return s.ends(either)
	}
	return append(s.ends(succeeded), before.ends(failed)...)
}

// isPlainMkdir reports whether the call has no option but -p. After "mkdir -m 0 d", cd fails.
func isPlainMkdir(call *programs.Invocation) bool {
	if call.Has("-m") || len(call.Options) > 1 {
		return false
	}
	return len(call.Options) == 0 || call.Has("-p")
}

// namesOneDir reports whether a later mention of the same text means the same
// directory. It need not for "run$RANDOM" or "a/../b".
func namesOneDir(written, resolved string) bool {
	return !containsOneOf(resolved, partial.Number, partial.Count) && !hasDotDot(written)
}

// canMake reports whether nothing stands in the way of making dir.
func (s *step) canMake(dir string, parents bool) bool {
	for level := 0; !s.surelyDir(dir); level++ {
		isMissingParent := level > 0 && !parents
		if isMissingParent || !isCreatable(dir) {
			return false
		}
		if s.Tree.kinds(dir) != only(pathcheck.Dir) || s.Tree.modeMayHaveChanged(dir) {
			return false
		}
		dir = path.Dir(dir)
	}
	madeByCommand := s.text(dir) != "" || s.Tree.tempDirs[dir]
	return madeByCommand || syscall.Access(dir, mayWrite) == nil
}

// isCreatable reports whether the kernel lets anyone make a directory of this name.
func isCreatable(dir string) bool {
	const nameMax = 255
	isVirtual := pathcheck.Within(dir, "/proc") || pathcheck.Within(dir, "/sys")
	return dir != "/" && !isVirtual && len(path.Base(dir)) <= nameMax
}
