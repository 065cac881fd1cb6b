// Package policy decides whether a shell command may run.
//
// Most callers need only [Load] and [Policy.Check]. Check is the one place that
// decides: the command line, the hooks and the MCP server all call it. It reads
// the file system and never starts anything.
package policy

import (
	"sync"

	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/templates"
)

// Options say which policy to load. With the zero value, Load does as the
// command line does without flags.
type Options struct {
	// File or Preset goes on top of the user's policy. With neither, that is
	// $SHELLGUARD_POLICY, or else the nearest shellguard.toml, if it is trusted.
	File, Preset string
	// Flow is the workflow file or the directory that {{flow.dir}} comes from.
	Flow string
	// Dir is the runtime directory. The default is the current one.
	Dir string
	// Env is the environment, as from os.Environ, which is the default.
	Env []string
}

// A Policy is loaded settings with their paths resolved. It is safe for
// concurrent use.
type Policy struct {
	settings *settings.Settings

	roots       pathcheck.Roots
	executables []string
	noExec      []string
	denied      []denial
	rules       []rule
	protected   func() []string
	python      func() string
}

// Load reads a policy. An error names the file, the line and the cause.
func Load(o Options) (*Policy, error) {
	place, err := settings.NewPlace(o.Dir, o.Env)
	if err != nil {
		return nil, err
	}
	loaded, err := settings.Load(settings.Options{File: o.File, Preset: o.Preset, Flow: o.Flow, Place: place})
	if err != nil {
		return nil, err
	}
	return newPolicy(loaded), nil
}

func newPolicy(s *settings.Settings) *Policy {
	var r settings.Resolver
	p := &Policy{
		settings:    s,
		roots:       pathcheck.Roots{Writable: r.All(s.Shell.AllowedPaths), ReadOnly: r.All(s.Shell.ReadOnlyPaths)},
		executables: r.All(s.Shell.ExecutablePaths),
		noExec:      r.All(s.NoExecFiles()),
		denied:      denials(s.Shell.DeniedPaths, &r),
		rules:       compileRules(s.Shell.Rules),
		protected:   sync.OnceValue(s.ProtectedPaths),
	}
	p.python = sync.OnceValue(func() string {
		return new(settings.Resolver).Resolve(templates.Values{RuntimeDir: s.Dir, Getenv: s.Getenv}.Python())
	})
	return p
}

// Settings is for shellguard's own commands. Its result is not part of the API.
func (p *Policy) Settings() *settings.Settings { return p.settings }
