package policy

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/config"
)

// Permissions are what a sandbox needs in order to hold a command to the policy.
// Every path is absolute, includes all beneath it, and need not exist.
type Permissions struct {
	// Writable and ReadOnly are the roots. The most specific decides, and read-only wins a tie.
	Writable, ReadOnly []PathEntry
	// Executable is executable_paths.
	Executable []PathEntry
	// ToolsRead and ToolsWrite are what programs need, and commands may not name.
	ToolsRead, ToolsWrite []PathEntry
	// Denied is where denied files may lie, and Excepted where one may be let
	// through again. [Engine.Denies] decides about each file.
	Denied, Excepted []PathEntry
	// Private is where files may lie that programs read, and whose secrets the
	// output should not show. [Engine.IsPrivate] decides about each file.
	Private []PathEntry
	// OpenSockets are reached though they would be closed.
	OpenSockets []PathEntry
	// Toolchains names the ecosystems whose installations and caches are granted.
	Toolchains []string
	// Credentials are what single programs get, and the rest of a call does not.
	Credentials []Credential

	// ReportOnly says that only the denied paths and the guard's own files are to be enforced.
	ReportOnly bool
	// Offline says that a command gets no network.
	Offline bool
	// LimitsHosts says that a command reaches only what [Engine.CheckHost] admits.
	LimitsHosts bool
	// OpensNetwork says that it admits every host, so a command may use UDP and any name server too.
	OpensNetwork bool
	// OnlyListedPrograms says that a command may execute nothing but Executable,
	// and the programs on PATH that [Engine.Lists].
	OnlyListedPrograms bool
}

// A PathEntry is one entry of a policy's list of paths.
type PathEntry struct {
	// Entry is as it is written, at Origin.
	Entry, Origin string
	// Name has the entry's template expanded, and Path its links resolved too.
	// For a pattern, both end before the first wildcard, and Glob is the rest.
	Name, Path, Glob string
}

// Permissions returns what a sandbox is made from. All callers share its lists.
func (p *Engine) Permissions() Permissions { return p.permissions() }

func (p *Engine) resolvePermissions(r *config.Resolver) Permissions {
	grantsOf := func(entries []*config.Entry) []PathEntry {
		list := slices.Grow([]PathEntry(nil), len(entries))
		for _, e := range entries {
			if e.Path != "" {
				list = append(list, PathEntry{Entry: e.Text, Origin: originOf(e), Name: e.Path, Path: r.Resolve(e.Path), Glob: e.Glob})
			}
		}
		return slices.Clip(list)
	}
	c := p.config
	denied := c.List(config.DeniedPaths)
	return Permissions{
		Writable:           grantsOf(c.List(config.AllowedPaths)),
		ReadOnly:           grantsOf(c.List(config.ReadOnlyPaths)),
		Executable:         grantsOf(c.List(config.ExecutablePaths)),
		ToolsRead:          grantsOf(c.List(config.Readable)),
		ToolsWrite:         grantsOf(c.List(config.Writable)),
		Denied:             grantsOf(denied),
		Excepted:           grantsOf(c.Flat(config.DeniedPaths)[len(denied):]),
		Private:            grantsOf(c.List(config.PrivatePaths)),
		OpenSockets:        grantsOf(c.List(config.OpenSockets)),
		Toolchains:         c.Texts(config.Toolchains),
		Credentials:        p.credentials(r),
		LimitsHosts:        c.Bool(config.Network) && p.limitsHosts(),
		OpensNetwork:       p.opensNetwork(),
		Offline:            !c.Bool(config.Network) && !c.IsReportOnly(),
		OnlyListedPrograms: c.Bool(config.OnlyAllowedCommands) && !c.IsReportOnly(),
		ReportOnly:         c.IsReportOnly(),
	}
}

// Denies reports whether denied_paths denies a path that has been resolved.
func (p *Engine) Denies(resolved string) bool { return p.denied.matching(resolved) != nil }

// Notable picks the paths that may be denied, private or protected, whatever the exceptions.
type Notable struct {
	Matches func(resolved string) bool
	// Key is the same for two that pick the same paths.
	Key string
}

// Notable returns what a search of the project must take note of.
func (p *Engine) Notable() Notable {
	patterns, names := slices.Concat(p.denied, p.private), append(p.ProtectedNames(), gitlayout.Name)
	key := slices.Clone(names)
	for _, pattern := range patterns {
		key = append(key, pattern.path, pattern.glob)
	}
	return Notable{Key: strings.Join(key, "\x00"), Matches: func(file string) bool {
		return endsInOneOf(file, names) || slices.ContainsFunc(patterns, func(p *pattern) bool { return p.covers(file) })
	}}
}

func endsInOneOf(file string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasSuffix(file, name) && strings.HasSuffix(file, "/"+name) // the first test only saves time
	})
}

// Lists reports whether allowed_commands or an allow rule names a program.
func (p *Engine) Lists(program string) bool {
	admits := func(r rule) bool { return r.decision == Allow && spells(r.programs, program) }
	return p.lists(program) || slices.ContainsFunc(p.rules, admits)
}

// Protected returns the guard's own files and the harnesses' settings, resolved,
// which a sandbox must keep unchanged. They need not exist.
//
// A trusted version 2 project file is not among them, though no command may
// name it: a change to it grants nothing, and git must be able to update it.
func (p *Engine) Protected() []string {
	return slices.DeleteFunc(slices.Clone(p.protected()), p.isWatched)
}

// ProtectedNames returns the ends of paths that no command may change, wherever they lie.
func (*Engine) ProtectedNames() []string { return slices.Clone(protectedNames()) }

// HasProtectedName reports whether a resolved path is, wherever it lies, one
// that a sandbox must keep unchanged.
func (p *Engine) HasProtectedName(resolved string) bool {
	return endsInOneOf(resolved, protectedNames()) && !p.isWatched(resolved)
}

func (p *Engine) isWatched(file string) bool {
	project := p.config.Source(config.FromProject)
	return project != nil && project.Watched && file == project.File
}
