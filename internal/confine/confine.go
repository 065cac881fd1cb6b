// Package confine has the kernel enforce a policy's paths on a program and all
// that it starts, including what no check can see, such as a script's contents.
//
// [ForCommands] and [ForProgram] return a [Sandbox], which says what it will
// enforce before anything runs, and starts a process as package runner would.
package confine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/shellguard/shellguard/internal/confine/kernel"
	"github.com/shellguard/shellguard/policy"
)

// A Sandbox is a policy's confinement on this system. With the mode off, or
// nothing that can be enforced, it starts processes unconfined.
type Sandbox struct {
	policy *policy.Policy
	system *system
	mode   string
	// root is set for a program under the workspace guard, and stands in for the policy's roots.
	root string
	// reach is how far denied globs are searched for.
	reach bounds
	// promisedMounts says that a verdict relied on the namespace.
	promisedMounts bool
}

// ForCommands returns the sandbox for the shell commands that p allows. A mode
// other than "" overrides the policy's. An error says what "required" lacks.
func ForCommands(p *policy.Policy, mode string) (*Sandbox, error) {
	return newSandbox(p, mode, "", thisSystem())
}

// ForProgram returns a sandbox that keeps any program inside root, which must be
// absolute. It may also use the policy's readable and writable, read the policy
// and its trust records, and write to a temporary directory of its own. The
// network and the list of commands stay open, since the program may be the agent.
// p may be a policy loaded from no file.
func ForProgram(p *policy.Policy, mode, root string) (*Sandbox, error) {
	if !strings.HasPrefix(root, "/") {
		return nil, fmt.Errorf("the root %q is not an absolute path", root)
	}
	return newSandbox(p, mode, root, thisSystem())
}

func newSandbox(p *policy.Policy, mode, root string, on *system) (*Sandbox, error) {
	s := &Sandbox{policy: p, system: on, mode: cmp.Or(mode, p.Settings().Confine.Mode), root: root, reach: quick}
	if s.mode != "required" {
		return s, nil
	}
	var missing []string
	for _, protection := range s.essentials() {
		if protection.Wanted && protection.Lack != nil {
			missing = append(missing, protection.Name+": "+protection.Lack.Error())
		}
	}
	if missing != nil {
		return nil, errors.New("confinement is required, and this system cannot enforce " + strings.Join(missing, "; nor "))
	}
	return s, nil
}

// Confined reports whether the kernel will hold reads and writes to the roots.
// If so, a process either starts under that confinement or does not start.
func (s *Sandbox) Confined() bool { return s.mode != "off" && s.rootsLack() == nil }

// rootsLack returns why reads and writes cannot be held to the roots, if they cannot.
func (s *Sandbox) rootsLack() error {
	if abi, err := s.system.landlock(); abi == 0 {
		return err
	}
	if why := s.needsNamespaces(); why != "" {
		if err := s.namespacesLack(); err != nil {
			return fmt.Errorf("%s, so a mount namespace is needed, and %w", why, err)
		}
	}
	return nil
}

// needsNamespaces says why Landlock alone would not hold the roots, or returns "".
func (s *Sandbox) needsNamespaces() string {
	switch abi, _ := s.system.landlock(); {
	case abi > 0 && abi < kernel.ABITruncate:
		return fmt.Sprintf("Landlock ABI %d does not stop truncation", abi)
	case s.root != "" && s.storeIsWritable():
		return "the snapshots lie inside a writable path"
	}
	return ""
}

// restsOnNamespaces reports whether Confined, or a verdict, would be untrue without them.
func (s *Sandbox) restsOnNamespaces() bool {
	return s.promisedMounts || s.needsNamespaces() != "" && s.Confined()
}

func (s *Sandbox) namespacesLack() error {
	if !s.policy.Settings().Confine.Namespaces {
		return errors.New("the policy has namespaces = false")
	}
	return s.system.namespaces()
}

func (s *Sandbox) offline() bool { return s.root == "" && !s.policy.Settings().Confine.Network }

func (s *Sandbox) limitsCommands() bool {
	return s.root == "" && s.policy.Settings().Confine.OnlyAllowedCommands
}
