package confine

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/runner"
)

// Advice returns a line for a command that failed in a way that confinement may
// have caused, or "".
func (s *Sandbox) Advice(ended runner.Result) string {
	if ended.Status == 0 || ended.TimedOut || !s.Confined() {
		return ""
	}
	output := strings.ToLower(ended.Stderr.Text + ended.Stdout.Text)
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, phrase) })
	}
	if mentions(": unsupported file type", ": can only add regular files") {
		return `confinement may be the cause: git cannot read a file that denied_paths covers. If it holds no secret, add an exception there, such as "!**/.env.staging"; otherwise keep it out of git, or name the other files`
	}
	const cannotExecute = 126
	refused := ended.Status == cannotExecute ||
		mentions("permission denied", "operation not permitted", "read-only file system", "resource busy", "cross-device link", "eacces", "eperm", "erofs")
	var keys []string
	if refused && s.root == "" {
		keys = append(keys, "allowed_paths, or readable or writable in [confine], grants a path")
	} else if refused {
		keys = append(keys, "readable or writable in [confine] grants a path")
	}
	if refused && s.limitsCommands() {
		keys = append(keys, "allowed_commands grants a program")
	}
	if s.offline() && (refused || mentions("unreachable", "connection refused", "could not resolve", "name resolution", "failed to connect", "eai_again", "econnrefused")) {
		keys = append(keys, "network = true grants the network")
	}
	if keys == nil {
		return ""
	}
	return "confinement may be the cause; in the policy, " + strings.Join(keys, "; ")
}
