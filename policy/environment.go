package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// Environment is [Policy.Environment].
func (p *Engine) Environment(r Request) []string {
	env := make([]string, 0, len(p.config.Env)+len(r.Env))
	for _, entry := range p.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, replaced := r.Env[name]; !replaced && p.passesOn(name) {
			env = append(env, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		env = append(env, name+"="+r.Env[name])
	}
	return env
}

// passesOn reports whether a command inherits one of shellguard's own variables.
func (p *Engine) passesOn(name string) bool {
	return !programs.ChangesShell(name) && p.hiddenBy(name) == nil
}

// hiddenBy returns the entry of [environment] hidden that hides a variable, or nil.
func (p *Engine) hiddenBy(name string) *config.Entry {
	for _, e := range p.config.List(config.HiddenVariables) {
		if hides(e, name) {
			return e
		}
	}
	return nil
}

func hides(e *config.Entry, name string) bool {
	matches := func(e *config.Entry) bool { return coversVariable(e, name) }
	return matches(e) && !slices.ContainsFunc(e.Exceptions, matches)
}

// coversVariable reports whether one entry of [environment] hidden, or one exception, is about a variable.
func coversVariable(e *config.Entry, name string) bool {
	if e.Text == config.SecretNames {
		return secrets.IsName(strings.ToUpper(name)) || secrets.IsName(name)
	}
	return spells(strings.ToUpper(e.Text), strings.ToUpper(name))
}

// A Hiding is one entry of [environment] hidden, as patterns with "*" in which case does not count.
type Hiding struct{ Matches, Exceptions []string }

// Hidings returns the list for a program that must hide variables by itself.
func (p *Engine) Hidings() (list []Hiding) {
	for _, e := range p.config.List(config.HiddenVariables) {
		h := Hiding{Matches: []string{e.Text}}
		if e.Text == config.SecretNames {
			h.Matches, h.Exceptions = secrets.NamePatterns()
		}
		for _, exception := range e.Exceptions {
			h.Exceptions = append(h.Exceptions, exception.Text)
		}
		list = append(list, h)
	}
	return list
}

// Masks reports whether the policy has anything kept out of a command's output.
func (p *Engine) Masks() bool { return len(p.private)+len(p.config.List(config.HiddenVariables)) > 0 }

// SecretVariables returns the secrets in shellguard's own environment. One that the user passes on is still secret.
func (p *Engine) SecretVariables() (found []secrets.Secret) {
	for _, entry := range p.config.Env {
		name, value, _ := strings.Cut(entry, "=")
		covers := func(e *config.Entry) bool { return coversVariable(e, name) }
		isPresets := func(e *config.Entry) bool { return covers(e) && e.Origin.Source.Role == config.FromPreset }
		isListed := func(e *config.Entry) bool { return covers(e) && !slices.ContainsFunc(e.Exceptions, isPresets) }
		found = append(found, secrets.InVariable(name, value, slices.ContainsFunc(p.config.List(config.HiddenVariables), isListed))...)
	}
	return found
}

// HiddenVariables returns those that Environment leaves out because the policy
// hides them, in the form of os.Environ. Their values should be kept out of the output too.
func (p *Engine) HiddenVariables() (hidden []string) {
	for _, entry := range p.config.Env {
		if name, _, _ := strings.Cut(entry, "="); p.hiddenBy(name) != nil {
			hidden = append(hidden, entry)
		}
	}
	return hidden
}

// isHidden reports whether the command will find a variable unset because the policy hides it.
func (c *checker) isHidden(name string) bool {
	runsInHarnessShell := c.request.HiddenEnv && c.request.Sandbox == nil // after a plain hook
	return !runsInHarnessShell && c.hiddenBy(name) != nil
}

// lookupEnv is the walk's view of what Environment returns.
func (c *checker) lookupEnv(name string) (string, bool) {
	if value, ok := c.request.Env[name]; ok {
		return value, true
	}
	// For "cd -" in a hook: the harness's shell has been elsewhere than the hook has.
	if name == "OLDPWD" && c.request.HiddenEnv {
		return "", false
	}
	if name == "XDG_RUNTIME_DIR" && c.hasOwnRuntimeDir() {
		return c.runtimeDir(), true
	}
	if value, ok := c.config.LookupEnv(name); ok && c.passesOn(name) {
		return value, true
	}
	return "", false
}

// findRuntimeDir returns, resolved, the XDG_RUNTIME_DIR that the sandbox gives a command, or "".
func (p *Engine) findRuntimeDir() string {
	if own := toolchains.Folder(p.config.Place, p.config.Project(), toolchains.Named(p.config.Texts(config.Toolchains))); own != "" {
		return new(config.Resolver).Resolve(own + toolchains.RuntimeDir)
	}
	return ""
}

func (c *checker) hasOwnRuntimeDir() bool { return c.runtimeDir() != "" && c.isSupervised() }

// isInRuntimeDir is true of a resolved path there, where nothing is meant to last, and
// of a folder on the way that the sandbox is yet to make.
func (c *checker) isInRuntimeDir(file string) bool {
	isOnTheWay := pathcheck.Within(c.runtimeDir(), file) && isAbsent(file)
	return (pathcheck.Within(file, c.runtimeDir()) || isOnTheWay) && c.hasOwnRuntimeDir()
}

// checkEnvironment judges the variables that the request adds.
func (c *checker) checkEnvironment() {
	for _, name := range slices.Sorted(maps.Keys(c.request.Env)) {
		badName := name == "" || strings.ContainsAny(name, "=\x00")
		switch {
		case badName, strings.Contains(c.request.Env[name], "\x00"):
			c.deny(partial.Span{}, BadRequest, quote(name)+" cannot be put in an environment",
				"Give each variable as NAME=value, without NUL bytes.")
		case programs.ChangesShell(name):
			c.checkProblem(effects.Problem{Kind: effects.StartupVariable, Word: partial.Word{Text: name}})
		}
	}
}
