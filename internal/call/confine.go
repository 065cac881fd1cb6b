package call

import (
	"errors"

	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/policy"
)

// check judges the request.
func (c *Call) check() policy.Verdict { return c.Policy.Check(c.Request) }

// confine starts the process under the kernel's confinement. There is none yet.
func (c Call) confine(process runner.Process, options runner.Options, result *Result) error {
	if c.Confine == "required" || c.Confine == "" && c.Policy.Settings().Confine.Mode == "required" {
		return errors.New("confinement is required, and this build has none")
	}
	return start(process, options, result)
}
