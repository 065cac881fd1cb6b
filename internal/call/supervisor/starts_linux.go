package supervisor

import (
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/sandbox/child"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/proxy"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/policy"
)

// A requester is the sandbox that a request comes from. The kernel says which,
// as each has a listener of its own. The zero value is an ordinary one.
type requester struct {
	hasCredentials bool
	// startedBy is the request for which the sandbox with credentials was made.
	startedBy *start
}

// A start is one request of a stand-in.
type start struct {
	request
	streams []*os.File
	gitArgs []string
	// awaitsUpdates says that it is a push that is yet to be judged, by what it updates.
	awaitsUpdates bool
	// gone is closed if the stand-in dies.
	gone <-chan struct{}
}

// openChannel gives a stand-in a connection to the supervisor, and serves its request.
func (s *Supervisor) openChannel(call kernel.Syscall, of requester) {
	ours, theirs, err := child.Pair()
	if err != nil {
		call.Return(err)
		return
	}
	defer ours.Close()
	st := start{gitArgs: gitAbove(call.Process())}
	call.ReturnDescriptor(theirs.Fd(), true)
	theirs.Close() // the stand-in has its own now
	st.streams, err = ours.ReceiveFiles()
	defer closeAll(st.streams)
	if err != nil || len(st.streams) != 3 || ours.Receive(&st.request) != nil {
		return
	}
	st.gone = ours.Interrupted()
	answer, err := s.serveStart(&st, of)
	if refused, ok := errors.AsType[refusal](err); ok {
		answer = reply{Status: StatusRefused, Message: report.Brief(refused.Verdict)}
	} else if err != nil {
		answer = reply{Status: StatusFailed, Message: "shellguard: cannot start " + st.Program + ": " + report.Escape(err.Error())}
	}
	_ = ours.Send(answer) // the stand-in may have died
}

// gitAbove returns the arguments of the nearest git command among a process's
// ancestors, passing over the one through which git starts a transport.
func gitAbove(pid int) []string {
	for pid > 1 && pid != os.Getpid() {
		args := runner.ArgumentsOf(pid)
		if path.Base(args[0]) == credentials.Git && len(args) > 1 && !strings.HasPrefix(args[1], "remote-") {
			return args[1:]
		}
		status, _ := runner.StatusOf(pid)
		pid = status.Parent
	}
	return nil
}

type refusal struct{ policy.Verdict }

func (r refusal) Error() string { return report.Brief(r.Verdict) }

func (s *Supervisor) serveStart(st *start, of requester) (reply, error) {
	if st.Program == stagingName {
		return s.serveStaging(st), nil
	}
	if of.hasCredentials {
		return s.serveInnerGit(st, of.startedBy)
	}
	if credential, ok := s.credentialOf(st.Program); ok && st.Program != credentials.Git {
		return s.serveOwn(st, credential)
	}
	kind := credentials.KindOf(st.Program)
	use, isKnownUse := credentials.Parse(kind, st.Args)
	credential, gitHasAny := s.credentialOf(credentials.Git)
	hasOwnKeyring := dirs.Place{Env: st.Env}.Getenv("GNUPGHOME") != s.Config.Getenv("GNUPGHOME")
	switch {
	case kind == credentials.GPG && hasOwnKeyring:
		return reply{RunHere: true}, nil
	case kind == credentials.Inspector && isKnownUse:
		return s.serveInspector(st)
	case kind == credentials.SSH && !isKnownUse && len(st.Args) > 0 && !slices.Contains(st.Args, "-G") && !slices.Contains(st.Args, "-V"):
		return reply{RunHere: true, Message: "shellguard: with these options ssh does not get the user's keys, so it runs without them"}, nil
	case !isKnownUse || !gitHasAny:
		return reply{RunHere: true}, nil
	}
	if err := s.judge(st, false); err != nil && use.LogsIn { // a script may have a key of its own
		return reply{RunHere: true, Message: "shellguard: ssh runs without the user's keys; run it as a command of its own, so that they can be asked"}, nil
	} else if err != nil {
		return reply{}, err
	}
	for _, file := range credential.Writable {
		credential.Readable = append(slices.Clip(credential.Readable), file)
	}
	credential.Writable = slices.DeleteFunc(slices.Clone(credential.Writable), func(file string) bool { return !kind.Writes(file) })
	helper := s.withCredential(st, credential)
	helper.Trusted = true
	switch kind {
	case credentials.SSH:
		return s.serveSSH(st, helper, use)
	case credentials.HTTP:
		return s.serveHTTP(st, helper)
	case credentials.GPG:
		s.launchGPGAgent()
	}
	return s.await(st, helper)
}

