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
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/policy"
)

// Terms are what a sandbox is made from.
type Terms struct {
	// Policy hands out the grants. It may have been loaded from no file.
	Policy *policy.Engine
	Place  dirs.Place
	// Project names the project, and Repository is the zero value if it is not in git.
	Project    string
	Repository gitlayout.Repository
	Worktrees  []string
	// Mode is off, auto or required, and Namespaces says whether they may be used.
	Mode       string
	Namespaces bool
	// A hook beneath the workspace guard reads PolicyFiles, and adds to AuditFile.
	PolicyFiles []string
	AuditFile   string
}

// TermsOf returns the terms of a loaded policy.
func TermsOf(c *config.Config, p *policy.Engine) Terms {
	return Terms{
		Policy: p, Place: c.Place, Project: c.Project(), Repository: c.Repository, Worktrees: c.Worktrees,
		AuditFile: c.AuditFile(), Mode: c.Text(config.ConfineMode), Namespaces: c.Bool(config.Namespaces),
	}
}

// A Sandbox is a policy's confinement on this system, for one call. With the
// mode off, or nothing that can be enforced, it starts processes unconfined.
type Sandbox struct {
	terms  Terms
	grants policy.Permissions
	system *system
	// root is set for a program under the workspace guard, and stands in for the policy's roots.
	root string
	// PromisedMounts says that a verdict relied on the namespace, so that without one nothing starts.
	PromisedMounts bool
	// StandIns, if set, is the directory of the stand-ins on the command's PATH.
	StandIns string
	// HarnessProgram, if set, is a program that the functions of the command's shell run.
	HarnessProgram string

	listings              func() *listings
	writable, trustedPath func() []string
	granted               func() *planner
	ecosystems            func() []toolchains.Ecosystem
	redirects             func() []toolchains.Redirect
}

// ForCommands returns the sandbox for a shell command. An error says what "required" lacks.
func ForCommands(t Terms) (*Sandbox, error) { return newSandbox(t, "", thisSystem()) }

// ForProgram returns a sandbox that keeps any program inside root, which must be
// absolute. It may also use the policy's readable and writable, read the policy
// and its trust records, and write to a temporary directory of its own. The
// network and the list of commands stay open, since the program may be the agent.
func ForProgram(t Terms, root string) (*Sandbox, error) {
	if !strings.HasPrefix(root, "/") {
		return nil, fmt.Errorf("the root %q is not an absolute path", root)
	}
	return newSandbox(t, root, thisSystem())
}

// Describe returns the sandbox for a shell command, only to be asked about.
func Describe(t Terms) *Sandbox { return describeSandbox(t, "", thisSystem()) }

// describeSandbox returns a sandbox, whether or not the system has what its mode requires.
func describeSandbox(t Terms, root string, on *system) *Sandbox {
	s := &Sandbox{terms: t, grants: t.Policy.Permissions(), system: on, root: root}
	s.writable = sync.OnceValue(func() []string { return s.planner(variant{}).Writable })
	s.granted = sync.OnceValue(func() *planner {
		p := s.planner(variant{})
		p.grantForCommands()
		return p
	})
	s.listings = sync.OnceValue(s.loadListings)
	s.ecosystems = sync.OnceValue(func() []toolchains.Ecosystem { return toolchains.Named(s.grants.Toolchains) })
	s.redirects = sync.OnceValue(s.findRedirects)
	s.trustedPath = sync.OnceValue(func() []string {
		return slices.DeleteFunc(filepath.SplitList(t.Place.Getenv("PATH")), func(dir string) bool { return !s.IsTrusted(dir) })
	})
	return s
}

func newSandbox(t Terms, root string, on *system) (*Sandbox, error) {
	s := describeSandbox(t, root, on)
	if t.Mode != "required" {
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
func (s *Sandbox) Confined() bool { return s.terms.Mode != "off" && s.rootsLack() == nil }

// rootsLack returns why reads and writes cannot be held to the roots, if they cannot.
func (s *Sandbox) rootsLack() error {
	if _, err := s.system.landlock(); errors.Is(err, kernel.ErrNotLinux) {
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
	switch found, err := s.system.usableLandlock(); {
	case err != nil:
		return err.Error()
	case !found.Has(kernel.Truncate):
		return "this Landlock does not stop truncation (that of Linux 6.2 does)"
	case s.root != "" && s.storeIsWritable():
		return "the snapshots lie inside a writable path"
	}
	return ""
}

// restsOnNamespaces reports whether Confined, or a verdict, would be untrue without them.
func (s *Sandbox) restsOnNamespaces() bool {
	return s.PromisedMounts || s.needsNamespaces() != "" && s.Confined()
}

func (s *Sandbox) namespacesLack() error {
	if !s.terms.Namespaces {
		return errors.New("the policy has namespaces = false")
	}
	return s.system.namespaces()
}

func (s *Sandbox) offline() bool { return s.root == "" && s.grants.Offline }

func (s *Sandbox) limitsCommands() bool {
	return s.root == "" && s.grants.OnlyListedPrograms
}

func (s *Sandbox) limitsHosts() bool { return s.root == "" && s.grants.LimitsHosts }

// hostsLack returns why a command cannot be held to the listed hosts, if it cannot.
func (s *Sandbox) hostsLack() error {
	if s.system.lacksLandlock() { // with no namespace either, a command could take its supervisor over
		return cmp.Or(s.system.inspection(), s.rootsLack())
	}
	return s.system.inspection()
}

// Proxied reports whether a command's only way out will be its supervisor's proxy.
func (s *Sandbox) Proxied() bool {
	return s.Active() && s.limitsHosts() && s.system.inspection() == nil
}

// Active reports whether the sandbox applies what the system has, however little that is.
func (s *Sandbox) Active() bool { return s.terms.Mode != "off" && runtime.GOOS == "linux" }

// Permissions returns what the sandbox is made from.
func (s *Sandbox) Permissions() policy.Permissions { return s.grants }
