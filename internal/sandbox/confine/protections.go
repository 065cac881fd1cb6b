package confine

import (
	"cmp"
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
	return gaps
}

func (s *Sandbox) protections() []Protection {
	essentials, namespaces := s.essentials(), s.namespacesLack()
	return []Protection{
		essentials[0],
		{"denied, read-only and guard files inside a writable root", true, "a mount namespace", namespaces},
		{"modes and times outside the roots", true, "a mount namespace", namespaces},
		{"signals and abstract sockets", true, "Landlock", s.abiLack(kernel.ABIScopes)},
		essentials[1],
		essentials[3],
		optional("Unix sockets outside the roots", s.offline(), "network = false", "Landlock", s.abiLack(kernel.ABISockets)),
		essentials[2],
	}
}

// essentials are what the mode "required" insists on, where they are wanted.
func (s *Sandbox) essentials() []Protection {
	abi, noLandlock := s.system.landlock()
	var noFilters, noProxy error
	if s.limitsHosts() {
		noProxy = s.hostsLack()
	}
	if s.offline() {
		noFilters = s.system.filters()
	}
	return []Protection{
		{"reads and writes outside the roots", true, fmt.Sprint("Landlock ABI ", abi), s.rootsLack()},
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

func (s *Sandbox) abiLack(needed int) error {
	abi, err := s.system.landlock()
	if abi >= needed {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("it needs Landlock ABI %d, and this is ABI %d", needed, abi))
}
