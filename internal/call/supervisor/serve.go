package supervisor

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/wire"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// A server is the supervisor's own side.
type server struct {
	config  *config.Config
	policy  *policy.Policy
	sandbox *confine.Sandbox
	job     Job
	standIns
	network

	// listeners counts the sandboxes that still have a process.
	listeners sync.WaitGroup

	lock  sync.Mutex
	said  []string
	notes []string // held back for the report
}

func serve(caller *os.File) int {
	inherited := inheritedDescriptors()
	var s server
	var r recipe
	var o order
	if wire.Receive(caller, r.fields()...) != nil {
		return statusFailed
	}
	err := s.load(r)
	if wire.Receive(caller, o.fields()...) != nil { // the call was refused
		return 0
	}
	s.job = o.job()
	var result answer
	if err == nil {
		result.Outcome, err = s.run(endOf(caller), inherited)
	}
	if err != nil {
		result.failure = err.Error()
	}
	if s.hasSaidAnything() { // a guess would only mislead
		result.Notes = slices.DeleteFunc(result.Notes, func(note string) bool { return strings.HasPrefix(note, confine.GeneralAdvice) })
	}
	if result.Status != 0 {
		result.Notes = append(result.Notes, s.networkAdvice()...)
	}
	result.Notes, result.duration = append(s.heldNotes(), result.Notes...), int(result.Duration)
	if !s.job.Capture {
		result.Stdout, result.Stderr = runner.Output{}, runner.Output{}
	}
	result.lingers = runner.KeepReaping()
	_ = wire.Send(caller, result.fields()...) // the caller may have been killed
	if result.lingers {
		result.Linger()
		s.listeners.Wait()
	}
	return 0
}

func (s *server) load(r recipe) error {
	place, err := dirs.NewPlace(r.dir, nil)
	if err != nil {
		return err
	}
	o := config.Options{File: r.file, Preset: r.preset, Flow: r.flow, Place: place}
	if r.hasContent {
		o.Content = []byte(r.content)
	}
	loaded, err := config.Load(o)
	if err != nil {
		return err
	}
	return s.use(loaded, config.Flag{Name: "--confine", Key: config.ConfineMode, Text: r.mode})
}

func (s *server) use(c *config.Config, flags ...config.Flag) (err error) {
	s.config, err = c.WithFlags(flags...)
	if err != nil {
		return err
	}
	s.policy = policy.FromConfig(s.config)
	s.sandbox, err = confine.ForCommands(confine.TermsOf(s.config, s.policy))
	return err
}

// endOf returns a channel that is closed when the caller has gone.
func endOf(caller *os.File) <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, caller) // an error is an end too
		close(gone)
	}()
	return gone
}

// inheritedDescriptors returns those beyond the standard three that are open for the command's sake.
func inheritedDescriptors() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

func (s *server) run(abort <-chan struct{}, inherited []int) (confine.Outcome, error) {
	if len(s.job.Granted) > 0 {
		if err := s.use(s.config.WithGrants(s.job.Granted)); err != nil {
			return confine.Outcome{}, err
		}
	}
	s.sandbox.PromisedMounts = s.job.PromisedMounts
	s.prepareStandIns()
	job := confine.Job{
		Process: s.job.Process, UpdatesCheckout: s.job.Reach.UpdatesCheckout,
		// Bash keeps a long heredoc in a file.
		NeedsTemp: strings.Contains(s.job.Command, "<<"),
		Supervise: s.supervise(requester{}),
	}
	job.Env = s.commandEnvironment(job.Env)
	return s.sandbox.Run(job, runner.Options{
		Timeout: s.job.Timeout, Capture: s.job.Capture, MaxOutput: s.job.MaxOutput, StopLeftovers: s.job.StopLeftovers,
		Filter: s.maskFilter(), FilterFiles: s.job.MaskFiles, Abort: abort,
		Started: func(int) {
			runner.CatchSignals() // for good: what the command leaves running needs this process
			for _, fd := range inherited {
				_ = unix.Close(fd) // the command has its own now
			}
		},
	})
}

// say tells the agent something, once. A captured call gets it with its result.
func (s *server) say(note string) (isNew bool) {
	const mostNotes = 20
	s.lock.Lock()
	defer s.lock.Unlock()
	if slices.Contains(s.said, note) {
		return false
	}
	s.said = append(s.said, note)
	switch {
	case len(s.said) > mostNotes:
	case s.job.Capture:
		s.notes = append(s.notes, note)
	default: // os.Stderr would end this process on a broken pipe
		_, _ = unix.Write(2, []byte("shellguard: "+report.Escape(note)+"\n"))
	}
	return len(s.said) <= 10*mostNotes
}

func (s *server) hasSaidAnything() bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return len(s.said) > 0
}

func (s *server) heldNotes() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.notes)
}

// log records a decision that was made while the call ran.
func (s *server) log(via, command string, verdict policy.Verdict) error {
	caller := audit.Caller{Via: via, Session: s.job.Caller.Session}
	request := policy.Request{Command: command, Dir: s.job.Dir}
	_, err := audit.Record(s.config, audit.Event{
		Caller: caller, Request: request, Verdict: verdict, Policy: s.policy, ReportOnly: verdict.Enforced != nil,
	})
	return err
}
