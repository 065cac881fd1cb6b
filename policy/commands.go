package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// checkRun judges a program or builtin that may start: by no_exec_files, by the
// rules, and then by the allowlist.
func (c *checker) checkRun(r effects.Run) {
	if r.Remote {
		c.applyRules(path.Base(r.Name.Text), r)
		return
	}
	c.checkNoExec(r)
	if r.Script {
		return
	}
	c.explainRun(r)
	name := path.Base(r.Name.Text)
	c.noteRun(name, r)
	c.checkNamedHosts(name, r)
	c.checkMounts(name, r)
	c.checkSSH(r)
	c.checkStaging(r)
	if slices.Contains(c.harness.PatchCommands, name) {
		c.deny(r.Name.Span, BadRequest, "the files of a patch cannot be judged in a shell command", "Call the apply_patch tool itself.")
	}
	ruling := c.applyRules(name, r)
	// ln -s /usr/bin/sudo x; ./x
	if name != r.Name.Text {
		for _, file := range c.locate(r, true) {
			if target := path.Base(file); target != name {
				c.applyRules(target, r.As(target))
			}
		}
	}
	if !ruling.admitted && !c.isListed(name, r) {
		c.reportUnlisted(name, r, ruling)
	}
}

// checkNoExec is for a program that is sought in PATH. One given by its path is an access.
func (c *checker) checkNoExec(r effects.Run) {
	if len(c.noExec) == 0 || r.SearchPath == "" {
		return
	}
	for _, file := range c.locate(r, true) {
		if v := c.noExecViolation(file); v != nil {
			c.report(r.Name.Span, v.finding(file, fmt.Sprintf("%s is %s, %s", quote(r.Name.Text), quote(file), v.why)))
		}
	}
}

func (c *checker) isListed(name string, r effects.Run) bool {
	// In "npx eslint", it is npx that needs listing.
	if !c.config.Bool(config.AllowlistEnabled) || r.Tool || name == c.credentialed {
		return true
	}
	// A policy that runs the project's own programs runs them wherever they are built.
	isOwnBuild := r.Compiled && len(c.executables) > 0
	return c.lists(name) || isOwnBuild || c.liesInExecutablePaths(r)
}

func (p *Engine) lists(name string) bool {
	return slices.ContainsFunc(p.config.List(config.AllowedCommands), func(e *config.Entry) bool { return e.Text == name })
}

func (c *checker) liesInExecutablePaths(r effects.Run) bool {
	if len(c.executables) == 0 {
		return false
	}
	files := c.locate(r, false)
	elsewhere := func(file string) bool { return c.executables.holding(file) == nil }
	return len(files) > 0 && !slices.ContainsFunc(files, elsewhere)
}

func (c *checker) reportUnlisted(name string, r effects.Run, ruling ruling) {
	decision := c.decisionIfNotHeld(config.OnUnlisted)
	// "twine upload" is asked about once, with the rule's reason.
	if ruling.stopped && decision == Ask {
		return
	}
	f := Finding{Decision: decision, Code: CommandNotAllowed, Subject: name}
	f.Message, f.Hint = c.describeUnlisted(name, r)
	if c.config.Text(config.OnUnlisted) == "confine" {
		f.Hint += c.confinementHint()
	}
	f.Origin = c.originOf(config.OnUnlisted, config.AllowlistEnabled)
	c.report(r.Name.Span, f)
}

// locate returns the files that the name of a program may stand for.
func (c *checker) locate(r effects.Run, followLast bool) (files []string) {
	if strings.Contains(r.Name.Text, "/") {
		if isResolvable(r.Dir, r.Name.Text) {
			files, _ = c.tree.Resolve(r.Dir, r.Name.Text, followLast)
		}
		return files
	}
	for dir := range strings.SplitSeq(strings.TrimSuffix(r.SearchPath, ":"), ":") {
		name := cmp.Or(dir, ".") + "/" + r.Name.Text
		if r.SearchPath == "" || !partial.Tame(name) || !isResolvable(r.Dir, name) {
			return append(files, partial.Any)
		}
		found, _ := c.tree.Resolve(r.Dir, name, followLast)
		for _, file := range found {
			if c.tree.Exists(file) {
				files = append(files, file)
			}
		}
		// The shell's search goes on past what is not surely an executable.
		if len(found) == 1 && isExecutable(found[0]) {
			break
		}
	}
	return files
}

func isResolvable(dir, name string) bool { return path.IsAbs(name) || partial.Tame(dir) }

func isExecutable(file string) bool {
	entry, _ := pathcheck.Lstat(file)
	return entry.Kind != pathcheck.Dir && unix.Access(file, unix.X_OK) == nil
}
