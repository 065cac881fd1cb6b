package confine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Holds returns why a command that starts in dir might reach a path that the
// policy guards. If there is no reason, it binds the sandbox to what it relied on.
func (s *Sandbox) Holds(dir string) error {
	if !s.Confined() {
		return cmp.Or(s.rootsLack(), errors.New("confinement is off"))
	}
	p := s.survey(dir, thorough)
	if p.unfinished != "" {
		return fmt.Errorf("%s is too large to search for denied files", p.unfinished)
	}
	mounts := slices.Concat(p.Hidden, p.ReadOnlyMounts)
	if i := slices.IndexFunc(mounts, func(file string) bool { return within(file, p.Writable) }); i >= 0 {
		if err := s.namespacesLack(); err != nil {
			return fmt.Errorf("only a mount namespace can guard %s, and %w", mounts[i], err)
		}
		s.promisedMounts = true
	}
	s.reach = thorough
	return nil
}

// survey finds what a namespace would have to guard, and changes nothing.
func (s *Sandbox) survey(dir string, reach bounds) *planner {
	p := s.planner()
	p.Namespaces, p.bounds = true, reach
	p.grantForCommands()
	p.restrict(p.place.Abs(dir), s.terms.Policy.Protected)
	return p
}
