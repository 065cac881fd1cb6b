package supervisor

// This file keeps untracked private files out of "git add" and "git stash -u".
// They are ignored for that one git process alone. To any other they stay
// untracked, so that status shows them, and neither clean -X nor checkout destroys them.

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/shell/credentials"
)

// serveStaging picks out the private ones among the files that git is about to take, and tells the agent of them.
func (s *Supervisor) serveStaging(st *start) reply {
	const mostNamed = 5
	var private, untold []string
	for _, name := range st.Args {
		file := st.Dir + "/" + name
		if !s.Policy.HoldsSecrets(file) {
			continue
		}
		private = append(private, name)
		// After -f, git itself gives no sign that a file is missing.
		if len(untold) < mostNamed && (s.FirstTime(s.Caller.Session+" git "+file) || st.IsForced) {
			untold = append(untold, name)
		}
	}
	if untold != nil {
		s.say("git leaves out what is private and untracked: " + strings.Join(untold, ", ") +
			". Add that to .gitignore, or ask the user to commit it")
	}
	return reply{Private: private}
}

// A stagingGit is one call of git inside the sandbox.
type stagingGit struct {
	program string
	credentials.Staging
}

// stage runs git without the private files, and ends as that does. It returns
// nil, and has run nothing, if git would take none.
func stage(program string, args []string) error {
	staging, takesUntracked := credentials.ParseStaging(args)
	if !takesUntracked {
		return nil
	}
	git := stagingGit{program, staging}
	top, untracked := git.untracked()
	if len(untracked) == 0 {
		return nil
	}
	answer, err := ask(request{Program: stagingName, Dir: top, Args: untracked, IsForced: git.IsForced})
	if answer.Message != "" {
		fmt.Fprintln(os.Stderr, answer.Message)
	}
	if err != nil || answer.Private == nil {
		return err
	}
	ended, err := git.runIgnoring(top, answer.Private)
	if err == nil && !git.IsStash {
		err = git.unstage(top, answer.Private)
	}
	if err == nil {
		runner.ExitAs(ended)
	}
	return err
}

func (g stagingGit) command(args ...string) *exec.Cmd {
	return exec.Command(g.program, slices.Concat(g.Globals, args)...)
}

// output returns what git prints. After a failure that is nothing, and the call itself will say why.
func (g stagingGit) output(args ...string) string {
	text, _ := g.command(args...).Output()
	return strings.TrimSuffix(string(text), "\n")
}

// untracked returns the top of the work tree, and the names beneath it that the call may take.
func (g stagingGit) untracked() (top string, names []string) {
	top, upward, _ := strings.Cut(g.output("rev-parse", "--show-toplevel", "--show-cdup"), "\n")
	pathspecs := g.Pathspecs
	if pathspecs == nil {
		pathspecs = []string{cmp.Or(upward, ".")}
	}
	list := func(options ...string) []string {
		listing := g.output(slices.Concat([]string{"ls-files", "-z", "--full-name"}, options, []string{"--"}, pathspecs)...)
		return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
	}
	switch {
	case g.IsStash:
		// A stash ends by checking HEAD out, so what stands in the way of that must go into it.
		inTheWay := list("--killed", "--with-tree=HEAD")
		names = list("--others", "--exclude-standard", "--with-tree=HEAD")
		return top, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(inTheWay, name) })
	case g.IsForced:
		return top, list("--others")
	}
	return top, list("--others", "--exclude-standard")
}

// runIgnoring runs the call with some names added to the user's own ignore rules.
func (g stagingGit) runIgnoring(top string, names []string) (runner.Result, error) {
	literally := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	rules := g.usersIgnoreRules(top)
	for _, name := range names {
		rules += "\n/" + literally.Replace(name)
	}
	file, err := runner.ScriptFile(rules)
	if err != nil {
		return runner.Result{}, err
	}
	defer file.Close()
	ignoring := []string{"-c", fmt.Sprint("core.excludesFile=/dev/fd/", file.Fd())}
	args := slices.Concat([]string{credentials.Git}, g.Globals, ignoring, g.Command)
	signals := runner.CatchSignals()
	process := runner.Process{Path: g.program, Args: args, Env: os.Environ(), Inherit: []*os.File{file}, Outlives: true}
	pid, err := runner.Spawn(process, []uintptr{0, 1, 2})
	if err != nil {
		return runner.Result{}, err
	}
	go func() {
		for signal := range signals {
			_ = unix.Kill(pid, signal.(unix.Signal)) // it may have just exited
		}
	}()
	return runner.Wait(pid), nil
}

// usersIgnoreRules returns the text of the file that core.excludesFile names, or of its default.
func (g stagingGit) usersIgnoreRules(top string) string {
	standard := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config") + "/git/ignore"
	file := g.output("config", "--type=path", "--default="+standard, "--get", "core.excludesFile")
	text, _ := os.ReadFile(dirs.Place{Dir: top}.Abs(file)) // git too does without one that it cannot read
	return string(text)
}

// unstage takes out the files that -f, or a "!" in .gitignore, has added all the same.
func (g stagingGit) unstage(top string, names []string) error {
	remove := g.command("update-index", "--force-remove", "-z", "--stdin")
	remove.Stdin = strings.NewReader(top + "/" + strings.Join(names, "\x00"+top+"/") + "\x00")
	remove.Stderr = os.Stderr
	return remove.Run()
}
