package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
)

// Environment returns the environment that a checked command must be given, in
// the form of os.Environ. The verdict holds for no other: BASH_ENV or an
// exported function, which this leaves out, would make the shell run something
// other than what was checked.
func (p *Policy) Environment(r Request) []string {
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
func (*Policy) passesOn(name string) bool { return !programs.ChangesShell(name) }

// lookupEnv is the walk's view of what Environment returns.
func (c *checker) lookupEnv(name string) (string, bool) {
	if value, ok := c.request.Env[name]; ok {
		return value, true
	}
	// For "cd -" in a hook: the harness's shell has been elsewhere than the hook has.
	if name == "OLDPWD" && c.request.HiddenEnv {
		return "", false
	}
	if value, ok := c.config.LookupEnv(name); ok && c.passesOn(name) {
		return value, true
	}
	return "", false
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
