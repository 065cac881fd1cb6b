package call

import (
	"errors"

	"github.com/shellguard/shellguard/internal/runner"
)

// guard runs the process under the workspace guard, if the policy has one. There is none yet.
func (c Call) guard(process runner.Process, options runner.Options, result *Result) error {
	if c.Policy.Settings().Workspace != nil {
		return errors.New("the policy has a [workspace] section, and this build has no workspace guard")
	}
	return c.confine(process, options, result)
}
