package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/pathcheck"
)

func (c *checker) run(r effects.Run) {
	if len(c.noExec) > 0 && r.SearchPath != "" {
		for _, file := range c.locate(r, true) {
			if c.isNoExec(file) {
				c.report(Deny, NoExec, r.Name.Span, fmt.Sprintf("%s is %s, %s", quote(r.Name.Text), quote(file), noExecBreach.why), noExecBreach.hint)
			}
		}
	}
	if r.Script {
		return
	}
	name := path.Base(r.Name.Text)
	if c.request.Explain {
		if segment := c.segment(r.Segment); !slices.Contains(segment.Executables, partial.Show(r.Name.Text)) {
			segment.Executables = append(segment.Executables, partial.Show(r.Name.Text))
		}
	}
	admitted, ruled := c.applyRules(name, r)
	if name != r.Name.Text { // a link may go by another name than the program that it starts
		for _, file := range c.locate(r, true) {
			if target := path.Base(file); target != name {
				c.applyRules(target, r.As(target))
			}
		}
	}
	shell := &c.settings.Shell
	if !shell.AllowlistEnabled || admitted || r.Tool || slices.Contains(shell.AllowedCommands, settings.Command(name)) || c.liesInExecutablePaths(r) {
		return
	}
	decision := decisionNamed(shell.OnUnlisted)
	if ruled && decision == Ask { // the rule has said it better
		return
	}
	message, hint := quote(name)+" is not in allowed_commands", "Use a listed program, or ask the user to add this one."
	if strings.HasSuffix(name, "=") {
		message, hint = quote(name)+"… is taken for the program, since allow_env_prefix is off", "Run the command without the assignment before it."
	} else if words := c.admittedSubcommands(name); words != "" {
		message, hint = message+", and no allow rule admits this use of it", "The rules admit: "+words+"."
	} else if name != r.Name.Text {
		hint = "Put it in a directory of executable_paths, such as the project under the coding preset, or ask the user to list it."
	} else if similar := c.listedInstead(name); similar != "" {
		hint = "Use " + similar + ", which is listed, or ask the user to add this one."
	}
	c.report(decision, CommandNotAllowed, r.Name.Span, message, hint)
}

// listedInstead returns a listed name that differs only in its version, as python3 does.
func (c *checker) listedInstead(name string) string {
	for _, listed := range c.settings.Shell.AllowedCommands {
		if stem := strings.TrimRight(name, "0123456789.\r"); stem != "" && strings.TrimRight(string(listed), "0123456789.") == stem {
			return string(listed)
		}
	}
	return ""
}

// locate returns the files that the name of a program may stand for.
func (c *checker) locate(r effects.Run, followLast bool) (files []string) {
	if strings.Contains(r.Name.Text, "/") {
		if partial.Tame(r.Dir) || path.IsAbs(r.Name.Text) {
			files, _ = c.tree.Resolve(r.Dir, r.Name.Text, followLast)
		}
		return files
	}
	for dir := range strings.SplitSeq(strings.TrimSuffix(r.SearchPath, ":"), ":") {
		name := "./" + r.Name.Text
		if dir != "" {
			name = dir + "/" + r.Name.Text
		}
		if r.SearchPath == "" || !partial.Tame(name) || !partial.Tame(r.Dir) && !path.IsAbs(name) {
			return append(files, partial.Any)
		}
		found, _ := c.tree.Resolve(r.Dir, name, followLast)
		for _, file := range found {
			if c.tree.Exists(file) {
				files = append(files, file)
			}
		}
		// The search goes on past what is not surely an executable.
		if entry, _ := pathcheck.Lstat(strings.Join(found, "")); len(found) == 1 && entry.Kind != pathcheck.Dir && syscall.Access(found[0], 1) == nil {
			break
		}
	}
	return files
}

func (c *checker) liesInExecutablePaths(r effects.Run) bool {
	if len(c.executables) == 0 {
		return false
	}
	files := c.locate(r, false)
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return within(file, c.executables) == "" })
}

func (c *checker) isNoExec(file string) bool {
	return len(c.noExec) > 0 && slices.ContainsFunc(c.tree.Origins(file), func(origin string) bool { return within(origin, c.noExec) != "" })
}

// listsNoExec reports whether a listing of dir may name one of no_exec_files.
func (c *checker) listsNoExec(a effects.Access, dir string) bool {
	return slices.ContainsFunc(c.noExec, func(file string) bool {
		return file != dir && pathcheck.Within(file, dir) && c.reaches(a, dir, file, false)
	})
}

// within returns the first of roots that holds file, or "".
func within(file string, roots []string) string {
	for _, root := range roots {
		if pathcheck.Within(file, root) {
			return root
		}
	}
	return ""
}
