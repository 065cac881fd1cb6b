package call

import (
	"errors"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/runner"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/internal/workspace"
)

// guard runs the process under the workspace guard, if the policy has one.
func (c Call) guard(process runner.Process, options runner.Options, result *Result) error {
	s := c.Policy.Settings()
	if s.Workspace == nil {
		return c.confine(process, options, result)
	}
	store, err := s.WorkspaceStore()
	if err != nil {
		return err
	}
	store.Notify = func(line string) { result.Notes = append(result.Notes, line) }
	if limit := time.Duration(s.Workspace.Timeout); limit > 0 && (options.Timeout == 0 || limit < options.Timeout) {
		options.Timeout = limit
	}
	options.StopLeftovers = true
	run, err := Guard(s, store, s.Workspace.Report.Name, workspace.Job{
		Root: s.WorkspaceRoot(), Rules: s.Workspace.Rules(), Via: c.Via, Program: []string{process.Args[0], "-c", c.Request.Command},
		Start: func(around workspace.Surroundings) (workspace.Outcome, error) {
			process.Env = Beneath(around, process.Env)
			err := c.confine(process, options, result)
			return workspace.Outcome{Status: result.ExitCode, TimedOut: result.TimedOut, Confined: result.Confined}, err
		},
	})
	if run != nil {
		result.ExitCode, result.Notes = run.ExitCode(), append(result.Notes, run.Summary()...)
	}
	return err
}

// Guard is [workspace.Store.Guard] with secrets kept off the record, the audit
// log left out of the comparison, and a report written unless its path is "".
func Guard(s *settings.Settings, store *workspace.Store, reportPath string, job workspace.Job) (*workspace.Run, error) {
	job.Program = redactArguments(job.Program)
	if log, err := audit.Path(s); err == nil {
		job.Own = []string{log, log + settings.RotatedSuffix}
	}
	if reportPath == "" {
		return store.Guard(job)
	}
	report, err := workspace.OpenReport(reportPath)
	if err != nil {
		return nil, err
	}
	run, err := store.Guard(job)
	return run, errors.Join(err, report.Finish(run))
}

// Beneath returns env with what a guard tells the hooks and runs beneath it.
func Beneath(around workspace.Surroundings, env []string) []string {
	noExec := strings.Join(around.NoExec, "\n") + "\n" + settings.Place{Env: env}.Getenv(settings.NoExecVariable)
	env = runner.WithVariable(env, workspace.Variable, around.Marks)
	return runner.WithVariable(env, settings.NoExecVariable, strings.Trim(noExec, "\n"))
}
