// Package call is the one way from a request to its result: decide, approve,
// log, and then run. Every entry point is made of it: check, run, the hooks, the
// MCP server and guard. It asks package policy, and decides nothing itself.
package call

import (
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/policy"
)

// A Setup is a loaded policy, which any number of calls may share.
type Setup struct {
	Config *config.Config
	Policy *policy.Engine

	shell func() (runner.Shell, error)
}

// Load reads the policy that o names, with a command line's flags laid over it.
func Load(o policy.Options, flags ...config.Flag) (Setup, error) {
	place, err := dirs.NewPlace(o.Dir, o.Env)
	if err != nil {
		return Setup{}, err
	}
	c, err := config.Load(config.Options{File: o.File, Preset: o.Preset, Flow: o.Flow, Flags: flags, Place: place})
	if err != nil {
		return Setup{}, err
	}
	return NewSetup(c), nil
}

// InSession returns the setup with what the person has approved in a harness's session.
func (s Setup) InSession(session string) Setup {
	if session == "" || !s.Config.Bool(config.RememberApprovals) {
		return s
	}
	if c := s.Config.WithStoredGrants(session); c != s.Config {
		return NewSetup(c)
	}
	return s
}

// withGrants returns the setup with further grants.
func (s Setup) withGrants(grants []config.Grant) Setup {
	if grants != nil {
		return NewSetup(s.Config.WithGrants(grants))
	}
	return s
}

// NewSetup returns the setup for a configuration.
func NewSetup(c *config.Config) Setup {
	shell := sync.OnceValues(func() (runner.Shell, error) { return runner.FindShell(c.Getenv("PATH")) })
	return Setup{Config: c, Policy: policy.NewEngine(c), shell: shell}
}

// SandboxTerms returns what the policy's sandbox is made from.
func (s Setup) SandboxTerms() confine.Terms {
	return confine.TermsOf(s.Config, s.Policy)
}
