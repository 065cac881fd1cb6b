package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
)

// A Credential is what one program gets, and nothing else in its call does.
type Credential struct {
	Program string
	// Readable and Writable are resolved paths.
	Readable, Writable []string
	// Env has those of its variables that are set, in the form of os.Environ.
	Env []string
}

// credentials returns one for each program, from all the entries that name it.
func (p *Engine) credentials(r *config.Resolver) (list []Credential) {
	for _, e := range p.config.List(config.Credentials) {
		i := slices.IndexFunc(list, func(c Credential) bool { return c.Program == e.Text })
		if i < 0 {
			i, list = len(list), append(list, Credential{Program: e.Text})
		}
		c := &list[i]
		c.Readable = append(c.Readable, p.credentialPaths(e, e.Credential.Paths, r)...)
		c.Writable = append(c.Writable, p.credentialPaths(e, e.Credential.Writable, r)...)
		for _, name := range e.Credential.Env {
			if value, ok := p.config.LookupEnv(name); ok && !p.isKeptFrom(name, e) {
				c.Env = append(c.Env, name+"="+value)
			}
		}
	}
	// A socket is kept for one program as a login is.
	for _, entry := range p.config.Texts(config.OpenSockets) {
		program, _ := config.CutSocketProgram(entry)
		if program != "" && !slices.ContainsFunc(list, func(c Credential) bool { return c.Program == program }) {
			list = append(list, Credential{Program: program})
		}
	}
	return list
}

// credentialPaths resolves an entry's paths, less those whose denial outranks it.
func (p *Engine) credentialPaths(e *config.Entry, names []string, r *config.Resolver) (paths []string) {
	outranking := slices.DeleteFunc(slices.Clone(p.denied), func(denial *pattern) bool { return !outranks(denial.entry, e) })
	for _, name := range names {
		places := []string{name}
		if inHome, ok := strings.CutPrefix(name, "~"); ok {
			places = toolchains.Places(p.config.Place, inHome)
		}
		for _, place := range places {
			if resolved := r.Resolve(place); outranking.matching(resolved) == nil {
				paths = append(paths, resolved)
			}
		}
	}
	return paths
}

func (p *Engine) isKeptFrom(name string, credential *config.Entry) bool {
	return slices.ContainsFunc(p.config.List(config.HiddenVariables), func(e *config.Entry) bool {
		return outranks(e, credential) && hides(e, name)
	})
}

// outranks reports whether a restriction holds even against a credential.
func outranks(restriction, credential *config.Entry) bool {
	switch granter := credential.Origin.Source.Role; restriction.Origin.Source.Role {
	case config.FromAdmin:
		return granter != config.FromAdmin
	case config.FromUser, config.FromLocal:
		return granter.IsProject()
	}
	return false
}
