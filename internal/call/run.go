package call

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/call/startup"
	"github.com/shellguard/shellguard/internal/call/supervisor"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/putback"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// A run is an order while its owner carries it out.
type run struct {
	Call
	order Order
	// abort is closed when the caller has gone, or has cancelled the call.
	abort <-chan struct{}
	// dirTo, if set, gets the directory in which the shell ends.
	dirTo *os.File
	// startup is how the harness's own shell is set up, if that runs the command.
	startup startup.Startup

	result Result
	// If the command was allowed, one of these is set.
	supervisor   *supervisor.Supervisor
	unsupervised *kernel.Program
	// lingers says that the command has left something running.
	lingers bool
}

// carryOut takes a call through each of its steps: load, decide, save, run, record and log.
func (r *run) carryOut() error {
	r.result.Refusals = []supervisor.Refusal{}
	if err := r.load(); err != nil {
		return err
	}
	admission, err := r.Admit()
	r.result.Verdict = admission.Verdict
	r.result.Notices = nil
	r.warn(slices.Concat(admission.Notes, admission.Notices)...)
	if err != nil {
		return err
	}
	if !admission.MayRun() {
		r.result.ExitCode, r.result.Refused = StatusRefused, true
		return nil
	}
	if admission.Approved && (!r.isAnsweredLater || r.isAllowedOnce) {
		r.checkpoint.accept(admission.Findings)
	}
	r.warn(r.separateFromCaches())
	r.warn(r.checkpoint.take(admission.Verdict))
	r.checkpoint.watch()
	err = r.execute()
	r.lingers = r.supervisor != nil && r.supervisor.LeftJobs()
	if failure := r.checkpoint.record(r.lingers); failure != nil {
		r.warn(failure.Error())
	}
	r.result.Checkpoint = recordedOf(r.checkpoint.recorded)
	if err == nil && r.unsupervised == nil {
		if _, failure := r.log(admission, &r.result.ExitCode); failure != nil { // a mere warning came with the decision
			r.warn(failure.Error())
		}
	}
	r.result.OK = err == nil && r.result.ExitCode == 0
	if r.order.Capture {
		r.result.moveNotesToStderr()
	}
	return err
}

// linger stays with what the command has left running, and then records what that has changed.
// There is no one left to tell of a failure, and the next call settles the checkpoint.
func (r *run) linger() {
	r.supervisor.Linger()
	before := r.checkpoint.number()
	_ = r.checkpoint.finish()
	if r.checkpoint.number() != before {
		_, _ = r.log(Admission{Verdict: policy.Verdict{Decision: policy.Allow}}, nil)
	}
}

// warn tells the user something: in the result of a captured run, and otherwise on stderr.
func (r *run) warn(warnings ...string) {
	for _, warning := range warnings {
		switch {
		case warning == "":
		case r.order.Capture:
			r.result.Notices = append(r.result.Notices, warning)
		default:
			report.Warn(warning)
		}
	}
}

// load makes the call that the order states.
func (r *run) load() (err error) {
	if r.order.UserShell != "" {
		if err := r.readStartup(); err != nil {
			return err
		}
	}
	o := r.order
	if r.Setup, err = Load(o.Policy, o.Flags...); err != nil {
		return err
	}
	if o.Sources != "" && o.Sources != r.Config.Fingerprint() {
		return errors.New("this shell finds another policy than the hook did; " +
			"the user must give it the same HOME, XDG_CONFIG_HOME and SHELLGUARD_POLICY as the harness")
	}
	if err := r.enterOuter(); err != nil {
		return err
	}
	r.Request = policy.Request{Command: o.Command, Dir: o.Dir, Env: o.Env, HiddenEnv: r.startup.RunsCode}
	r.checkpoint.followsCode = r.startup.RunsCode
	r.Caller, r.ID, r.checkpoint.isAttended = o.Caller, o.ID, true
	r.checkpoint.wasJudgedByHook, r.checkpoint.replaces = o.Sources != "", o.Replaces
	r.Request.MayBeZsh, r.isAnsweredLater = runner.Shell{Path: o.UserShell}.IsZsh(), o.UserShell != ""
	switch {
	case o.Approval != "" && o.IsRewritten:
		r.carryOver(o.Approval)
	case o.Approval != "":
		r.approve = r.approveBy(o.Approval)
	case o.AsksAtTerminal:
		r.approve = r.askAtTerminal
	}
	if o.DirFD != 0 {
		r.dirTo, err = moveOutOfTheWay(o.DirFD)
	}
	return err
}

// moveOutOfTheWay gives a descriptor a number that no ordinary redirection uses.
func moveOutOfTheWay(fd int) (*os.File, error) {
	moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 120)
	if err == nil && fd > 2 {
		err = unix.Close(fd)
	}
	if err != nil {
		return nil, fmt.Errorf("--pwd-fd %d: %w", fd, err)
	}
	return os.NewFile(uintptr(moved), "pwd-fd"), nil
}

