package call

import (
	"fmt"

	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/parser"
)

// process returns the shell running the command. For DirTo, a trap goes before
// it on the same line: unlike eval or a suffix, that changes neither its status,
// its line numbers nor what set -e does. Only bash can name a descriptor above 9.
func (c Call) process(shell runner.Shell, dir string, env []string) (runner.Process, error) {
	if c.DirTo == nil || shell.Dialect != parser.Bash {
		return shell.Process(c.Request.Command, dir, env)
	}
	trap := fmt.Sprintf("trap '{ builtin pwd -P >&%d || builtin :; } 2>/dev/null' EXIT; ", c.DirTo.Fd())
	process, err := shell.Process(trap+c.Request.Command, dir, env)
	process.Inherit = append(process.Inherit, c.DirTo)
	return process, err
}
