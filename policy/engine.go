package policy

import (
	"sync"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/templates"
)

// An Engine makes every decision under one policy: about a command, and about
// what the sandbox, the proxy and an approval may let through. It is for
// shellguard's own packages; other programs use [Policy].
//
// It never changes, and is safe for concurrent use.
type Engine struct {
	config *config.Config

	roots       pathcheck.Roots
	readOnly    pathList
	executables pathList
	noExec      pathList
	denied      patternList
	private     patternList
	rules       []rule

	// These cost system calls that most commands never need.
	protected   func() []string
	runtimeDir  func() string
	permissions func() Permissions
	python      func() string
	sources     func() pathList
	domains     func() domainLists
}

// NewEngine returns the engine for a configuration.
func NewEngine(c *config.Config) *Engine {
	var r config.Resolver
	p := &Engine{
		config:      c,
		readOnly:    resolvePaths(c.List(config.ReadOnlyPaths), &r),
		executables: resolvePaths(c.List(config.ExecutablePaths), &r),
		noExec:      resolvePaths(c.AllNoExec(), &r),
		denied:      resolvePatterns(c.List(config.DeniedPaths), &r),
		private:     resolvePatterns(c.List(config.PrivatePaths), &r),
		rules:       compileRules(c.List(config.Rules)),
	}
	p.roots = pathcheck.Roots{Writable: r.All(c.List(config.AllowedPaths)), ReadOnly: p.readOnly.paths()}
	p.permissions = sync.OnceValue(func() Permissions { return p.resolvePermissions(&r) })
	p.protected = sync.OnceValue(p.protectedPaths)
	p.runtimeDir = sync.OnceValue(p.findRuntimeDir)
	p.python = sync.OnceValue(func() string {
		return new(config.Resolver).Resolve(templates.Values{RuntimeDir: c.Dir, Getenv: c.Getenv}.Python())
	})
	p.sources = sync.OnceValue(func() pathList { return dependencySources(c) })
	p.domains = sync.OnceValue(func() domainLists { return compileDomains(c) })
	return p
}

// decisionOf returns a key's value as a decision. Any other word denies.
func (p *Engine) decisionOf(key config.Key) Decision { return decisionNamed(p.config.Text(key)) }
