package call

import (
	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/policy"
)

// Preview returns the verdict that Run would reach. It neither logs nor runs the command.
func (c Call) Preview() (policy.Verdict, error) {
	shell, err := runner.FindShell(c.Policy.Settings().Getenv("PATH"))
	if err != nil {
		return policy.Verdict{}, err
	}
	sandbox, err := confine.ForCommands(c.Policy, c.Confine)
	if err != nil {
		return policy.Verdict{}, err
	}
	c.Request.Dialect, c.Request.Confined = shell.Dialect, sandbox.Confined()
	return c.Policy.Check(c.Request), nil
}
