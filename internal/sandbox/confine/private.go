package confine

import (
	"math"
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/pathcheck"
)

// An Extent is how far to look for private files. Those that an earlier search has met always count.
type Extent int

// The extents.
const (
	Tops Extent = iota // only the top of each root, and where the command starts
	Near
	Everywhere
)

// A PrivateSearch finds the files that may hold secrets, as often as it is asked.
type PrivateSearch struct {
	*Sandbox
	// named are listed by their plain paths.
	named, starts []string
	// checkouts are searched to their ends, however large they are.
	checkouts []string
	hasRun    bool
}

// PrivateSearch returns the search for a command that starts in dir.
func (s *Sandbox) PrivateSearch(dir string) *PrivateSearch {
	p := &planner{Sandbox: s, place: s.terms.Place}
	p.roots.Writable, p.roots.ReadOnly = p.anchorAll(s.grants.Writable), p.anchorAll(s.grants.ReadOnly)
	search := &PrivateSearch{Sandbox: s, starts: p.projects(p.tree.resolve(dir))}
	for _, pattern := range s.grants.Private {
		if pattern.Glob == "" {
			search.named = append(search.named, pattern.Path)
		}
		if pattern.Path != "/" {
			search.starts = append(search.starts, pattern.Path)
		}
	}
	slices.Sort(search.starts)
	search.starts = slices.Compact(search.starts)
	if top := p.top(); !pathcheck.Within(p.tree.resolve(p.place.Home), top) {
		search.checkouts = append([]string{top}, s.terms.Worktrees...)
	}
	return search
}

// PrivateFiles returns all that a search finds. dir is where the command starts.
func (s *Sandbox) PrivateFiles(dir string) []string { return s.PrivateSearch(dir).Files(Everywhere) }

// Files returns them as they are now. Some may be gone.
func (p *PrivateSearch) Files(extent Extent) []string {
	if p.hasRun {
		p.listings().startRound()
	}
	p.hasRun = true
	limit := [...]bounds{Tops: {1, 1, quick.entries}, Near: quick, Everywhere: thorough}[extent]
	for _, start := range p.starts {
		all := search{listings: p.listings(), limit: limit, skips: isOthersWork, found: func(string) bool { return true }, closed: func(string) {}}
		if extent == Everywhere && slices.Contains(p.checkouts, start) {
			all.limit = bounds{math.MaxInt, math.MaxInt, math.MaxInt}
		}
		all.from(start, anyDepth)
	}
	if extent == Everywhere {
		p.listings().save()
	}
	return append(p.listings().notableFiles(), p.named...)
}

// isOthersWork reports whether a directory holds only installed packages, or git's own files.
func isOthersWork(name string) bool {
	return slices.Contains([]string{gitlayout.Name, "node_modules", "site-packages", ".venv", "__pycache__"}, name)
}

// SettingsFiles returns the files outside the project that tools take their settings from. They may hold a login.
func (s *Sandbox) SettingsFiles() (found []string) {
	for _, name := range toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.Logins }) {
		found = append(found, toolchains.Places(s.terms.Place, name)...)
	}
	found = append(found, "/etc/pip.conf", "/etc/npmrc", s.terms.Place.Getenv("PIP_CONFIG_FILE"))
	found = slices.Concat(found, toolchains.Places(s.terms.Place, "/.gitconfig"), toolchains.Places(s.terms.Place, "/.config/git/config"))
	if s.terms.Repository.CommonDir != "" {
		found = append(found, s.terms.Repository.ConfigFiles()...)
	}
	return append(found, names(s.grants.ToolsRead)...)
}
