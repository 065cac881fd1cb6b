// Package supervisor runs a call in a process of its own, which stays for as
// long as anything that the call started does.
//
// It stands outside the sandbox, and does what the command may not do itself. It
// makes its connections, sends its signals to earlier calls, and starts the
// programs that have credentials. It asks package policy about each. It also
// masks the output, and ends the call's processes if its caller is killed.
package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/wire"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// processName is a supervisor's first argument. The second is its project's digest, and the third its socket.
const processName = "shellguard: supervisor"

// TakeOver never returns if this process was started as a supervisor or as a
// stand-in. Any binary that starts one must call it first.
func TakeOver() {
	switch {
	case len(os.Args) == 3 && os.Args[0] == processName:
		fd, err := strconv.Atoi(os.Args[2])
		if err != nil {
			os.Exit(statusFailed)
		}
		syscall.CloseOnExec(fd)
		os.Exit(serve(os.NewFile(uintptr(fd), "caller")))
	case len(os.Args) >= 4 && os.Args[1] == standInFlag:
		os.Exit(standIn(os.Args[2], os.Args[3], os.Args[4:]))
	}
}

const (
	statusFailed  = 125
	statusRefused = 126
)

// A recipe is the first message to a supervisor: how to load the policy.
type recipe struct {
	file, preset, flow, content, dir, mode string
	hasContent                             bool
}

func (r *recipe) fields() []any {
	return []any{&r.file, &r.preset, &r.flow, &r.content, &r.hasContent, &r.dir, &r.mode}
}

// A Job is a command that has been allowed, and how to run it.
type Job struct {
	runner.Process
	Command string // for the log
	Caller  audit.Caller
	Reach   policy.Reach
	// Approved are the findings that the person has said yes to.
	Approved []policy.Finding
	// Granted is what approvals add to the policy's files.
	Granted []config.Grant
	// PromisedMounts says that the verdict relied on a mount namespace.
	PromisedMounts bool

	Timeout                           time.Duration
	MaxOutput                         int
	Capture, StopLeftovers, MaskFiles bool
}

// An order is a job on the wire.
type order struct {
	Job
	timeout  int
	approved []string // each finding's code and message
	granted  []string // each grant's key and text
}

func (o *order) fields() []any {
	return []any{
		&o.Path, &o.Dir, &o.Args, &o.Env, &o.Command, &o.Caller.Via, &o.Caller.Session,
		&o.Reach.Programs, &o.Reach.UpdatesCheckout, &o.approved, &o.granted, &o.PromisedMounts,
		&o.timeout, &o.MaxOutput, &o.Capture, &o.StopLeftovers, &o.MaskFiles,
	}
}

func orderOf(job Job) *order {
	o := &order{Job: job, timeout: int(job.Timeout)}
	for _, f := range job.Approved {
		o.approved = append(o.approved, string(f.Code), f.Message)
	}
	for _, g := range job.Granted {
		o.granted = append(o.granted, g.Key.String(), g.Text)
	}
	return o
}

func (o *order) job() Job {
	o.Timeout = time.Duration(o.timeout)
	for f := range slices.Chunk(o.approved, 2) {
		o.Approved = append(o.Approved, policy.Finding{Decision: policy.Ask, Code: policy.Code(f[0]), Message: f[1]})
	}
	for pair := range slices.Chunk(o.granted, 2) {
		if g := (config.Grant{Text: pair[1]}); g.Key.UnmarshalText([]byte(pair[0])) == nil {
			o.Granted = append(o.Granted, g)
		}
	}
	return o.Job
}

// An answer is the supervisor's message, once the command has ended.
type answer struct {
	confine.Outcome
	duration int
	failure  string
	// lingers says that the supervisor stays on, and cannot be waited for.
	lingers bool
}

func (r *answer) fields() []any {
	return []any{
		&r.Status, &r.Signal, &r.TimedOut, &r.duration, &r.Confined, &r.Notes, &r.failure, &r.lingers,
		&r.Stdout.Text, &r.Stdout.Truncated, &r.Stdout.InvalidUTF8, &r.Stderr.Text, &r.Stderr.Truncated, &r.Stderr.InvalidUTF8,
	}
}

// A Handle is the caller's end of a supervisor.
type Handle struct {
	pid    int
	socket *os.File
}

// Start starts a supervisor, which loads the policy while the caller decides.
// The command will inherit the files.
func Start(c *config.Config, inherit []*os.File) (*Handle, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	pid, err := runner.Spawn(runner.Process{
		Path: self, Args: []string{processName, projectDigest(c), strconv.Itoa(int(theirs.Fd()))},
		Env: c.Env, Inherit: append(slices.Clip(inherit), theirs), Outlives: true,
	})
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	o := c.Recipe
	r := recipe{o.File, o.Preset, o.Flow, string(o.Content), o.Dir, c.Text(config.ConfineMode), o.Content != nil}
	return &Handle{pid, ours}, wire.Send(ours, r.fields()...)
}

func projectDigest(c *config.Config) string { return files.Digest([]byte(c.Project()))[:16] }

// Cancel ends a supervisor that has not been given a job. It may follow Run.
func (h *Handle) Cancel() {
	if h != nil && h.socket.Close() == nil {
		h.wait()
	}
}

func (h *Handle) wait() (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(h.pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

// Run has the supervisor run the job, passes signals on to it, and returns when the command has ended.
func (h *Handle) Run(job Job) (confine.Outcome, error) {
	defer h.socket.Close()
	// Before the command can start, or an early signal would be lost.
	signals := runner.CatchSignals()
	go runner.PassSignals(signals, h.pid)
	defer signal.Stop(signals)
	var r answer
	if wire.Send(h.socket, orderOf(job).fields()...) != nil || wire.Receive(h.socket, r.fields()...) != nil {
		if status := h.wait(); status.Signaled() {
			return confine.Outcome{Result: runner.Result{Status: 128 + int(status.Signal()), Signal: int(status.Signal())}}, nil
		}
		return confine.Outcome{}, errors.New("the call's supervisor ended early")
	}
	if !r.lingers {
		h.wait()
	}
	r.Duration = time.Duration(r.duration)
	if r.failure != "" {
		return r.Outcome, errors.New(r.failure)
	}
	return r.Outcome, nil
}
