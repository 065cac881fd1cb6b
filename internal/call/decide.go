package call

import (
	"os"
	"time"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/supervisor"
	"github.com/shellguard/shellguard/policy"
)

// A Call is a request, and how it is to be run.
type Call struct {
	Setup
	Request policy.Request
	Caller  audit.Caller
	// Unconfined says that the caller will run the command itself, as after a plain
	// hook. The verdict then counts on no confinement, whatever the policy's mode.
	Unconfined bool

	// The rest is for Run.

	Timeout time.Duration
	// Capture puts the output in the result. Without it, and with no timeout,
	// this process ends as the command does.
	Capture bool
	// Approve, if set, is asked about a verdict of ask.
	Approve func(policy.Verdict) (bool, error)
	// MaskFiles masks output that goes to a file too, which is how a harness may collect it.
	MaskFiles bool
	// DirTo, if set, gets the directory in which the shell ends.
	DirTo *os.File
	// Warn gets the lines for stderr that cannot wait for the result, since the
	// command may replace this process.
	Warn func(line string)

	sandbox    *confine.Sandbox
	supervisor *supervisor.Handle
}

// Decide returns the verdict. It neither logs nor runs anything. An error says
// what confinement that is required lacks.
func (c *Call) Decide() (policy.Verdict, error) {
	request := c.Request
	shell, _ := c.shell() // with no shell at all, it is judged as bash
	request.Dialect = shell.Dialect
	if !c.Unconfined {
		sandbox, err := confine.ForCommands(c.SandboxTerms())
		if err != nil {
			return policy.Verdict{}, err
		}
		c.sandbox = sandbox
		if sandbox.Confined() {
			request.Sandbox = sandbox
		}
	}
	return c.Policy.Check(request), nil
}

// Log records the decision. After an error the command must not start.
func (c *Call) Log(verdict policy.Verdict, approved bool) (warning string, err error) {
	return audit.Record(c.Config, audit.Event{Caller: c.Caller, Request: c.Request, Verdict: verdict, Approved: approved})
}
