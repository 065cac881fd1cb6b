package confine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/pathcheck"
)

// Holds returns why a command that starts in dir might reach a path or a host
// that the policy closes. If there is no reason, it binds the sandbox to what it relied on.
func (s *Sandbox) Holds(dir string) error {
	if lack := s.HoldsNetwork(); lack != nil && s.Confined() {
		return lack
	}
	return s.HoldsFiles(dir)
}

// Opens reports whether any program in the sandbox may read, or write, a resolved path that is not denied.
func (s *Sandbox) Opens(file string, forWriting bool) bool {
	p := s.granted()
	isOpen := func(root string) bool { return pathcheck.Within(file, root) && p.tree.kind(root) != pathcheck.Missing }
	return s.grants.ReportOnly || slices.ContainsFunc(p.Writable, isOpen) || !forWriting && slices.ContainsFunc(p.Readable, isOpen)
}

// HoldsNetwork returns why a confined command might reach a host that the policy closes.
func (s *Sandbox) HoldsNetwork() error {
	if lack := s.networkLack(); lack != nil {
		return fmt.Errorf("the network cannot be limited: %w", lack)
	}
	return nil
}

// HoldsFiles is the part of Holds that is about paths.
func (s *Sandbox) HoldsFiles(dir string) error {
	if !s.Confined() {
		return cmp.Or(s.rootsLack(), errors.New("confinement is off"))
	}
	p := s.survey(dir)
	if p.unfinished != "" {
		return fmt.Errorf("%s is too large to search for denied files", p.unfinished)
	}
	if file := p.needsMount(); file != "" {
		if err := s.namespacesLack(); err != nil {
			return fmt.Errorf("only a mount namespace can guard %s, and %w", file, err)
		}
		s.PromisedMounts = true
	}
	return nil
}

func (s *Sandbox) networkLack() error {
	switch {
	case s.offline():
		return s.system.filters()
	case s.limitsHosts():
		return s.hostsLack()
	}
	return nil
}

// needsMount returns a denied or read-only path inside what is writable, which
// Landlock cannot take out, or "". The guard's own files do not count: they are put back.
func (p *planner) needsMount() string {
	readOnly := slices.DeleteFunc(slices.Clone(p.roots.ReadOnly), func(root string) bool {
		isPutBack := within(root, p.ownFiles) && p.canPutBack(root)
		return isPutBack || p.tree.kind(root) == pathcheck.Missing || p.tree.kind(root) == pathcheck.Device
	})
	for _, file := range slices.Concat(p.coveredDenials(), readOnly) {
		if within(file, p.Writable) {
			return file
		}
	}
	return ""
}

// coveredDenials returns the hidden paths that are there because the policy denies them.
func (p *planner) coveredDenials() []string {
	return slices.DeleteFunc(slices.Clone(p.Hidden), func(file string) bool { return pathcheck.Within(file, p.stateDir()) })
}

// DeniedPaths returns the files and folders that denied_paths covers, as far as the search from dir reaches.
func (s *Sandbox) DeniedPaths(dir string) []string { return s.survey(dir).coveredDenials() }

// survey finds what a namespace would have to guard, and changes nothing.
func (s *Sandbox) survey(dir string) *planner {
	p := s.planner(variant{})
	p.Namespaces = true
	p.grantForCommands()
	p.restrict(p.place.Abs(dir), s.terms.Policy.Protected)
	return p
}
