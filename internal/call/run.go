package call

import (
	"fmt"
	"maps"

	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// The statuses that are shellguard's own and not the command's.
const (
	StatusFailed  = 125
	StatusRefused = 126
)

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

// Run decides, approves, logs and, if it may, runs the command. An error means
// that shellguard failed, and the status is then StatusFailed.
func (c *Call) Run() (result Result, err error) {
	result.Verdict, err = c.Decide()
	if err != nil {
		return result, err
	}
	approved := c.approve(&result)
	warning, err := c.Log(result.Verdict, approved)
	if err != nil {
		return result, err
	}
	c.warn(warning)
	if !c.Capture { // otherwise they are in the result
		c.warn(result.Notices...)
	}
	if result.Decision != policy.Allow && !approved {
		result.ExitCode, result.Refused = StatusRefused, true
		return result, nil
	}
	err = c.execute(&result)
	result.OK = err == nil && result.ExitCode == 0
	if c.Capture {
		for _, note := range result.Notes {
			result.Stderr += "shellguard: " + note + "\n"
		}
		result.Notes = nil
	}
	return result, err
}

func (c *Call) approve(result *Result) bool {
	if result.Decision != policy.Ask || c.Approve == nil {
		return false
	}
	approved, err := c.Approve(result.Verdict)
	if err != nil {
		result.Notes = append(result.Notes, err.Error())
	}
	return approved && err == nil
}

func (c *Call) warn(lines ...string) {
	for _, line := range lines {
		if line != "" && c.Warn != nil {
			c.Warn(line)
		}
	}
}

func (c *Call) execute(result *Result) error {
	process, err := c.process()
	if err != nil {
		return err
	}
	options := runner.Options{Timeout: c.Timeout, Capture: c.Capture}
	if c.Config.GuardsWorkspace() {
		return c.runGuarded(process, options, result)
	}
	return result.runIn(c.sandbox, process, options)
}

// process returns the shell running the command.
func (c *Call) process() (runner.Process, error) {
	shell, err := c.shell()
	if err != nil {
		return runner.Process{}, err
	}
	dir, env := c.Config.Abs(c.Request.Dir), c.environment()
	if c.DirTo == nil || shell.Dialect != parser.Bash { // only bash can name a descriptor above 9
		return shell.Process(c.Request.Command, dir, env)
	}
	// Unlike eval or a suffix, a trap on the same line changes neither the
	// command's status, its line numbers nor what set -e does.
	trap := fmt.Sprintf("trap '{ builtin pwd -P >&%d || builtin :; } 2>/dev/null' EXIT; ", c.DirTo.Fd())
	process, err := shell.Process(trap+c.Request.Command, dir, env)
	process.Inherit = append(process.Inherit, c.DirTo)
	return process, err
}

// environment is the policy's. No one can answer a pager when the output is captured.
func (c *Call) environment() []string {
	request := c.Request
	if c.Capture {
		request.Env = map[string]string{"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat"}
		maps.Copy(request.Env, c.Request.Env)
	}
	return c.Policy.Environment(request)
}

// runIn runs a process in a sandbox, and notes how it ended. With nothing to
// supervise, the process replaces this one.
func (r *Result) runIn(sandbox *confine.Sandbox, process runner.Process, options runner.Options) error {
	if options.Timeout == 0 && !options.Capture && !options.StopLeftovers {
		return sandbox.Exec(process)
	}
	options.KeepStderrTail = sandbox.Confined() // for the advice
	ended, err := sandbox.Run(process, options)
	r.Confined = err == nil && sandbox.Confined()
	r.ExitCode, r.TimedOut, r.DurationMS = ended.Status, ended.TimedOut, ended.Duration.Milliseconds()
	if options.Capture {
		r.Stdout, r.Stderr = ended.Stdout.Text, ended.Stderr.Text
	}
	r.Truncated = ended.Stdout.Truncated || ended.Stderr.Truncated
	r.InvalidUTF8 = ended.Stdout.InvalidUTF8 || ended.Stderr.InvalidUTF8
	if ended.TimedOut && !options.Capture {
		r.Notes = append(r.Notes, "timed out after "+options.Timeout.String())
	}
	if advice := sandbox.Advice(ended); advice != "" && err == nil {
		r.Notes = append(r.Notes, advice)
	}
	return err
}
