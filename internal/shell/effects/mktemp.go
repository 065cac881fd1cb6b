package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// mktemp returns a new name that differs for each place in the command.
func (s *step) mktemp(call *programs.Invocation) stream {
	name, ok := s.mktempName(call)
	if !ok {
		return unknownOutput
	}
	made := s.resolve(name, true)
	for _, file := range made {
		put(&s.Tree.fresh, file, true)
	}
	parent := dirPrefix(name) + "."
	dirs := s.resolve(parent, true)
	succeeds := len(dirs) == 1 && s.surelyDir(parent) && s.canMake(dirs[0], false)
	if !succeeds {
		return repeatedLines([]string{name})
	}
	if len(made) == 1 && call.Has("-d") {
		put(&s.Tree.tempDirs, made[0], true)
		s.Tree.add(made[0], pathcheck.Entry{Kind: pathcheck.Dir})
	}
	return line(name)
}

// mktempName fills in the template, or reports false if mktemp may reject it.
func (s *step) mktempName(call *programs.Invocation) (name string, ok bool) {
	if len(call.Operands) > 1 {
		return "", false
	}
	template := "tmp.XXXXXXXXXX"
	if len(call.Operands) == 1 {
		template = call.Operands[0].Text
	}
	dir := s.mktempDir(call)
	suffix, _ := call.Option("--suffix")
	end := strings.LastIndexByte(template, 'X') + 1
	head := strings.TrimRight(template[:end], "X")
	tail := template[end:] + suffix.Value.Text
	tooFewXs := end-len(head) < len("XXX")
	hasTwoDirs := dir != "" && strings.Contains(template, "/") // mktemp -p a b/XXX
	if tooFewXs || hasTwoDirs || strings.Contains(tail, "/") {
		return "", false
	}
	return dir + head + partial.Name + strconv.Itoa(s.segment.Start) + tail, true
}

// mktempDir returns what mktemp puts before the template: a directory and a slash, or nothing.
func (s *step) mktempDir(call *programs.Invocation) string {
	if given, _ := call.Option("-p", "--tmpdir"); given.HasValue && !call.Has("-t") {
		return given.Value.Text + "/"
	}
	if len(call.Operands) > 0 && !call.Has("-t", "--tmpdir") {
		return ""
	}
	dir := s.text("TMPDIR")
	// In a hook, a TMPDIR that cannot be seen is the harness's own, if it is set at all.
	isHarnessOwn := dir == partial.Any && s.in.HiddenEnv && !s.sourced
	if dir == "" || isHarnessOwn {
		return "/tmp/"
	}
	return dir + "/"
}
