package call

import (
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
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
	// Signal, if it is not 0, is what ended the command, and should end this process.
	Signal int `json:"-"`
	// Notes are lines for stderr from shellguard itself. A captured run has them in Stderr.
	Notes []string `json:"-"`
}

// Run decides, approves, logs and, if it may, runs the command. An error means
// that shellguard failed, and the status is then StatusFailed.
func (c *Call) Run() (result Result, err error) {
	process, err := c.process("")
	if err != nil {
		return result, err
	}
	defer func() { c.supervisor.Cancel() }()
	if c.needsSupervisor() { // it starts while the verdict is reached
		if c.supervisor, err = supervisor.Start(c.Config, process.Inherit); err != nil {
			return result, err
		}
	}
	c.checkpoint.isAttended = true
	admission, err := c.Admit()
	result.Verdict = admission.Verdict
	c.warn(admission.Notes...)
	if err != nil {
		return result, err
	}
	if !c.Capture { // otherwise they are in the result
		c.warn(result.Notices...)
	}
	if !admission.MayRun() {
		result.ExitCode, result.Refused = StatusRefused, true
		return result, nil
	}
	c.warn(c.checkpoint.take(result.Reach))
	err = c.execute(process, &result)
	if failure := c.checkpoint.finish(); failure != nil {
		result.Notes = append(result.Notes, failure.Error())
	}
	if err == nil {
		_, _ = c.log(admission, &result.ExitCode) // the decision is on record already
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

func (c *Call) warn(lines ...string) {
	for _, line := range lines {
		if line != "" && c.Warn != nil {
			c.Warn(line)
		}
	}
}

// needsSupervisor is false where the command can simply take this process's place.
func (c *Call) needsSupervisor() bool {
	masks := len(c.Config.List(config.HiddenVariables))+len(c.Config.List(config.PrivatePaths)) > 0
	confines := c.Config.Text(config.ConfineMode) != "off" && runtime.GOOS == "linux"
	return masks || confines || !c.options().IsPlain()
}

func (c *Call) options() runner.Options {
	return runner.Options{Timeout: c.Timeout, Capture: c.Capture, MaxOutput: c.MaxOutput, StopLeftovers: c.Config.GuardsWorkspace()}
}

func (c *Call) execute(process runner.Process, result *Result) (err error) {
	made := c.makeNewFolders(result.Verdict)
	defer func() {
		if err != nil || result.ExitCode != 0 {
			made.removeUnused()
		}
	}()
	// The supervisor has inherited the descriptor that a very long command is read from, so that one stays as it is.
	if prelude := made.prelude(); prelude != "" && runner.FitsArgument(prelude+c.Request.Command) {
		if process, err = c.process(prelude); err != nil {
			return err
		}
	}
	process.Env = c.environment(result.Reach)
	if c.supervisor == nil && c.checkpoint.project != nil { // this process must outlast the command
		if c.supervisor, err = supervisor.Start(c.Config, process.Inherit); err != nil {
			return err
		}
	}
	switch {
	case c.supervisor == nil:
		return runner.Exec(process)
	case c.Config.GuardsWorkspace():
		return c.runGuarded(process, result)
	}
	return c.supervise(process, c.options(), result)
}

func (c *Call) supervise(process runner.Process, o runner.Options, result *Result) error {
	ended, err := c.supervisor.Run(supervisor.Job{
		Process: process, Command: c.Request.Command, Caller: c.Caller, Reach: result.Reach,
		// A command that runs despite findings has had them approved.
		Approved: result.Findings, Granted: slices.Concat(c.Config.Granted, c.Policy.GrantsFor(result.Findings)),
		PromisedMounts: c.sandbox.PromisedMounts,
		Timeout:        o.Timeout, Capture: o.Capture, StopLeftovers: o.StopLeftovers, MaskFiles: c.MaskFiles,
		MaxOutput: o.MaxOutput,
	})
	result.record(ended, o)
	return err
}

// process returns the shell running the command, after a prelude on the same line.
func (c *Call) process(prelude string) (runner.Process, error) {
	shell, err := c.shell()
	if err != nil {
		return runner.Process{}, err
	}
	dir := c.Config.Abs(c.Request.Dir)
	if c.DirTo == nil || shell.Dialect != parser.Bash { // only bash can name a descriptor above 9
		return shell.Process(prelude+c.Request.Command, dir, nil)
	}
	// Unlike eval or a suffix, a trap on the same line changes neither the
	// command's status, its line numbers nor what set -e does.
	trap := fmt.Sprintf("trap '{ builtin pwd -P >&%d || builtin :; } 2>/dev/null' EXIT; ", c.DirTo.Fd())
	process, err := shell.Process(trap+prelude+c.Request.Command, dir, nil)
	process.Inherit = append(process.Inherit, c.DirTo)
	return process, err
}

// environment is the policy's. No one can answer a pager when the output is captured.
// With no sandbox there are no stand-ins, so a program's own variables go to any call that runs it.
func (c *Call) environment(reach policy.Reach) []string {
	request := c.Request
	if c.Capture {
		request.Env = map[string]string{"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat"}
		maps.Copy(request.Env, c.Request.Env)
	}
	env := c.Policy.Environment(request)
	for _, credential := range c.sandbox.Grants().Credentials {
		if !c.sandbox.Active() && slices.Contains(reach.Programs, credential.Program) {
			env = slices.Concat(credential.Env, env)
		}
	}
	return env
}

// record notes how a process ended.
func (r *Result) record(ended confine.Outcome, o runner.Options) {
	r.Confined, r.ExitCode, r.TimedOut, r.DurationMS = ended.Confined, ended.Status, ended.TimedOut, ended.Duration.Milliseconds()
	if o.IsPlain() {
		r.Signal = ended.Signal
	}
	if o.Capture {
		r.Stdout, r.Stderr = ended.Stdout.Text, ended.Stderr.Text
	}
	r.Truncated = ended.Stdout.Truncated || ended.Stderr.Truncated
	r.InvalidUTF8 = ended.Stdout.InvalidUTF8 || ended.Stderr.InvalidUTF8
	if ended.TimedOut && !o.Capture {
		r.Notes = append(r.Notes, "timed out after "+o.Timeout.String())
	}
	r.Notes = append(r.Notes, ended.Notes...)
}
