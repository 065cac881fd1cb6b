package call

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/snapshot"
)

// Store returns the store of snapshots and runs.
func Store(place dirs.Place) *snapshot.Store {
	return &snapshot.Store{StateDir: place.StateDir(), Enclosing: place.Getenv(snapshot.Variable)}
}

// WorkspaceRules returns what [workspace] permits.
func (s Setup) WorkspaceRules() snapshot.Rules {
	c := s.Config
	rules := snapshot.Rules{
		Mode:          c.EffectiveWorkspaceMode(),
		Deny:          c.Texts(config.WorkspaceDeny),
		AllowNewFiles: c.Bool(config.WorkspaceAllowNewFiles),
		Ignore:        c.Texts(config.WorkspaceIgnore),
		NoExec:        c.Texts(config.WorkspaceNoExec),
		LockParent:    c.Bool(config.WorkspaceLockParent),
	}
	if rules.Mode == snapshot.Restricted {
		rules.Allow = c.Texts(config.WorkspaceAllow)
	}
	if !c.Bool(config.WorkspaceNoDefaultIgnore) {
		rules.Ignore = slices.Concat(snapshot.DefaultIgnore, rules.Ignore)
	}
	return rules
}

// runGuarded runs a command under the policy's [workspace].
func (r *run) runGuarded(process runner.Process, options runner.Options) error {
	store := Store(r.Config.Place)
	store.Notify = func(line string) { r.result.Notes = append(r.result.Notes, line) }
	job := snapshot.GuardedProgram{Via: r.Caller.Via, Program: []string{process.Args[0], "-c", r.Request.Command}}
	job.Call = snapshot.PlannedCall{ID: r.pairing(), Session: r.Caller.Session, Command: r.summary()}
	return r.guard(store, job, options, &r.result, func(around snapshot.Surroundings, o runner.Options) error {
		process.Env = withSurroundings(process.Env, around)
		return r.supervise(process, o)
	})
}

// finishRollback reverts what a call's owner had yet to when it died, and says so in the result.
func finishRollback(owner int, result *Result) {
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return
	}
	store := Store(place)
	store.Notify = func(line string) { result.Notes = append(result.Notes, line) }
	runs, err := store.RecoverAfter(owner)
	if err != nil {
		store.Notify(err.Error())
	}
	if slices.ContainsFunc(runs, func(run *snapshot.Run) bool { return run.Reverted > 0 }) {
		result.ExitCode, result.Signal = snapshot.StatusReverted, 0
	}
}

// Guard runs a program, which is not checked, under the policy's [workspace].
func (s Setup) Guard(store *snapshot.Store, program []string) (result Result, err error) {
	job := snapshot.GuardedProgram{Via: "guard", Program: program, WarnUnmatched: true}
	err = s.guard(store, job, runner.Options{StopLeftovers: true}, &result, func(around snapshot.Surroundings, o runner.Options) error {
		sandbox, process, err := s.prepareProgram(program, around.Root)
		if err != nil {
			return err
		}
		if sandbox.Active() && s.grantsLog() {
			release, err := audit.Pin(s.Config)
			if err != nil {
				result.Notes = append(result.Notes, "calls beneath this guard may be missing from the audit log: "+err.Error())
			} else {
				defer release()
			}
		}
		process.Env = withSurroundings(process.Env, around)
		ended, err := sandbox.Run(confine.Job{Process: process}, o)
		result.record(ended, o)
		return err
	})
	return result, err
}

func (s Setup) prepareProgram(program []string, root string) (*confine.Sandbox, runner.Process, error) {
	terms := s.SandboxTerms()
	terms.PolicyFiles = s.policyFiles(root)
	sandbox, err := confine.ForProgram(terms, root)
	if err != nil {
		return nil, runner.Process{}, err
	}
	name := program[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = root + "/" + name
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, runner.Process{}, fmt.Errorf("cannot run %s: %w", program[0], errors.Unwrap(err))
	}
	return sandbox, runner.Process{Path: path, Args: program, Dir: root, Env: runner.WithVariable(s.Config.Env, "PWD", root)}, nil
}

// grantsLog reports whether [confine] writable names the audit log, so that hooks beneath the guard may add to it.
func (s Setup) grantsLog() bool {
	var resolver config.Resolver
	log := resolver.Resolve(s.Config.AuditFile())
	return slices.ContainsFunc(s.Config.List(config.Writable), func(e *config.Entry) bool { return resolver.Resolve(e.Path) == log })
}

// policyFiles returns those that a hook in root may load.
func (s Setup) policyFiles(root string) []string {
	inRoot := s.Config.Place
	inRoot.Dir = root
	project, _ := config.FindProject(inRoot) // if that fails here, it fails for the hook too
	files := append(config.UserFiles(inRoot), project)
	for _, source := range s.Config.Sources {
		files = append(files, source.File)
	}
	return files
}

// guard is [snapshot.Store.Guard] with secrets kept off the record, the audit
// log left out of the comparison, and the report that the policy asks for.
func (s Setup) guard(store *snapshot.Store, job snapshot.GuardedProgram, options runner.Options, result *Result,
	start func(snapshot.Surroundings, runner.Options) error,
) error {
	c := s.Config
	if limit := c.Value(config.WorkspaceTimeout).Duration(); limit > 0 && (options.Timeout == 0 || limit < options.Timeout) {
		options.Timeout = limit
	}
	job.Root, job.Rules, job.Program = c.WorkspaceDir(), s.WorkspaceRules(), audit.RedactArguments(job.Program)
	job.Own, job.MaxSize = s.logFiles(), c.Value(config.CheckpointsMaxSize).Bytes()
	job.Start = func(around snapshot.Surroundings) (snapshot.Outcome, error) {
		err := start(around, options)
		return snapshot.Outcome{Status: result.ExitCode, TimedOut: result.TimedOut, Confined: result.Confined}, err
	}
	run, err := guardAndReport(store, job, c.Value(config.WorkspaceReport).Path)
	if run != nil {
		result.ExitCode, result.Notes = run.ExitCode(), append(result.Notes, run.Summary()...)
	}
	return err
}

// logFiles are what shellguard itself writes while a call runs.
func (s Setup) logFiles() []string {
	log := s.Config.AuditFile()
	if log == "" {
		return nil
	}
	return []string{log, log + config.RotatedSuffix}
}

func guardAndReport(store *snapshot.Store, job snapshot.GuardedProgram, reportPath string) (*snapshot.Run, error) {
	if reportPath == "" {
		return store.Guard(job)
	}
	report, err := snapshot.OpenReport(reportPath)
	if err != nil {
		return nil, err
	}
	run, err := store.Guard(job)
	return run, errors.Join(err, report.Finish(run))
}

// withSurroundings returns env with what a guard tells the hooks and runs beneath it.
func withSurroundings(env []string, around snapshot.Surroundings) []string {
	noExec := strings.Join(around.NoExec, "\n") + "\n" + dirs.Place{Env: env}.Getenv(config.NoExecVariable)
	env = runner.WithVariable(env, snapshot.Variable, around.Marks)
	return runner.WithVariable(env, config.NoExecVariable, strings.Trim(noExec, "\n"))
}
