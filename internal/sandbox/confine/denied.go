package confine

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// hideDenied finds what denied_paths covers. dir is where the command starts.
func (p *planner) hideDenied(dir string) {
	depths := map[string]int{}
	projects := p.projects(dir)
	for _, pattern := range p.grants.Denied {
		root := p.anchor(pattern.Name)
		if pattern.Glob == "" || pattern.Glob == "**" {
			p.hide(root)
		}
		deep := strings.Contains(pattern.Glob, "**")
		switch {
		case pattern.Glob != "" && !deep:
			depths[root] = max(depths[root], strings.Count(pattern.Glob, "/")+1)
		case deep && root != "/":
			depths[root] = anyDepth
		}
		for _, project := range projects {
			if deep && pathcheck.Within(project, root) {
				depths[project] = anyDepth
			}
		}
	}
	for _, grant := range slices.Concat(p.Readable, p.Writable) {
		p.hide(grant)
	}
	for start, depth := range depths {
		if !p.searchGuarded(start, depth, thorough) {
			p.unfinished = max(p.unfinished, start) // the same one each time
		}
	}
	for _, project := range slices.Compact(projects) {
		if depths[project] != anyDepth { // for the guard's own files, which any directory may have
			p.searchGuarded(project, anyDepth, quick)
		}
	}
}

// projects returns the directories that hold the user's work: the roots, but
// for the system's and the temporary ones, and where shellguard and the command start.
func (p *planner) projects(dir string) []string {
	shared := []string{"/", "/tmp", "/var/tmp", p.tree.resolve(p.place.Getenv("TMPDIR"))}
	for _, name := range systemPaths {
		shared = append(shared, p.tree.resolve(name))
	}
	roots := slices.Concat(p.roots.Writable, p.roots.ReadOnly)
	projects := slices.DeleteFunc(slices.Clone(roots), func(root string) bool {
		return slices.Contains(shared, root) || within(root, []string{"/dev", "/proc", "/sys"}) ||
			p.tree.kind(root) != pathcheck.Dir || gitlayout.EnclosingGitDir(root) != ""
	})
	for _, start := range []string{p.place.Dir, dir} {
		if within(start, roots) {
			projects = append(projects, start)
		}
	}
	slices.Sort(projects)
	return projects
}

// hide covers a path if it is denied, leaving out what an exception names beneath it.
func (p *planner) hide(file string) {
	if p.tree.kind(file) == pathcheck.Missing || !p.terms.Policy.Denies(file) {
		return
	}
	excepts := slices.ContainsFunc(p.grants.Excepted, func(pattern policy.PathEntry) bool {
		return pattern.Path != "/" && pathcheck.Within(pattern.Path, file)
	})
	var children []string
	if p.tree.kind(file) == pathcheck.Dir {
		// git would commit an empty directory's files as deleted, but refuses to commit a device.
		if excepts || p.Namespaces && p.mayBeTracked(file) {
			children = p.tree.children(file)
		}
		if !excepts && len(children) > 0 {
			p.guarded = append(p.guarded, file)
		}
	}
	if len(children) == 0 {
		p.Hidden = append(p.Hidden, file)
	}
	for _, child := range children {
		p.hide(child)
	}
}

// searchGuarded hides the denied paths and guards the protected ones that a search
// finds. It reports whether the search reached the given depth everywhere.
func (p *planner) searchGuarded(start string, depth int, limit bounds) (finished bool) {
	defer p.listings().save()
	return search{listings: p.listings(), limit: limit, skips: unsearched, found: p.examine, closed: p.hideClosed}.from(start, depth)
}

// examine deals with a path that the search met, and reports whether to go on beneath it.
func (p *planner) examine(file string) bool {
	if p.terms.Policy.Denies(file) {
		p.hide(file)
		return false
	}
	if top, ok := strings.CutSuffix(file, "/"+gitlayout.Name); ok {
		p.noteRepository(top)
	}
	if p.terms.Policy.HasProtectedName(file) && within(file, p.Writable) {
		p.guard(file)
	}
	return true
}

// hideClosed covers a directory that the user has closed. Otherwise one command
// could close it to the search, and the next one open it again.
func (p *planner) hideClosed(dir string) { p.Hidden = append(p.Hidden, dir) }
