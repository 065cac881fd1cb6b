package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/startup"
	"github.com/shellguard/shellguard/policy"
)

// Prefixed returns a line for sh, and its environment, that carry out a script of the harness's
// through "shellguard run". options and inHarnessSandbox count only if no hook has seen the call.
func Prefixed(h *harness.Harness, options policy.Options, inHarnessSandbox bool, text string) (line string, env []string, err error) {
	script, err := h.Prefix.Split(text)
	if err != nil {
		return "", nil, err
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return "", nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	shell, err := findShell(script.Shell, place.Getenv(h.ShellVariable), place.Getenv("SHELL"))
	if err != nil {
		return "", nil, err
	}
	session := place.Getenv(h.Prefix.SessionVariable)
	ticket, found := approvals.ClaimTicket(place, session, script.Command)
	flags := flagsOf(ticket)
	if !found {
		flags = append(policyFlags(options), "--harness="+h.Name, "--session="+session)
	}
	if inHarnessSandbox && ticket.CallFlags == nil {
		flags = append(flags, outerFlag+string(call.OuterOpen))
	}
	if ticket.Command != script.Command {
		flags = append(flags, "--rewritten")
	}
	flags = append(flags, "--cwd", place.Dir, "--user-shell="+shell, "--startup="+script.Startup, "--pwd-fd=9", "--", script.Command)
	run := shellquote.Command(self, append([]string{"run"}, flags...)...)
	line = "exec " + run + " 9>|" + shellquote.Word(script.DirFile) + " " + script.Redirections
	return line, append(os.Environ(), startup.Variable+"="+script.Before), nil
}

// findShell returns the first of the preferred programs that is of a kind, or else the one on PATH.
func findShell(kind string, preferred ...string) (string, error) {
	i := slices.IndexFunc(preferred, func(program string) bool { return strings.Contains(filepath.Base(program), kind) })
	if i >= 0 {
		return exec.LookPath(preferred[i])
	}
	return exec.LookPath(kind)
}
