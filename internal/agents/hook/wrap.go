package hook

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

const (
	// longestArgument leaves room, within the 128 KiB that Linux allows one, for the harness to quote it again.
	longestArgument = 32 << 10
	shownOfStored   = 4 << 10
)

// ticketFor returns what "shellguard run" needs to know of a call that the hook has judged.
// The harness's shell may have another directory and environment, so the policy is pinned down.
func ticketFor(one *call.Call, options policy.Options, verdict policy.Verdict) (t approvals.Ticket, err error) {
	c := one.Config
	if named := cmp.Or(c.Source(config.FromFlag), c.Source(config.FromVariable)); named != nil {
		options.File = named.File
	}
	t.Command = one.Request.Command
	t.PolicyFlags = append(policyFlags(options), "--runtime-dir="+c.Dir, "--harness="+one.Caller.Harness)
	if one.Caller.Session != "" {
		t.PolicyFlags = append(t.PolicyFlags, "--session="+one.Caller.Session)
	}
	t.CallFlags = []string{"--sources=" + c.Fingerprint(), callFlag + one.ID}
	if one.Outer != "" {
		t.CallFlags = append(t.CallFlags, outerFlag+string(one.Outer))
	}
	if verdict.Proceeds() {
		return t, nil
	}
	// The harness runs the command only if the person agrees, or has.
	token, err := one.LeaveApproval(verdict)
	t.CallFlags = append(t.CallFlags, "--approval="+token)
	return t, err
}

func flagsOf(t approvals.Ticket) []string { return slices.Concat(t.PolicyFlags, t.CallFlags) }

// callFlag marks a command as wrapped.
const callFlag = "--call="

const outerFlag, storedFlag = "--outer=", "--stored="

func policyFlags(options policy.Options) (flags []string) {
	for _, flag := range [][]string{{"--policy", options.File}, {"--preset", options.Preset}, {"--flow", options.Flow}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	return flags
}

// wrapped returns the text with which the harness's shell sends a command through "shellguard run".
func wrapped(one *call.Call, flags []string, verdict policy.Verdict) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	c := one.Config
	args := slices.Concat([]string{"run", "--cwd", c.Abs(one.Request.Dir)}, flags)
	command := shellquote.Quote(one.Request.Command)
	if len(command) > longestArgument { // the person and the harness's own rules see its start
		digest, err := approvals.LeaveCommand(c.Place, one.Request.Command)
		if err != nil {
			return "", err
		}
		args = append(args, storedFlag+digest)
		command = shellquote.Quote(strings.ToValidUTF8(one.Request.Command[:shownOfStored], ""))
	}
	run := shellquote.Command(self, args...)
	// The verdict has segments only where the calling shell must follow a cd.
	if !runs(verdict, "cd", "pushd", "popd", "source", ".") {
		return run + " -- " + command, nil
	}
	return beforeFollowedRun + run + " --pwd-fd=9 -- " + command + afterFollowedRun, nil
}

// These stand around a run whose cd the calling shell follows. The last directory comes back in a file
// that has no name by then. A pipe would keep the caller waiting for the command's background jobs.
const (
	beforeFollowedRun = `shellguard_dir=$(command mktemp) && { command rm -f "$shellguard_dir" && `
	afterFollowedRun  = ` 8<&- && shellguard_dir=$(command cat <&8) && cd "${shellguard_dir:-.}"; } 8<"$shellguard_dir" 9>>"$shellguard_dir"`
)

// unwrapped is the inverse of wrapped. It returns any other text as it is.
func unwrapped(text string) string {
	run := strings.TrimSuffix(strings.TrimPrefix(text, beforeFollowedRun), afterFollowedRun)
	script, err := parser.Parse(run, parser.Bash)
	if err != nil || len(script.Commands()) != 1 {
		return text
	}
	words := script.Commands()[0].Words
	self, _ := os.Executable()
	isStored := slices.ContainsFunc(words, func(w parser.Word) bool { return strings.HasPrefix(w.Value, storedFlag) })
	if len(words) < 4 || words[0].Value != self || words[1].Value != "run" || isStored {
		return text
	}
	return cmp.Or(words[len(words)-1].Value, text)
}

// runs reports whether an explained command may start one of the programs.
func runs(v policy.Verdict, programs ...string) bool {
	return slices.ContainsFunc(v.Segments, func(s policy.Segment) bool {
		return slices.ContainsFunc(s.Executables, func(name string) bool { return slices.Contains(programs, path.Base(name)) })
	})
}
