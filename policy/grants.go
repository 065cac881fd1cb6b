package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
)

// Grants are what a sandbox needs in order to hold a command to the policy.
// Every path is absolute, includes all beneath it, and need not exist.
type Grants struct {
	// Writable and ReadOnly are the roots. The most specific decides, and read-only wins a tie.
	Writable, ReadOnly []Grant
	// Executable is executable_paths.
	Executable []Grant
	// ToolsRead and ToolsWrite are what programs need, and commands may not name.
	ToolsRead, ToolsWrite []Grant
	// Denied is where denied files may lie, and Excepted where one may be let
	// through again. [Policy.Denies] decides about each file.
	Denied, Excepted []Grant
	// Private is where files may lie that programs read, and whose secrets the
	// output should not show. [Policy.IsPrivate] decides about each file.
	Private []Grant
	// Toolchains names the ecosystems whose installations and caches are granted.
	Toolchains []string
	// Credentials are what single programs get, and the rest of a call does not.
	Credentials []Credential

	// ReportOnly says that only the denied paths and the guard's own files are to be enforced.
	ReportOnly bool
	// Offline says that a command gets no network.
	Offline bool
	// LimitsHosts says that a command reaches only what [Policy.CheckHost] admits.
	LimitsHosts bool
	// OnlyListedPrograms says that a command may execute nothing but Executable,
	// and the programs on PATH that [Policy.Lists].
	OnlyListedPrograms bool
}

// A Grant is one entry of a policy's list of paths.
type Grant struct {
	// Entry is as it is written, at Origin.
	Entry, Origin string
	// Name has the entry's template expanded, and Path its links resolved too.
	// For a pattern, both end before the first wildcard, and Glob is the rest.
	Name, Path, Glob string
}

// Grants returns a copy of the policy's grants.
func (p *Policy) Grants() Grants {
	var r config.Resolver
	grantsOf := func(entries []*config.Entry) (list []Grant) {
		for _, e := range entries {
			if e.Path != "" {
				list = append(list, Grant{Entry: e.Text, Origin: originOf(e), Name: e.Path, Path: r.Resolve(e.Path), Glob: e.Glob})
			}
		}
		return list
	}
	c := p.config
	denied := c.List(config.DeniedPaths)
	return Grants{
		Writable:           grantsOf(c.List(config.AllowedPaths)),
		ReadOnly:           grantsOf(c.List(config.ReadOnlyPaths)),
		Executable:         grantsOf(c.List(config.ExecutablePaths)),
		ToolsRead:          grantsOf(c.List(config.Readable)),
		ToolsWrite:         grantsOf(c.List(config.Writable)),
		Denied:             grantsOf(denied),
		Excepted:           grantsOf(c.Flat(config.DeniedPaths)[len(denied):]),
		Private:            grantsOf(c.List(config.PrivatePaths)),
		Toolchains:         c.Texts(config.Toolchains),
		Credentials:        p.credentials(),
		LimitsHosts:        c.Bool(config.Network) && p.limitsHosts(),
		Offline:            !c.Bool(config.Network) && !c.IsReportOnly(),
		OnlyListedPrograms: c.Bool(config.OnlyAllowedCommands) && !c.IsReportOnly(),
		ReportOnly:         c.IsReportOnly(),
	}
}

// Denies reports whether denied_paths denies a path that has been resolved.
func (p *Policy) Denies(resolved string) bool { return p.denied.matching(resolved) != nil }

// Lists reports whether allowed_commands or an allow rule names a program.
func (p *Policy) Lists(program string) bool {
	admits := func(r rule) bool { return r.decision == Allow && spells(r.programs, program) }
	return p.lists(program) || slices.ContainsFunc(p.rules, admits)
}

// Protected returns the guard's own files and the harnesses' settings, resolved,
// which a sandbox must keep unchanged. They need not exist.
//
// A trusted version 2 project file is not among them, though no command may
// name it: a change to it grants nothing, and git must be able to update it.
func (p *Policy) Protected() []string {
	return slices.DeleteFunc(slices.Clone(p.protected()), p.isWatched)
}

// ProtectedNames returns the ends of paths that no command may change, wherever they lie.
func (*Policy) ProtectedNames() []string { return slices.Clone(protectedNames()) }

// HasProtectedName reports whether a resolved path is, wherever it lies, one
// that a sandbox must keep unchanged.
func (p *Policy) HasProtectedName(resolved string) bool {
	endsIn := func(name string) bool {
		return strings.HasSuffix(resolved, name) && strings.HasSuffix(resolved, "/"+name) // the first test only saves time
	}
	return slices.ContainsFunc(protectedNames(), endsIn) && !p.isWatched(resolved)
}

func (p *Policy) isWatched(file string) bool {
	project := p.config.Source(config.FromProject)
	return project != nil && project.Watched && file == project.File
}
