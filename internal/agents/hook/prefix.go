package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/startup"
	"github.com/shellguard/shellguard/policy"
)

// A Run is how "shellguard run" carries out a script of the harness's.
type Run struct {
	script harness.Script
	flags  []string
}

// Prefixed returns the run for a script, and puts the script's start in this process's environment.
// options and inHarnessSandbox count only if no hook has seen the call.
func Prefixed(h *harness.Harness, options policy.Options, inHarnessSandbox bool, text string) (Run, error) {
	script, err := h.Prefix.Split(text)
	if err != nil {
		return Run{}, err
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return Run{}, err
	}
	shell, err := findShell(script.Shell, place.Getenv(h.ShellVariable), place.Getenv("SHELL"))
	if err != nil {
		return Run{}, err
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
	flags = append(flags, "--cwd", place.Dir, "--user-shell="+shell, "--startup="+script.Startup)
	return Run{script, flags}, os.Setenv(startup.Variable, script.Before)
}

// Line returns the run as a line for sh.
func (r Run) Line() (string, error) {
	self, err := os.Executable()
	line := "exec " + shellquote.Command(self, r.args(9)...) + " 9>|" + shellquote.Word(r.script.DirFile)
	if r.script.HasNoInput {
		line += " <" + os.DevNull
	}
	return line, err
}

// Redirect opens in this process what Line would have sh open, and returns shellguard's arguments.
func (r Run) Redirect() (args []string, err error) {
	if r.script.HasNoInput {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		defer null.Close()
		if err := unix.Dup2(int(null.Fd()), 0); err != nil {
			return nil, os.NewSyscallError("dup2", err)
		}
	}
	// Unlike a file of package os, it stays open in the call's owner.
	dirFD, err := unix.Open(r.script.DirFile, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, 0o666)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: r.script.DirFile, Err: err}
	}
	return r.args(dirFD), nil
}

func (r Run) args(dirFD int) []string {
	return slices.Concat([]string{"run"}, r.flags, []string{"--pwd-fd=" + strconv.Itoa(dirFD), "--", r.script.Command})
}

// findShell returns the first of the preferred programs that is of a kind, or else the one on PATH.
func findShell(kind string, preferred ...string) (string, error) {
	i := slices.IndexFunc(preferred, func(program string) bool { return strings.Contains(filepath.Base(program), kind) })
	if i >= 0 {
		return exec.LookPath(preferred[i])
	}
	return exec.LookPath(kind)
}
