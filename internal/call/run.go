// Package call takes one command from its check to its result. "shellguard run"
// and the MCP server are both made of it.
package call

import (
	"maps"
	"os"
	"time"

	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/policy"
)

// The statuses that are shellguard's own and not the command's.
const (
	StatusFailed  = 125
	StatusRefused = 126
)

// A Call is a command and how to run it.
type Call struct {
	Policy  *policy.Policy
	Request policy.Request
	// Via names the entry point in the audit log: "run" or "mcp".
	Via     string
	Timeout time.Duration
	// Capture puts the output in the result. Without it, and with nothing else
	// to supervise, the command replaces this process.
	Capture bool
	// Confine overrides the policy's confinement mode, if it is set.
	Confine string
	// Approve, if set, is asked about a verdict of ask.
	Approve func(policy.Verdict) (bool, error)
	// DirTo, if set, gets the directory in which the shell ends.
	DirTo *os.File

	sandbox *confine.Sandbox
}

// A Result is the verdict and, if the command ran, what came of it.
type Result struct {
	policy.Verdict
	OK          bool   `json:"ok"`
	ExitCode    int    `json:"exit_code"`
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	TimedOut    bool   `json:"timed_out"`
	Truncated   bool   `json:"truncated"`
	InvalidUTF8 bool   `json:"invalid_utf8"`
	DurationMS  int64  `json:"duration_ms"`
	Confined    bool   `json:"confined"`

	// Refused says that the command did not start because of the verdict.
	Refused bool `json:"-"`
	// Notes are lines for stderr from shellguard itself. A captured run has them in Stderr.
	Notes []string `json:"-"`
}

// Run checks the command and, if it may, runs it. An error means that
// shellguard failed, and the status is then StatusFailed.
func (c Call) Run() (Result, error) {
	shell, err := c.prepare()
	if err != nil {
		return Result{}, err
	}
	s := c.Policy.Settings()
	result := Result{Verdict: c.sandbox.Check(c.Request)}
	approved := false
	if result.Decision == policy.Ask && c.Approve != nil {
		if approved, err = c.Approve(result.Verdict); err != nil {
			result.Notes = append(result.Notes, err.Error())
		}
	}
	if err := c.record(result.Verdict, approved); err != nil {
		return result, err
	}
	if result.Decision != policy.Allow && !approved {
		result.ExitCode, result.Refused = StatusRefused, true
		return result, nil
	}
	process, err := c.process(shell, s.Abs(c.Request.Dir), runner.Environment(s.Env, c.environment()))
	if err == nil {
		err = c.guard(process, runner.Options{Timeout: c.Timeout, Capture: c.Capture}, &result)
	}
	result.OK = err == nil && result.ExitCode == 0
	if c.Capture {
		for _, note := range result.Notes {
			result.Stderr += "shellguard: " + note + "\n"
		}
		result.Notes = nil
	}
	return result, err
}

// prepare finds the shell and the sandbox, on which the verdict depends.
func (c *Call) prepare() (shell runner.Shell, err error) {
	if shell, err = runner.FindShell(c.Policy.Settings().Getenv("PATH")); err != nil {
		return shell, err
	}
	c.Request.Dialect = shell.Dialect
	c.sandbox, err = confine.ForCommands(c.Policy, c.Confine)
	return shell, err
}

// environment returns what is added to shellguard's own. No one can answer a
// pager when the output is captured.
func (c Call) environment() map[string]string {
	if !c.Capture {
		return c.Request.Env
	}
	env := map[string]string{"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat"}
	maps.Copy(env, c.Request.Env)
	return env
}