func (r *run) execute() (err error) {
	made := r.makeNewFolders(r.result.Verdict)
	defer func() {
		if err != nil || r.result.ExitCode != 0 {
			made.removeUnused()
		}
	}()
	process, err := r.process(made.prelude())
	if err != nil {
		return err
	}
	options := runner.Options{
		Timeout: r.order.Timeout, Capture: r.order.Capture, MaxOutput: r.order.MaxOutput,
		StopLeftovers: r.Config.GuardsWorkspace(), Abort: r.abort,
	}
	switch {
	case r.Config.GuardsWorkspace():
		return r.runGuarded(process, options)
	case r.needsSupervisor(process, options):
		return r.supervise(process, options)
	}
	r.unsupervised = &kernel.Program{Path: process.Path, Dir: process.Dir, Args: process.Args, Env: process.Env}
	return nil
}

// needsSupervisor is false where the command can simply take the caller's place.
func (r *run) needsSupervisor(process runner.Process, o runner.Options) bool {
	isSaved := r.checkpoint.project != nil
	return r.Policy.Masks() || isSaved || r.sandbox.Active() || !o.IsPlain() || process.Inherit != nil
}

func (r *run) supervise(process runner.Process, o runner.Options) error {
	select {
	case <-r.abort:
		return errors.New("the call was cancelled before the command started")
	default:
	}
	approved, sandbox := r.Setup, r.sandbox
	// The person's answer changes what is granted. It may also have taken long, as may a guard's lock.
	if len(r.result.Findings) > 0 || r.Config.GuardsWorkspace() {
		var err error
		approved = NewSetup(r.Config.WithGrants(r.Policy.GrantsFor(r.result.Findings)))
		if sandbox, err = r.sandboxFor(approved); err != nil {
			return err
		}
		sandbox.PromisedMounts = r.sandbox.PromisedMounts
	}
	if r.hasFunctions() {
		sandbox.HarnessProgram = r.Config.Getenv(harnessfiles.Named(r.Caller.Harness).ProgramVariable)
	}
	r.supervisor = &supervisor.Supervisor{
		Config: approved.Config, Policy: approved.Policy, Sandbox: sandbox, Secrets: r.Secrets(),
		Command: r.Request.Command, CallID: r.ID, Caller: r.Caller, Reach: r.result.Reach, Approved: slices.Concat(r.result.Findings, r.carried),
		FirstTime:  func(words string) bool { return FirstTime(r.Config.Place, words) },
		IsUnlogged: r.isUnrecorded, OnlyReads: r.onlyReads(),
	}
	ended, err := r.supervisor.Run(process, o)
	if r.Caller.Harness == "" { // so no hook will tell of what an earlier call's job has had put back
		isTold := func(note string) bool { return slices.Contains(ended.Notes, note) }
		ended.Notes = append(ended.Notes, slices.DeleteFunc(putback.Untold(r.Config.StateDir()), isTold)...)
	}
	r.result.record(ended, o)
	r.result.Refusals = append(r.result.Refusals, r.supervisor.Refusals()...)
	return err
}

// process returns the shell running the command, after a prelude on the same line.
func (r *run) process(prelude string) (runner.Process, error) {
	if r.order.UserShell != "" {
		return r.inUserShell(prelude)
	}
	shell, err := r.shell()
	if err != nil {
		return runner.Process{}, err
	}
	tellsDir := r.dirTo != nil && shell.Dialect == parser.Bash // only bash can name a descriptor above 9
	if tellsDir {
		// Unlike eval or a suffix, a trap on the same line changes neither the
		// command's status, its line numbers nor what set -e does.
		prelude = fmt.Sprintf("trap '{ builtin pwd -P >&%d || builtin :; } 2>/dev/null' EXIT; ", r.dirTo.Fd()) + prelude
	}
	process, err := shell.Process(prelude+r.Request.Command, r.Config.Abs(r.Request.Dir), r.environment())
	if r.dirTo != nil {
		process.Inherit = append(process.Inherit, r.dirTo)
	}
	return process, err
}

// environment is the policy's. No one can answer a pager when the output is captured.
// With no sandbox there are no stand-ins, so a program's own variables go to any call that runs it.
func (r *run) environment() []string {
	request := r.Request
	if r.order.Capture {
		request.Env = map[string]string{"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat"}
		maps.Copy(request.Env, r.Request.Env)
	}
	env := r.Policy.Environment(request)
	for _, credential := range r.sandbox.Permissions().Credentials {
		if !r.sandbox.Active() && slices.Contains(r.result.Reach.Programs, credential.Program) {
			env = slices.Concat(credential.Env, env)
		}
	}
	if r.Outer != "" {
		return r.sandbox.WithTools(env)
	}
	return env
}
