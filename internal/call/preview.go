package call

import "github.com/shellguard/shellguard/policy"

// Preview returns the verdict that Run would reach. It neither logs nor runs the command.
func (c Call) Preview() (policy.Verdict, error) {
	if _, err := c.prepare(); err != nil {
		return policy.Verdict{}, err
	}
	return c.sandbox.Check(c.Request), nil
}
