package call

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call/startup"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// These set the user's shell up, inside the sandbox. bash and zsh both take them.
const (
	// loadStartup runs the text in a descriptor.
	loadStartup = `shellguard_fd=%d; IFS= read -r -d '' -u $shellguard_fd shellguard_text; eval "$shellguard_text"; `
	// loadSnapshot keeps the PATH that the sandbox has set.
	loadSnapshot = `shellguard_path=$PATH; eval %s >/dev/null 2>&1; PATH=$shellguard_path` + "\n"
	// guardSession goes round the session's code. It keeps the directory that was judged,
	// and what the sandbox has put first on PATH, and unsets the new variables that are hidden.
	guardSession = `shellguard_exported() { if [ -n "${ZSH_VERSION-}" ]; then typeset +x; else compgen -e; fi; }
shellguard_old=$(shellguard_exported) shellguard_dir=$PWD shellguard_first=${PATH%%%%%s*}
%s
builtin cd -- "$shellguard_dir" || exit
case $PATH in "$shellguard_first"*) ;; *) PATH=$shellguard_first$PATH ;; esac
for shellguard_name in $(shellguard_exported); do
	case $'\n'$shellguard_old$'\n' in *$'\n'"$shellguard_name"$'\n'*) continue ;; esac
%sdone
`
	// tidyUp leaves words and patterns as the check has read them.
	tidyUp = `unset shellguard_fd shellguard_path shellguard_text; unalias -a
{ shopt -u extglob failglob dotglob nullglob nocaseglob globstar ||
setopt CASE_GLOB NO_GLOB_DOTS NO_NULL_GLOB NO_EXTENDED_GLOB NO_BARE_GLOB_QUAL NO_BRACE_CCL NO_MAGIC_EQUAL_SUBST NO_RC_QUOTES NO_EQUALS; } >/dev/null 2>&1
`
)

// readStartup gives this process the session's plain exports, and the command the user's aliases.
func (r *run) readStartup() (err error) {
	session := os.Getenv(startup.Variable)
	if err := os.Unsetenv(startup.Variable); err != nil {
		return err
	}
	if r.startup, err = startup.Read(r.order.Startup, session, os.Environ()); err != nil {
		return err
	}
	for name, value := range r.startup.Exports {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if expanded := r.startup.ExpandAliases(r.order.Command); expanded != r.order.Command {
		r.order.Command, r.order.IsRewritten = expanded, true
	}
	return nil
}

// hasFunctions is false under a list of programs, which functions that run others would only break.
func (r *run) hasFunctions() bool {
	return r.startup.Snapshot != "" && !r.sandbox.Permissions().OnlyListedPrograms
}

// inUserShell returns the harness's own shell running the command, as the harness would have it.
func (r *run) inUserShell(prelude string) (runner.Process, error) {
	setUp, err := runner.ScriptFile(r.startupScript())
	if err != nil {
		return runner.Process{}, err
	}
	inherit := []*os.File{setUp}
	script := fmt.Sprintf(loadStartup, setUp.Fd()) + prelude + "eval " + shellquote.Quote(r.Request.Command)
	if r.dirTo != nil {
		script += fmt.Sprintf(" && shellguard_fd=%d && { pwd -P >&$shellguard_fd || :; } 2>/dev/null", r.dirTo.Fd())
		inherit = append(inherit, r.dirTo)
	}
	process, err := runner.Shell{Path: r.order.UserShell}.Process(script, r.Config.Abs(r.Request.Dir), r.environment())
	process.Inherit = append(process.Inherit, inherit...)
	return process, err
}

func (r *run) startupScript() (script string) {
	if r.hasFunctions() {
		script = fmt.Sprintf(loadSnapshot, shellquote.Quote(r.startup.Snapshot))
	}
	session := "eval " + shellquote.Quote(r.startup.Script) + "\n"
	if r.startup.RunsCode {
		session = fmt.Sprintf(guardSession, shellquote.Quote(r.Config.Getenv("PATH")), session, unsetIfHidden(r.Policy.Hidings()))
	}
	return script + session + tidyUp
}

// unsetIfHidden returns the lines that unset the variable that $shellguard_name names, if the policy hides it.
func unsetIfHidden(hidings []policy.Hiding) (lines string) {
	for _, hidden := range hidings {
		lines += "case $shellguard_name in "
		for _, exception := range hidden.Exceptions {
			lines += inAnyCase(exception) + ") ;; "
		}
		lines += inAnyCase(strings.Join(hidden.Matches, "|")) + `) unset "$shellguard_name" ;; esac` + "\n"
	}
	return lines
}

func inAnyCase(pattern string) string {
	var either strings.Builder
	for _, r := range pattern {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&either, "[%c%c]", unicode.ToUpper(r), unicode.ToLower(r))
		} else {
			either.WriteRune(r)
		}
	}
	return either.String()
}
