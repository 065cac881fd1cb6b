package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// A Job is a process to be run in a sandbox.
type Job struct {
	runner.Process
	// UpdatesCheckout says that it may have git replace the guard's own files.
	UpdatesCheckout bool
	// StartupFiles are put back if it changes them.
	StartupFiles []string
	// Logs are files that it is known to write, and may only be adding to.
	Logs []string
	// NeedsTemp says that it must have a temporary directory, even if the policy grants none.
	NeedsTemp bool
	// Supervise, if set, is given the system calls that the process leaves to its supervisor.
	Supervise func(*kernel.Listener)
	// OnlyReads says that it changes no file, so if it succeeds, an error in its output is only some file's text.
	OnlyReads bool
	// Alone says that the project's other calls have left nothing running, which it might want to signal.
	Alone bool
	// Refused, if set, is told of each path that is refused or put back, for as long as the job has a process.
	Refused func(policy.Finding)
}

// An Outcome is how a job ended.
type Outcome struct {
	runner.Result
	// Confined says that the kernel held it to the roots, and kept every denied path from it.
	Confined bool
	// Notes are for the agent: what the sandbox refused, and what was put back.
	Notes []string
	// LeftJobs says that a process outlived the last look at the guard's own files.
	LeftJobs bool

	watch *watch
}

// Guard goes on putting back the guard's own files until wait returns.
func (o Outcome) Guard(wait func()) {
	if o.watch == nil {
		wait()
		return
	}
	o.watch.during(wait, o.LateOutput)
}

// Run is [runner.Run] inside the sandbox. It puts back any of the guard's own files that the job changes.
func (s *Sandbox) Run(job Job, o runner.Options) (ended Outcome, err error) {
	if !s.Active() {
		ended.Result, err = runner.Run(job.Process, o)
		return ended, err
	}
	v := variant{updatesCheckout: job.UpdatesCheckout}
	// Beneath the workspace guard, the system's own temporary directory may hold the root's siblings.
	if s.root != "" || job.NeedsTemp && !s.grantsTemp() {
		v.scratch, err = os.MkdirTemp("", "shellguard-")
		if err != nil {
			return ended, fmt.Errorf("cannot make a temporary directory for the program: %w", err)
		}
		defer os.RemoveAll(v.scratch)
		job.Env = runner.WithVariable(job.Env, "TMPDIR", v.scratch)
	}
	job.Env = s.withInstallDir(job.Env)
	var w *watch
	stopLooking := func() []string { return nil }
	l := s.launch(job, func() *planner {
		w = s.startWatch(s.plan(job.Process, v), job)
		return w.planner
	})
	l.entered = func(e kernel.Entered) {
		w.mounted = e.Mounted
		job.handOver(e.Listener)
		stopLooking = w.keepLooking(func() {})
	}
	o.KeepTails = o.KeepTails || s.Confined() // for the advice
	err = l.through(func(helper runner.Process, order func()) (err error) {
		announce, options := o.Started, o
		options.Started = func(pid int) {
			if announce != nil {
				announce(pid)
			}
			order()
		}
		ended.Result, err = runner.Run(helper, options)
		return err
	})
	putBack := stopLooking()
	if err != nil {
		return ended, err
	}
	ended.watch, ended.LeftJobs = w, len(runner.ChildrenOf("self")) > 0
	own := ended.Result
	if job.OnlyReads && ended.Status == 0 {
		own.Stdout.Text, own.Stderr.Text = "", ""
	}
	if ended.Status != 0 { // make install >log 2>&1
		own.Stdout.Text += w.newInLogs()
	}
	refused, notes := w.advice(own, job.Dir)
	w.reportPaths(refused)
	ended.Notes = slices.Concat(notes, putBack, w.lookLast(), w.fallenCovers())
	ended.Confined = s.Confined() && w.keptDenials() && !s.grants.ReportOnly
	return ended, nil
}

func (s *Sandbox) grantsTemp() bool {
	return !s.IsTrusted(cmp.Or(s.terms.Place.Getenv("TMPDIR"), "/tmp"))
}

func (job Job) handOver(listener *kernel.Listener) {
	if listener != nil {
		job.Supervise(listener)
	}
}

