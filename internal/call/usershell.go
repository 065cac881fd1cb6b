package call

import (
	"fmt"
	"os"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// loadStartup reads the user's functions from a descriptor. It keeps the PATH that the sandbox has
// set, and leaves words and patterns as the check has read them. bash and zsh both take it.
const loadStartup = `shellguard_fd=%d shellguard_path=$PATH; IFS= read -r -d '' -u $shellguard_fd shellguard_text; ` +
	`eval "$shellguard_text" >/dev/null 2>&1; PATH=$shellguard_path; unset shellguard_fd shellguard_path shellguard_text; ` +
	`unalias -a; { shopt -u extglob failglob dotglob nullglob nocaseglob globstar || ` +
	`setopt CASE_GLOB NO_GLOB_DOTS NO_NULL_GLOB NO_EXTENDED_GLOB NO_BARE_GLOB_QUAL NO_BRACE_CCL NO_MAGIC_EQUAL_SUBST NO_RC_QUOTES NO_EQUALS; } >/dev/null 2>&1; `

// hasStartup is false under a list of programs, which functions that run others would only break.
func (r *run) hasStartup() bool {
	return r.order.Startup != "" && !r.sandbox.Permissions().OnlyListedPrograms
}

// inUserShell returns the harness's own shell running the command, as the harness would have it.
func (r *run) inUserShell(prelude string) (runner.Process, error) {
	var inherit []*os.File
	script := prelude + "eval " + shellquote.Quote(r.Request.Command)
	if text, err := os.ReadFile(r.order.Startup); err == nil && r.hasStartup() { // the harness too goes on without it
		startup, err := runner.ScriptFile(string(text))
		if err != nil {
			return runner.Process{}, err
		}
		script, inherit = fmt.Sprintf(loadStartup, startup.Fd())+script, append(inherit, startup)
	}
	if r.dirTo != nil {
		script += fmt.Sprintf(" && shellguard_fd=%d && { pwd -P >&$shellguard_fd || :; } 2>/dev/null", r.dirTo.Fd())
		inherit = append(inherit, r.dirTo)
	}
	process, err := runner.Shell{Path: r.order.UserShell}.Process(script, r.Config.Abs(r.Request.Dir), r.environment())
	process.Inherit = append(process.Inherit, inherit...)
	return process, err
}
