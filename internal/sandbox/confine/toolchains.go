package confine

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// This file grants the installations and caches of the policy's toolchains.

func (p *planner) places(inHome string) []string { return toolchains.Places(p.place, inHome) }

// relocated returns the entries' paths, with the other places of those that begin with "~".
func (p *planner) relocated(entries []policy.PathEntry) []string {
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Entry, "~/") {
			paths = append(paths, p.places(entry.Entry[1:])...)
		} else {
			paths = append(paths, entry.Name)
		}
	}
	return paths
}

func (p *planner) toolchainCaches() (paths []string) {
	for _, ecosystem := range p.ecosystems() {
		for _, cache := range ecosystem.Caches {
			paths = append(paths, p.places(cache.Path)...)
		}
	}
	return append(paths, p.installDir())
}

func (p *planner) grantToolchains() {
	for _, ecosystem := range p.ecosystems() {
		for _, name := range slices.Concat(ecosystem.Readable, ecosystem.Sources) {
			p.grantReadable(p.places(name)...)
		}
	}
	for _, redirect := range p.redirects() {
		links := p.lend(redirect)
		if p.tools != nil {
			p.furnish(redirect, links)
		}
	}
}

// makeCaches makes the writable caches of installed programs, since the kernel
// can grant only what exists, and the program could not make them itself.
func (p *planner) makeCaches() {
	if len(p.grants.ToolsWrite)+len(p.grants.Toolchains) == 0 || p.tree.kind(p.home) != pathcheck.Dir {
		return
	}
	isInstalled := func(program string) bool { return p.lookPath(program) != "" }
	caches := toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.Cache { return slices.Concat(e.ProgramCaches, e.Caches) })
	for _, cache := range caches {
		dir := p.tree.resolve(toolchains.Current(p.place, cache.Path))
		isGranted := slices.Contains(p.Writable, dir) && !within(dir, p.roots.Writable)
		if !isGranted || p.tree.kind(dir) != pathcheck.Missing {
			continue
		}
		// If it cannot be made, the program says what it lacks.
		if slices.ContainsFunc(strings.Fields(cache.Programs), isInstalled) && os.MkdirAll(dir, 0o700) == nil {
			clear(p.tree.seen)
		}
	}
}

// lookPath returns the first program of that name on PATH, or "".
func (p *planner) lookPath(name string) string {
	return cmp.Or(p.programs(name)...)
}

// programs returns every program of that name on PATH, resolved.
func (p *planner) programs(name string) (found []string) {
	for _, dir := range p.searchPath() {
		if file := p.trusted(dir + "/" + name); p.tree.kind(file) == pathcheck.File {
			found = append(found, file)
		}
	}
	return found
}