// judge puts a start to the policy, and logs it.
func (s *Supervisor) judge(st *start, pushes bool) error {
	started := s.startOf(st, pushes)
	verdict := s.Policy.CheckStart(started)
	if st.awaitsUpdates = s.Policy.MayAwaitUpdates(started, verdict); st.awaitsUpdates {
		return nil
	}
	if err := s.log(audit.ViaCredentials, shellquote.Command(st.Program, st.Args...), verdict); err != nil {
		return err
	}
	if !verdict.Proceeds() {
		return refusal{verdict}
	}
	return nil
}

func (s *Supervisor) startOf(st *start, pushes bool) policy.Start {
	return policy.Start{
		Program: st.Program, Args: st.Args, Dir: st.Dir, GitArgs: st.gitArgs, Pushes: pushes, Approved: s.Approved,
		IsTrusted: func(file string) bool { return path.IsAbs(file) && s.Sandbox.IsTrusted(file) },
	}
}

// withCredential returns the start of a program in a sandbox of its own, where
// nothing else of the call can see it. Its environment is the user's, not the command's.
func (s *Supervisor) withCredential(st *start, credential policy.Credential) confine.Start {
	env := s.Policy.Environment(policy.Request{})
	for _, entry := range slices.Concat(credentials.Chosen(st.Env), credential.Env) {
		name, _, _ := strings.Cut(entry, "=")
		env = append(runner.WithVariable(env, name, ""), entry)
	}
	env = runner.WithVariable(env, "PATH", strings.Join(append([]string{s.dir + "/inner"}, s.Sandbox.TrustedPath()...), ":"))
	if s.Sandbox.Proxied() {
		env = proxy.Environment(env, proxyPort)
	}
	process := runner.Process{Path: s.programs[st.Program], Args: append([]string{st.Program}, st.Args...), Dir: st.Dir, Env: env}
	return confine.Start{
		Job:        confine.Job{Process: process, Supervise: s.supervise(requester{true, st})},
		Credential: credential,
	}
}

// await runs a start on a stand-in's streams, and ends it if the stand-in dies.
func (s *Supervisor) await(st *start, launch confine.Start) (reply, error) {
	if launch.Path == "" {
		return reply{}, errors.New("it is not on PATH, outside what commands can write")
	}
	for _, file := range st.streams {
		launch.Streams = append(launch.Streams, rawDescriptor(file))
	}
	done := make(chan struct{})
	defer close(done)
	launch.Started = func(pid int) { go endWith(pid, st.gone, done) }
	ended, err := s.Sandbox.Await(launch)
	return reply{Status: ended.Status, Signal: ended.Signal}, err
}

// rawDescriptor is Fd without its side effect, which would make the command's stream blocking.
func rawDescriptor(file *os.File) (fd uintptr) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(number uintptr) { fd = number }) // the file is open
	}
	return fd
}

func endWith(pid int, gone, done <-chan struct{}) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	select {
	case <-done:
		return
	case <-gone:
		_ = unix.PidfdSendSignal(process, unix.SIGTERM, nil, 0) // it may have just exited
	}
	select {
	case <-done:
	case <-time.After(time.Second):
		_ = unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0)
	}
}

// output runs a start for what it prints.
func (s *Supervisor) output(st *start, launch confine.Start) (string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	printed := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(reader, 4<<20))
		_, _ = io.Copy(io.Discard, reader)
		printed <- text
	}()
	writer.Fd() // which makes it blocking, as a program expects
	captured := *st
	captured.streams = []*os.File{st.streams[0], writer, st.streams[2]}
	ended, err := s.await(&captured, launch)
	_ = writer.Close() // nothing was written through it here
	if err == nil && ended.Status != 0 {
		err = errors.New(shellquote.Command(launch.Args[0], launch.Args[1:]...) + " failed")
	}
	return string(<-printed), err
}

func (s *Supervisor) serveOwn(st *start, credential policy.Credential) (reply, error) {
	if err := s.judge(st, false); err != nil {
		return reply{}, err
	}
	return s.await(st, s.withCredential(st, credential))
}

// serveInspector runs lsof or ss outside the sandbox, where it can see whose a socket is.
func (s *Supervisor) serveInspector(st *start) (reply, error) {
	// -n keeps it from looking addresses up.
	process := runner.Process{Path: s.programs[st.Program], Args: append([]string{st.Program, "-n"}, st.Args...), Dir: "/", Env: credentials.Chosen(st.Env)}
	var streams []uintptr
	for _, file := range st.streams {
		streams = append(streams, rawDescriptor(file))
	}
	ended, err := runner.Await(process, streams, func(int) {})
	return reply{Status: ended.Status, Signal: ended.Signal}, err
}
