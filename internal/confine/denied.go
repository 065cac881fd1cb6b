package confine

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// A glob is searched for breadth first, within bounds for each place where a search starts.
type bounds struct{ depth, directories, entries int }

var (
	// thorough is for denied globs.
	thorough = bounds{64, 2048, 100_000}
	// quick is for what is only better found than not, and costs the same in a
	// tree of any size. It finds a/b/c/.env.
	quick = bounds{4, 128, 20_000}
)

// anyDepth is the depth of a glob with "**".
const anyDepth = math.MaxInt

// unsearched reports whether a directory is usually vast, and not the user's own work.
func unsearched(name string) bool {
	switch name {
	case gitlayout.Name, "node_modules", ".venv", "venv", "__pycache__", "target", "vendor", ".cache":
		return true
	}
	return false
}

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
		if !p.search(start, depth, thorough, p.examine) {
			p.unfinished = max(p.unfinished, start) // the same one each time
		}
	}
	for _, project := range slices.Compact(projects) {
		if depths[project] != anyDepth { // for the guard's own files, which any directory may have
			p.search(project, anyDepth, quick, p.examine)
		}
	}
}

// PrivateFiles returns the private files that a quick search finds. dir is where the command starts.
func (s *Sandbox) PrivateFiles(dir string) (files []string) {
	p := &planner{Sandbox: s, place: s.terms.Place}
	p.roots.Writable = p.anchorAll(s.grants.Writable)
	starts := p.projects(p.tree.resolve(dir))
	for _, pattern := range s.grants.Private {
		if pattern.Glob == "" {
			files = append(files, pattern.Path)
		} else if pattern.Path != "/" {
			starts = append(starts, pattern.Path)
		}
	}
	slices.Sort(starts)
	for _, start := range slices.Compact(starts) {
		p.search(start, anyDepth, quick, func(file string) bool {
			isPrivate := s.terms.Policy.IsPrivate(file)
			if isPrivate {
				files = append(files, file)
			}
			return !isPrivate
		})
	}
	return files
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
		return slices.Contains(shared, root) || within(root, []string{"/dev", "/proc"}) ||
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
	excepts := slices.ContainsFunc(p.grants.Excepted, func(pattern policy.Grant) bool {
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

// search examines each path, and goes on beneath it if that says so. It reports
// whether it reached the given depth everywhere.
func (p *planner) search(start string, depth int, limit bounds, examine func(file string) bool) (finished bool) {
	level, directories, entries := []string{start}, 0, 0
	for reached := 0; reached < depth && len(level) > 0; reached++ {
		if depth == anyDepth && reached == limit.depth {
			return false
		}
		var next []string
		for _, dir := range level {
			if directories++; directories > limit.directories || entries >= limit.entries {
				return false
			}
			listed := p.list(dir, limit.entries-entries)
			entries += len(listed)
			for _, entry := range listed {
				if file := strings.TrimSuffix(dir, "/") + "/" + entry.Name(); examine(file) && entry.IsDir() && !unsearched(entry.Name()) {
					next = append(next, file)
				}
			}
		}
		slices.Sort(next) // so that each call stops at the same place
		level = next
	}
	return entries < limit.entries
}

// examine deals with a path that the search met, and reports whether to go on beneath it.
func (p *planner) examine(file string) bool {
	if p.terms.Policy.Denies(file) {
		p.hide(file)
		return false
	}
	if p.terms.Policy.HasProtectedName(file) && within(file, p.Writable) {
		p.guard(file)
	}
	return true
}

func (p *planner) list(dir string, most int) []fs.DirEntry {
	// os.Open would spend five more system calls on trying to poll it.
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		// A command could close a directory of ours to the search, and the next one open it again.
		var stat syscall.Stat_t
		if errors.Is(err, fs.ErrPermission) && (syscall.Lstat(dir, &stat) != nil || int(stat.Uid) == os.Geteuid()) {
			p.Hidden = append(p.Hidden, dir)
		}
		return nil
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	entries, _ := file.ReadDir(most) // an empty one ends in an error
	return entries
}
