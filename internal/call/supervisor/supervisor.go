// Package supervisor runs a command that has been allowed, and stands outside
// its sandbox for as long as anything that the command started lives.
//
// It does what the command may not do itself. It makes its connections, sends
// its signals to earlier calls, and starts the programs that have credentials.
// It asks package policy about each. It also masks the output.
package supervisor

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/mask"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// ProcessName is the first argument of a process that supervises a call. The second is its [Label].
const ProcessName = "shellguard: supervisor"

// Label returns what the supervisors of one project know each other by.
func Label(project string) string { return files.Digest([]byte(project))[:16] }

// The statuses that are shellguard's own and not the command's.
const (
	StatusFailed  = 125
	StatusRefused = 126
)

// A Supervisor runs one command. A process can have only one.
type Supervisor struct {
	// Config, Policy and Sandbox include what the person has approved for this call.
	Config  *config.Config
	Policy  *policy.Engine
	Sandbox *confine.Sandbox
	Secrets *mask.Source

	Command, CallID string // for the log
	Caller          audit.Caller
	// IsUnlogged says that the log is out of reach, and that a hook keeps it.
	IsUnlogged bool
	Reach      policy.Reach
	// OnlyReads says that the command is known to change no file.
	OnlyReads bool
	// Approved are the findings that the person has said yes to.
	Approved []policy.Finding
	// FirstTime reports whether some words have not come up in an earlier call.
	FirstTime func(words string) bool

	process runner.Process
	options runner.Options
	ended   confine.Outcome
	standIns
	network

	// listeners counts the sandboxes that still have a process.
	listeners sync.WaitGroup

	lock     sync.Mutex
	said     []string
	notes    []string // held back for the result
	refusals []Refusal
}

// Run returns when the process has ended. What it leaves running is still served.
func (s *Supervisor) Run(process runner.Process, o runner.Options) (confine.Outcome, error) {
	s.process, s.options = process, o
	s.prepareStandIns()
	const mostLogs = 8
	job := confine.Job{
		Process: process, UpdatesCheckout: s.Reach.UpdatesCheckout, StartupFiles: s.Reach.StartupFiles,
		Logs: s.Reach.Writes[:min(len(s.Reach.Writes), mostLogs)],
		// Bash keeps a long heredoc in a file.
		NeedsTemp: strings.Contains(s.Command, "<<"),
		Supervise: s.supervise(requester{}), Alone: s.joinCalls(), Refused: s.logRefused,
	}
	job.Env = s.commandEnvironment(job.Env)
	o.KeepTails = len(s.Policy.HiddenVariables()) > 0 // a failure may name one
	if s.Policy.Masks() {
		o.Filter = func(to io.Writer) io.WriteCloser { return s.Secrets.Writer(to) }
	}
	if s.Policy.Masks() && !s.OnlyReads { // it may delete a private file before its first output starts a search
		go s.Secrets.Masker()
	}
	job.OnlyReads = s.OnlyReads
	inherited := runner.Inherited()
	o.Started = func(int) {
		runner.CatchSignals() // for good: what the command leaves running needs this process
		// The command has its own now, and a reader waits until all are closed.
		for _, fd := range inherited {
			_ = unix.Close(fd)
		}
		closeAll(process.Inherit)
	}
	ended, err := s.Sandbox.Run(job, o)
	s.ended = ended
	s.explainNetwork(ended.Result)

	if ended.Status != 0 {
		ended.Notes = append(ended.Notes, s.variableAdvice(ended.Result)...)
	}
	ended.Notes = append(s.heldNotes(), ended.Notes...)
	return ended, err
}

// variableAdvice explains the hidden variables that a failed command's output names, and logs them for review.
func (s *Supervisor) variableAdvice(ended runner.Result) (notes []string) {
	verdict := s.Policy.CheckFailure(policy.Failure{
		Command: s.Command, Programs: s.Reach.Programs, Env: s.process.Env, Output: ended.Stdout.Text + "\n" + ended.Stderr.Text,
	})
	for _, f := range verdict.Findings {
		notes = append(notes, f.Message+"; "+f.Hint)
	}
	if notes != nil {
		_ = s.log(audit.ViaEnvironment, s.Command, verdict) // the call's own line tells of a log that fails
	}
	return notes
}

// Linger returns when all that the command has left running has ended.
func (s *Supervisor) Linger() {
	s.ended.Guard(func() {
		s.ended.Linger()
		s.listeners.Wait()
		runner.AwaitOrphans()
	})
	s.explainNetwork(runner.Result{})
}

// LeftJobs reports whether the command has left anything running, even if that has ended since.
func (s *Supervisor) LeftJobs() bool { return runner.KeepReaping() || s.ended.LeftJobs }

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // nothing was written through it here
	}
}

// say tells the agent something, once. A captured call gets it with its result.
func (s *Supervisor) say(note string) (isNew bool) {
	const mostNotes = 20
	s.lock.Lock()
	defer s.lock.Unlock()
	if slices.Contains(s.said, note) {
		return false
	}
	s.said = append(s.said, note)
	switch {
	case len(s.said) > mostNotes:
	case s.options.Capture:
		s.notes = append(s.notes, note)
	default:
		report.Warn(note)
	}
	return len(s.said) <= 10*mostNotes
}

func (s *Supervisor) heldNotes() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.notes)
}
