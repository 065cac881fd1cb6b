package confine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
)

// A Protection is one thing that confinement can enforce.
type Protection struct {
	Name string
	// Wanted says that the policy asks for it; if not, Means is the setting that would.
	Wanted bool
	// Means is how it is enforced.
	Means string
	// Lack is why this system cannot enforce it, if it cannot.
	Lack error
}

// Protections lists what a confined command would and would not get,
// whatever the mode. It starts a process to find out.
func Protections(t Terms) []Protection {
	s := Describe(t)
	return append(s.protections(), s.projectGaps()...)
}

// projectGaps lists what is left open by the shape of this project, and not by the system.
func (s *Sandbox) projectGaps() (gaps []Protection) {
	if p := s.survey(""); p.unfinished != "" {
		lack := fmt.Errorf("the search of %s stops at its bound, so a script can read a match beyond it, and no call is held; "+
			"name such a file by its plain path", p.unfinished)
		gaps = append(gaps, Protection{Name: "denied globs in the whole project", Wanted: true, Lack: lack})
	}
	return append(gaps, s.OpenedSockets()...)
}

// OpenedSockets lists what the user has given up by opening each.
func (s *Sandbox) OpenedSockets() (gaps []Protection) {
	for _, socket := range s.grants.OpenSockets {
		lack := errors.New("you have opened it, and its server acts outside the sandbox: Docker's can mount any file, and reach any host")
		gaps = append(gaps, Protection{Name: "the socket " + socket.Entry, Wanted: true, Lack: lack})
	}
	return gaps
}

func (s *Sandbox) protections() []Protection {
	essentials, namespaces := s.essentials(), s.namespacesLack()
	return []Protection{
		essentials[0],
		{"denied, read-only and guard files inside a writable root", true, "a mount namespace", namespaces},
		{"modes and times outside the roots", true, "a mount namespace", namespaces},
		{"what is typed in other terminals", true, "a mount namespace, or Landlock and the supervisor", s.terminalsLack()},
		{"signals to other processes", true, "Landlock or the supervisor", s.signalsLack()},
		essentials[1],
		essentials[3],
		optional("closed sockets, such as Docker's", s.limitsHosts(), "allowed_domains", "the supervisor", essentials[3].Lack),
		{"abstract sockets, such as X11's", true, "Landlock or the supervisor", s.abstractSocketsLack()},
		optional("Unix sockets outside the roots", s.offline(), "network = false", "Landlock", s.landlockLack(kernel.SocketPaths, "ABI 9")),
		essentials[2],
		optional("logins for git, gh and the like", s.grants.Credentials != nil, "[[credentials]]", "the supervisor", s.system.supervision()),
	}
}

func (s *Sandbox) terminalsLack() error {
	lack := s.namespacesLack()
	isClosed := !within(kernel.Terminals, s.writable()) || s.system.inspection() == nil
	if isClosed && !s.system.lacksLandlock() {
		return nil
	}
	return lack
}

func (s *Sandbox) signalsLack() error {
	if found, _ := s.system.usableLandlock(); found.Has(kernel.Signals) {
		return nil
	}
	return s.system.supervision()
}

func (s *Sandbox) abstractSocketsLack() error {
	lack := s.landlockLack(kernel.AbstractSockets, "ABI 6 (Linux 6.12)")
	switch {
	case lack == nil, s.offline() && s.namespacesLack() == nil: // a network of its own has none of the machine's
		return nil
	case s.limitsHosts():
		return s.hostsLack()
	case s.offline() || errors.Is(lack, kernel.ErrNotLinux):
		return lack
	}
	return fmt.Errorf("%w, or allowed_domains in the policy", lack)
}

// essentials are what the mode "required" insists on, where they are wanted.
func (s *Sandbox) essentials() []Protection {
	found, noLandlock := s.system.usableLandlock()
	means := fmt.Sprint("Landlock ABI ", found.ABI)
	if noLandlock != nil {
		means = "a mount namespace"
	}
	var noFilters, noProxy error
	if s.limitsHosts() {
		noProxy = s.hostsLack()
	}
	if s.offline() {
		noFilters = s.system.filters()
	}
	return []Protection{
		{"reads and writes outside the roots", true, means, s.rootsLack()},
		optional("the network", s.offline(), "network = false", "a system call filter", noFilters),
		optional("programs that are not listed", s.limitsCommands(), "only_allowed_commands = true", "Landlock", noLandlock),
		optional("hosts that are not listed", s.limitsHosts(), "allowed_domains", "a system call filter and a proxy", noProxy),
	}
}

func optional(name string, wanted bool, setting, means string, lack error) Protection {
	if !wanted {
		means = setting
	}
	return Protection{name, wanted, means, lack}
}

// landlockLack returns why a feature, which came with that version, cannot be used.
func (s *Sandbox) landlockLack(feature kernel.Features, version string) error {
	found, err := s.system.usableLandlock()
	if found.Has(feature) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("it needs Landlock %s", version))
}