// A Start is a further process of a call, which its supervisor starts.
type Start struct {
	Job
	Streams []uintptr
	Started func(pid int)
	// Credential is granted to it alone.
	Credential policy.Credential
	// Trusted says that the process is one of git's own helpers, with arguments
	// that have been vetted. It gets no namespace, in which ssh would take the
	// system's configuration for another user's.
	Trusted bool
	// OpenNetwork is for one whose host has been judged already.
	OpenNetwork bool
}

// Await runs a further process beside the one that Run is running.
func (s *Sandbox) Await(start Start) (ended runner.Result, err error) {
	v := variant{updatesCheckout: start.UpdatesCheckout, credential: start.Credential}
	l := s.launch(start.Job, func() *planner {
		p := s.plan(start.Process, v)
		if start.Trusted {
			p.Namespaces, p.NeedNamespaces, p.Executable = false, false, nil
			p.Landlock, _ = s.system.landlock() // any will do, as it moves no file to another directory
		}
		return p
	})
	if start.Trusted {
		l.userNamespace, l.needNamespaces = false, false
	}
	l.openNetwork = start.OpenNetwork
	l.entered = func(e kernel.Entered) { start.handOver(e.Listener) }
	err = l.through(func(helper runner.Process, order func()) (err error) {
		ended, err = runner.Await(helper, start.Streams, func(pid int) {
			if start.Started != nil {
				start.Started(pid)
			}
			order()
		})
		return err
	})
	return ended, err
}

// outputOf runs a further process with no input, and returns what it printed.
func (s *Sandbox) outputOf(job Job) (string, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer null.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	defer writer.Close()
	output := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(reader) // the status tells of a failure
		output <- text
	}()
	ended, err := s.Await(Start{Job: job, Streams: []uintptr{null.Fd(), writer.Fd(), null.Fd()}})
	if err = errors.Join(err, writer.Close()); err != nil || ended.Status != 0 {
		return "", cmp.Or(err, fmt.Errorf("%s ended with status %d", job.Args[0], ended.Status))
	}
	return string(<-output), nil
}

// A launch is a process to be started under a plan.
type launch struct {
	process runner.Process
	// plan is made while the helper starts, which takes about as long.
	plan    func() kernel.Plan
	entered func(kernel.Entered)

	userNamespace, needNamespaces, openNetwork bool
}

func (s *Sandbox) launch(job Job, plan func() *planner) *launch {
	l := &launch{process: job.Process, needNamespaces: s.restsOnNamespaces()}
	l.userNamespace = s.terms.Namespaces && s.system.needsUserNamespace() && !s.system.withholdsNamespaces()
	l.plan = func() kernel.Plan {
		p := plan()
		p.Supervised = job.Supervise != nil && s.system.supervision() == nil
		p.Alone = job.Alone
		p.Inspected = p.Supervised && s.system.inspection() == nil
		if s.Proxied() && !l.openNetwork {
			// With no one to make its connections, a process gets none.
			p.SupervisedNetwork, p.Offline = p.Supervised, !p.Supervised
			p.Datagrams = s.grants.OpensNetwork
		}
		return p.Plan
	}
	return l
}

// through has run start a helper, call order, and wait for the program that the
// helper becomes. An error from run must mean that nothing was started.
func (l *launch) through(run func(helper runner.Process, order func()) error) error {
	helper, err := child.New(kernel.Helper)
	if err != nil {
		return err
	}
	defer helper.Close()
	process := helper.Process
	process.Inherit = append(process.Inherit, l.process.Inherit...)
	if l.userNamespace {
		process.Attr = kernel.UserNamespace()
	}
	var refused error
	order := func() {
		helper.Started()
		p := l.process
		var entered kernel.Entered
		entered, refused = kernel.Order(helper.Conn, l.plan(), kernel.Program{Path: p.Path, Dir: p.Dir, Args: p.Args, Env: p.Env})
		l.entered(entered)
	}
	err = run(process, order)
	if err != nil && process.Attr != nil && !l.needNamespaces {
		process.Attr = nil // the helper then finds that it cannot mount, and does without
		err = run(process, order)
	}
	isTrial := l.process.Path == ""
	switch {
	case err != nil, isTrial:
		return cmp.Or(err, refused)
	case errors.Is(refused, kernel.ErrKilled): // as the status says
		return nil
	case refused != nil:
		return fmt.Errorf("cannot confine the command: %w", refused)
	}
	return kernel.WhyNotStarted(helper.Conn)
}
