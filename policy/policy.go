// Package policy decides whether a shell command may run.
//
// Most callers need only [Load], [Policy.Check] and [Policy.Environment]. Check
// is the one place that decides: the command line, the hooks and the MCP server
// all call it. It reads the file system and never starts anything.
package policy

import (
	"cmp"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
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

// A Policy is the merged layers, with their paths resolved. It never changes,
// and is safe for concurrent use.
type Policy struct {
	config *config.Config

	roots       pathcheck.Roots
	readOnly    pathList
	executables pathList
	noExec      pathList
	denied      patternList
	private     patternList
	rules       []rule

	// These cost system calls that most commands never need.
	protected func() []string
	python    func() string
	sources   func() pathList
	domains   func() domainLists
}

// Load reads a policy. Any error is a [*LoadError].
func Load(o Options) (*Policy, error) { return load(o, nil) }

// LoadBytes is [Load] with content in place of the file that o.File names. That
// name is for messages, and relative entries start from its directory; it may
// be empty. The user's and the administrator's files apply as usual.
func LoadBytes(content []byte, o Options) (*Policy, error) {
	o.File = cmp.Or(o.File, "(policy)")
	return load(o, append([]byte{}, content...))
}

func load(o Options, content []byte) (*Policy, error) {
	place, err := dirs.NewPlace(o.Dir, o.Env)
	if err != nil {
		return nil, &LoadError{Kind: BadOptions, Err: err}
	}
	merged, err := config.Load(config.Options{File: o.File, Preset: o.Preset, Flow: o.Flow, Content: content, Place: place})
	if err != nil {
		return nil, loadError(err)
	}
	return FromConfig(merged), nil
}

// FromConfig is for shellguard's own commands, which also read the sections that decide nothing.
func FromConfig(c *config.Config) *Policy {
	var r config.Resolver
	p := &Policy{
		config:      c,
		readOnly:    resolvePaths(c.List(config.ReadOnlyPaths), &r),
		executables: resolvePaths(c.List(config.ExecutablePaths), &r),
		noExec:      resolvePaths(c.AllNoExec(), &r),
		denied:      resolvePatterns(c.List(config.DeniedPaths), &r),
		private:     resolvePatterns(c.List(config.PrivatePaths), &r),
		rules:       compileRules(c.List(config.Rules)),
	}
	p.roots = pathcheck.Roots{Writable: r.All(c.List(config.AllowedPaths)), ReadOnly: p.readOnly.paths()}
	p.protected = sync.OnceValue(p.protectedPaths)
	p.python = sync.OnceValue(func() string {
		return new(config.Resolver).Resolve(templates.Values{RuntimeDir: c.Dir, Getenv: c.Getenv}.Python())
	})
	p.sources = sync.OnceValue(func() pathList { return dependencySources(c) })
	p.domains = sync.OnceValue(func() domainLists { return compileDomains(c) })
	return p
}

// decisionOf returns a key's value as a decision. Any other word denies.
func (p *Policy) decisionOf(key config.Key) Decision { return decisionNamed(p.config.Text(key)) }
