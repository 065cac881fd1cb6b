package confine

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/policy"
)

// Check judges a request that will run in the sandbox. Only if the verdict
// turns on it does it find out whether the kernel can stand in for the check.
func (s *Sandbox) Check(r policy.Request) policy.Verdict {
	r.Confined = false
	verdict := s.policy.Check(r)
	if !slices.ContainsFunc(verdict.Findings, unresolvedFinding) || !s.standsIn() {
		return verdict
	}
	if gap := s.vouch(r.Dir); gap != nil {
		for i, finding := range verdict.Findings {
			if finding.Code == policy.UnresolvedPath {
				verdict.Findings[i].Hint = "Write the path out; if it comes from another command, run that first. Confinement cannot stand in here: " + gap.Error() + "."
			}
		}
		return verdict
	}
	r.Confined = true
	return s.policy.Check(r)
}

func unresolvedFinding(f policy.Finding) bool {
	return f.Code == policy.UnresolvedPath || f.Code == policy.UnresolvedCommand
}

func (s *Sandbox) standsIn() bool {
	return s.policy.Settings().Shell.OnUnresolved == "confine" && s.Confined()
}

// vouch returns why a command that starts in dir might reach a path that the
// policy guards. If there is no reason, it binds the sandbox to what it relied on.
func (s *Sandbox) vouch(dir string) error {
	p := s.survey(dir, thorough)
	if p.unfinished != "" {
		return fmt.Errorf("%s is too large to search for denied files", p.unfinished)
	}
	mounts := slices.Concat(p.Hidden, p.Frozen)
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
	p.restrict(p.settings.Abs(dir), p.settings.ProtectedPaths)
	return p
}
