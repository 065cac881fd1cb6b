package confine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/shellguard/shellguard/internal/confine/kernel"
	"github.com/shellguard/shellguard/internal/harnessfiles"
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
	s := &Sandbox{terms: t, grants: t.Policy.Grants(), system: thisSystem()}
	return append(s.protections(), s.projectGaps()...)
}

// projectGaps lists what is left open by the shape of this project, and not by the system.
func (s *Sandbox) projectGaps() (gaps []Protection) {
	if s.namespacesLack() != nil {
		return nil // far more is open, and is listed already
	}
	p := s.survey("", quick)
	if p.unfinished != "" {
		lack := fmt.Errorf("the search of %s stops at its bound, so a script can read a match beyond it; name such a file by its plain path", p.unfinished)
		if s.survey("", thorough).unfinished != "" {
			lack = fmt.Errorf(`%w; on_unresolved = "confine" asks`, lack)
		}
		gaps = append(gaps, Protection{Name: "denied globs in the whole project", Wanted: true, Lack: lack})
	}
	if dir := p.place.Dir + "/" + harnessfiles.Claude.ProjectDir; p.isMountedWritable(dir) && !p.tree.exists(dir) {
		gaps = append(gaps, Protection{Name: "hook settings that do not exist yet", Wanted: true,
			Lack: errors.New("a script can create .claude/settings.local.json, which can switch a hook off; mkdir .claude prevents that")})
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
		optional("Unix sockets outside the roots", s.offline(), "network = false", "Landlock", s.abiLack(kernel.ABISockets)),
		essentials[2],
	}
}

// essentials are what the mode "required" insists on, where they are wanted.
func (s *Sandbox) essentials() []Protection {
	abi, noLandlock := s.system.landlock()
	var noFilters error
	if s.offline() {
		noFilters = s.system.filters()
	}
	return []Protection{
		{"reads and writes outside the roots", true, fmt.Sprint("Landlock ABI ", abi), s.rootsLack()},
		optional("the network", s.offline(), "network = false", "a system call filter", noFilters),
		optional("programs that are not listed", s.limitsCommands(), "only_allowed_commands = true", "Landlock", noLandlock),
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
