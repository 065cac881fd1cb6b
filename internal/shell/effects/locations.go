package effects

import (
	"cmp"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// which returns the file in PATH that a name stands for, or "" if that is not sure.
func (s *step) which(name string) string {
	searchPath := s.text("PATH")
	if !partial.Known(searchPath+name) || strings.Contains(name, "/") {
		return ""
	}
	for dir := range strings.SplitSeq(searchPath, ":") {
		file := dir + "/" + name
		found := s.resolve(file, true)
		if !path.IsAbs(dir) || len(found) != 1 || s.Tree.made[found[0]] != nil || s.Tree.lastTouched(found[0]) > 0 {
			return ""
		}
		if s.Tree.kinds(found[0]) == only(pathcheck.File) && unix.Access(found[0], unix.X_OK) == nil {
			return file
		}
	}
	return ""
}

// goSetting returns what "go env NAME" prints for a directory, or "" if that is not sure.
func (s *step) goSetting(name string) string {
	if name != "GOPATH" && name != "GOMODCACHE" {
		return ""
	}
	if value := s.inherited(name); value != "" {
		return value
	}
	home := s.inherited("HOME")
	if home == "" || s.mayHaveGoSettingsFile(home) {
		return ""
	}
	goPath := cmp.Or(s.inherited("GOPATH"), home+"/go")
	if name == "GOPATH" {
		return goPath
	}
	first, _, _ := strings.Cut(goPath, ":")
	return first + "/pkg/mod"
}

// mayHaveGoSettingsFile reports whether "go env -w" may have changed the defaults.
func (s *step) mayHaveGoSettingsFile(home string) bool {
	isAbsent := func(dir string) bool { return s.kindsAt(dir+"/go/env", true) == only(pathcheck.Missing) }
	configDir := cmp.Or(s.inherited("XDG_CONFIG_HOME"), home+"/.config")
	return s.inherited("GOENV") != "" || !isAbsent(configDir) || !isAbsent(home+"/Library/Application Support")
}

// inherited returns a variable's text, taking one that the environment lacks for unset even in a hook.
func (s *step) inherited(name string) string {
	if _, isBound := s.vars.get(name); isBound {
		return s.text(name)
	}
	value, _ := s.in.LookupEnv(name)
	return partial.FromOutside(value)
}

// location is the output of a program that prints the one path that find gives for its operand.
func location(args []partial.Word, find func(string) string) stream {
	if !isOneOperand(args) {
		return unknownOutput
	}
	if found := find(args[0].Text); found != "" {
		return line(found)
	}
	return unknownOutput
}

// namesNothing is true of /api/users, where there is no /api.
func (s *step) namesNothing(text string) bool {
	rest, isAbsolute := strings.CutPrefix(text, "/")
	top, _, _ := strings.Cut(rest, "/")
	if !isAbsolute || top == "" || !partial.Known(top) || !partial.Tame(text) || hasDotDot(text) {
		return false
	}
	return s.kindsAt("/"+top, false) == only(pathcheck.Missing)
}
