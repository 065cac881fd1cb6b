package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Caller is who connects to a Unix socket. Program is set for one with credentials.
type Caller struct {
	Program string
	// ServesItself, if set, reports whether only this project's calls listen on the socket.
	ServesItself func() bool
	// IsServedBy, if set, reports whether a process whose name counts listens on it.
	IsServedBy func(counts func(name string) bool) bool
}

// CheckSocket judges a connection to a Unix socket's resolved path.
func (p *Engine) CheckSocket(resolved string, from Caller) Verdict {
	closers := slices.DeleteFunc(resolvePatterns(p.config.List(config.ClosedSockets), new(config.Resolver)), func(closed *pattern) bool {
		return !closed.covers(resolved) || closed.excepts(resolved)
	})
	isAdmins := func(closed *pattern) bool { return closed.entry.Origin.Source.Role == config.FromAdmin }
	isFirm := slices.ContainsFunc(closers, isAdmins) || p.Denies(resolved)
	isClosed := isFirm || len(closers) > 0 || p.isAgentSocket(resolved) || p.leadsToResolver(resolved) || p.actsForCaller(from)
	isOpened := func() bool {
		return p.opensSocket(resolved, from.Program) || from.ServesItself != nil && from.ServesItself()
	}
	if !isClosed || p.hasOwnLogin(from.Program) || !isFirm && isOpened() {
		return Verdict{Decision: Allow}
	}
	v := Refusal(SocketClosed, "the sandbox refused the socket "+quote(resolved)+", which would act outside it", doWithout)
	if v.Findings[0].Subject = resolved; !isFirm {
		v.Findings[0].Grant = config.Grant{Key: config.OpenSockets, Text: resolved}.Line()
	}
	return v
}

// actsForCaller reports whether the socket's server is of a kind that closed_sockets is for, whatever the socket's name.
func (p *Engine) actsForCaller(from Caller) bool {
	closesAny := len(p.config.List(config.ClosedSockets)) > 0
	return closesAny && from.IsServedBy != nil && from.IsServedBy(programs.ActsForCaller)
}

// hasOwnLogin is true of a program in [[credentials]], and of git's helpers. They may need any agent of the user's.
func (p *Engine) hasOwnLogin(program string) bool {
	isIt := func(e *config.Entry) bool { return e.Text == program }
	return program != "" && (credentials.KindOf(program) != credentials.Own || slices.ContainsFunc(p.config.List(config.Credentials), isIt))
}

func (p *Engine) opensSocket(resolved, program string) bool {
	return slices.ContainsFunc(p.config.List(config.OpenSockets), func(e *config.Entry) bool {
		only, _ := config.CutSocketProgram(e.Text)
		return cmp.Or(only, program) == program && new(config.Resolver).Resolve(e.Path) == resolved
	})
}

// isAgentSocket reports whether a hidden variable, such as SSH_AUTH_SOCK, names the socket.
func (p *Engine) isAgentSocket(resolved string) bool {
	return slices.ContainsFunc(p.HiddenVariables(), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(value, "/") && new(config.Resolver).Resolve(value) == resolved
	})
}

// checkMounts asks before a container gets a folder from outside the project. It may write there as root, whatever the roots say.
func (c *checker) checkMounts(name string, r effects.Run) {
	for _, source := range programs.HostMounts(r.Call) {
		file, err := pathcheck.Resolve(r.Dir, source.Text)
		access, root := c.roots.Permit(file)
		isProjects := err == nil && partial.Known(file) && access == pathcheck.Writable && !slices.Contains(c.temporaryDirs(), root)
		if isProjects || len(c.config.List(config.OpenSockets)) == 0 {
			continue
		}
		c.report(source.Span, Finding{
			Decision: Ask, Code: PathOutside, Subject: partial.Show(file),
			Message: fmt.Sprintf("%s would mount %s, from outside the project, where no sandbox holds the container", quote(name), quote(file)),
			Hint:    "Mount a folder of the project, or a named volume.",
		})
	}
}
