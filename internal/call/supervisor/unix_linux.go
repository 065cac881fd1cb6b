package supervisor

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// connectLocally answers a connect to a Unix socket. The call continues where it
// may, so that the server sees which process has called.
func (s *Supervisor) connectLocally(call kernel.Syscall, address []byte, of requester) {
	name, _, _ := strings.Cut(string(address), "\x00")
	if name == "" {
		if mayContinue(call) {
			if hasForeign(unixServers(call, string(address)), s.isOwn) { // Landlock will refuse it
				s.logAbstract(string(address))
			}
			call.Continue()
		} else {
			call.Return(s.connectAbstract(call, string(address)))
		}
		return
	}
	file, ok := resolveSocket(call, name)
	switch {
	case ok && isStale(call, file): // so its owner may replace it, as tmux does
		call.Return(unix.ECONNREFUSED)
	case !ok, s.isClosed(call, file, of):
		call.Return(unix.EACCES)
	case mayContinue(call):
		call.Continue()
	default:
		call.Return(s.connectPath(call, file))
	}
}

// resolveSocket returns the file that the caller's name for a socket leads to.
func resolveSocket(call kernel.Syscall, name string) (file string, ok bool) {
	dir := "/"
	if !path.IsAbs(name) {
		dir = call.Link("cwd")
	}
	file, err := pathcheck.Resolve(dir, name)
	return file, err == nil && dir != "" && !pathcheck.Within(file, "/dev/fd")
}

// isStale reports whether a socket's server has ended. A datagram socket finds that out, and no server hears of it.
func isStale(call kernel.Syscall, file string) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	err = call.AsCaller(func() error { return unix.Connect(fd, &unix.SockaddrUnix{Name: file}) })
	return errors.Is(err, unix.ECONNREFUSED)
}

// isClosed reports whether the policy closes a Unix socket, and says so if it is there.
func (s *Supervisor) isClosed(call kernel.Syscall, file string, of requester) bool {
	if found, _ := pathcheck.Lstat(file); found.Kind == pathcheck.Missing {
		return false
	}
	// The C library tries these for every user's or host's name, and does without.
	isSystems := pathcheck.Within(file, "/run/nscd") || pathcheck.Within(file, "/run/systemd")
	from := policy.Caller{
		ServesItself: func() bool { return !isSystems && s.servesItself(call, file) },
		IsServedBy:   func(counts func(string) bool) bool { return s.hasServerAmong(call, file, counts) },
	}
	if of.hasCredentials {
		from.Program = of.startedBy.Program
	}
	verdict := s.Policy.CheckSocket(file, from)
	if verdict.Decision == policy.Allow {
		return false
	}
	note := verdict.Findings[0].Message
	if grant := verdict.Findings[0].Grant; grant != "" {
		note += "; the user can open it with: " + grant
	}
	if !isSystems && s.say(note) {
		s.logOrSay(audit.ViaSandbox, verdict)
	}
	return true
}

// connectPath connects to the very file that was judged, even if a link has appeared on the way to it.
func (s *Supervisor) connectPath(call kernel.Syscall, file string) error {
	return s.withSocket(call, func(fd int) error {
		return call.AsCaller(func() error {
			at, err := unix.Openat2(unix.AT_FDCWD, file, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
			if err != nil {
				return err
			}
			defer unix.Close(at)
			return connect(fd, &unix.SockaddrUnix{Name: kernel.NameOf(at)})
		})
	})
}

// connectAbstract connects to an abstract name, if only this project's calls serve under it.
func (s *Supervisor) connectAbstract(call kernel.Syscall, name string) error {
	switch servers := unixServers(call, name); {
	case servers == nil:
		return unix.ECONNREFUSED
	case hasForeign(servers, func(pid int) bool { return s.supervisorOf(pid) != 0 }):
		s.logAbstract(name)
		return unix.EPERM // as Landlock answers
	}
	return s.withSocket(call, func(fd int) error {
		return call.AsCaller(func() error { return connect(fd, &unix.SockaddrUnix{Name: "@" + name[1:]}) })
	})
}

// hasForeign reports whether one of some sockets is held by no process of ours.
func hasForeign(servers []string, isOurs func(pid int) bool) bool {
	return slices.ContainsFunc(servers, func(inode string) bool { return !isHeldBy(inode, isOurs) })
}

func (s *Supervisor) logAbstract(name string) {
	shown := "@" + strings.Trim(name, "\x00")
	s.logRefused(policy.Finding{
		Code: policy.SocketClosed, Subject: shown,
		Message: "the sandbox refused the abstract socket " + shown + ", whose server is outside it",
	})
}
