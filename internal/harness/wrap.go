package harness

import (
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/shellquote"
	"github.com/shellguard/shellguard/policy"
)

// A wrapping is a command that is to go through "shellguard run".
type wrapping struct {
	self     string // shellguard's binary
	policy   *policy.Policy
	options  policy.Options
	request  policy.Request
	approved bool // it runs only if the user agrees to an ask
	keepDir  bool // the calling shell must follow its cd
}

// command returns the text for the harness's shell. That shell may have another
// directory and environment than the hook, so the policy is pinned down.
func (w wrapping) command() string {
	s := w.policy.Settings()
	args := []string{"run", "--runtime-dir=" + s.Dir, "--sources=" + s.Fingerprint(), "--cwd", s.Abs(w.request.Dir)}
	for _, source := range s.Sources {
		if source.Role == "--policy" || source.Role == "SHELLGUARD_POLICY" {
			args = append(args, "--policy", source.File)
		}
	}
	if w.options.Preset != "" {
		args = append(args, "--preset", w.options.Preset)
	}
	if w.options.Flow != "" {
		args = append(args, "--flow", w.options.Flow)
	}
	if w.approved {
		args = append(args, "--approved")
	}
	if !w.keepDir {
		return shellquote.Command(w.self, args...) + " -- " + shellquote.Quote(w.request.Command)
	}
	// The last directory comes back in a file that has no name by then. A pipe
	// would keep the caller waiting for the command's background jobs.
	return `shellguard_dir=$(command mktemp) && { command rm -f "$shellguard_dir" && ` +
		shellquote.Command(w.self, args...) + " --pwd-fd=9 -- " + shellquote.Quote(w.request.Command) +
		` 8<&- && shellguard_dir=$(command cat <&8) && cd "${shellguard_dir:-.}"; } 8<"$shellguard_dir" 9>>"$shellguard_dir"`
}

// runs reports whether an explained command may start one of the programs.
func runs(v policy.Verdict, programs ...string) bool {
	return slices.ContainsFunc(v.Segments, func(s policy.Segment) bool {
		return slices.ContainsFunc(s.Executables, func(name string) bool { return slices.Contains(programs, path.Base(name)) })
	})
}
