package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// protectedNames are the guard's own files and the harnesses' hook settings. No
// command may change a path that ends in one, or anything beneath it.
var protectedNames = sync.OnceValue(func() []string {
	return append([]string{config.ProjectFile}, harnessfiles.SettingsNames()...)
})

func (p *Engine) isProtected(file string) bool {
	folded := foldCase(file) + "/"
	hasName := func(name string) bool {
		return strings.Contains(folded, name) && strings.Contains(folded, "/"+name+"/") // the first test only saves time
	}
	return slices.ContainsFunc(protectedNames(), hasName) || p.isProtectedPath(file)
}

func (p *Engine) isProtectedPath(file string) bool {
	return slices.ContainsFunc(p.protected(), func(root string) bool { return pathcheck.Within(file, root) })
}

// protectedPaths returns, resolved, the policy files, shellguard's binaries and
// state, and where protectedNames lead from the project and the home directory.
// They need not exist.
func (p *Engine) protectedPaths() []string {
	c := p.config
	names := []string{c.ConfigDir(), c.StateDir(), filepath.Dir(config.AdminFile)}
	if log := c.Value(config.AuditPath).Path; log != "" {
		names = append(names, log, log+config.RotatedSuffix)
	}
	names = slices.Concat(names, ownBinaries(), harnessfiles.SettingsElsewhere(c.Place))
	for _, e := range c.List(config.ProtectedPaths) {
		names = append(names, e.Path)
	}
	for _, root := range p.roots.Writable {
		if hooks := p.protectedHooksOf(root); hooks != "" {
			repository, _ := gitlayout.At(root)
			names = append(append(names, hooks), repository.MovedHooks(c.Home)...)
		}
	}
	bases := []string{c.Dir, c.Home}
	if c.ProjectRoot != "" && c.ProjectRoot != c.Dir {
		bases = append(bases, c.ProjectRoot)
	}
	for _, source := range c.Sources {
		names = append(names, source.File)
		if source.Role == config.FromProject && !slices.Contains(bases, filepath.Dir(source.File)) {
			bases = append(bases, filepath.Dir(source.File))
		}
	}
	for _, base := range bases {
		for _, name := range protectedNames() {
			names = append(names, base+"/"+name)
		}
	}
	return withLinks(names)
}

// projectHooks, as an entry of protected_paths, covers every repository that is granted for writing too.
const projectHooks = "{{project.root}}/.git/hooks"

// protectedHooksOf returns the hooks of the repository whose top is at root, if the policy protects hooks.
func (p *Engine) protectedHooksOf(root string) string {
	if !slices.Contains(p.config.Texts(config.ProtectedPaths), projectHooks) {
		return ""
	}
	if repository, _ := gitlayout.At(root); repository.CommonDir != "" {
		return repository.HooksDir()
	}
	return ""
}

// isProtectedHook reports whether a file is among the hooks of the repository that holds it, granted or not.
func (p *Engine) isProtectedHook(file string) bool {
	top, _, isInGit := strings.Cut(file, "/"+gitlayout.Name+"/")
	if !isInGit {
		return false
	}
	hooks := p.protectedHooksOf(top)
	return hooks != "" && pathcheck.Within(file, hooks)
}

// WhyProtected says what a resolved path is that no command may change, as in "x, one of the guard's own files".
func (p *Engine) WhyProtected(file string) string {
	isInside := func(dir string) bool { return pathcheck.Within(file, dir) }
	if p.isProtectedHook(file) || slices.ContainsFunc(p.config.Repository.MovedHooks(p.config.Home), isInside) {
		return "among git's hooks, which run later outside any guard"
	}
	for _, e := range p.config.List(config.ProtectedPaths) {
		covers := func(root string) bool { return pathcheck.Within(file, root) }
		if slices.ContainsFunc(withLinks([]string{e.Path}), covers) {
			return "listed in protected_paths (" + e.Text + ")"
		}
	}
	return "one of the guard's own files"
}

func (p *Engine) onlyForUser(file string) *violation {
	return &violation{code: PathProtected, why: p.WhyProtected(file), hint: "Only the user may change it. Tell them what you need."}
}

func ownBinaries() []string {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	names := []string{self, os.Args[0]} // a hook may start it through a link
	for _, sibling := range []string{"shellguard", "shellguard-mcp"} {
		file := filepath.Join(filepath.Dir(self), sibling)
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			names = append(names, file)
		}
	}
	return names
}

// withLinks resolves the absolute names. A final link must stay, as well as what it leads to.
func withLinks(names []string) (paths []string) {
	var r config.Resolver
	for _, name := range names {
		if !filepath.IsAbs(name) {
			continue
		}
		target := r.Resolve(name)
		paths = append(paths, target)
		if target != name {
			paths = append(paths, filepath.Join(r.Resolve(filepath.Dir(name)), filepath.Base(name)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// gitSettingsNames are the files of a repository that can name a program for git to run.
var gitSettingsNames = []string{"config", "config.worktree", "commondir"}

// checkGitSettings asks before a file tool changes one, if the repository's hooks are closed: it
// is another way to the same end. What a confined command sets there is vetted afterwards.
func (c *checker) checkGitSettings(file File) {
	resolved, err := pathcheck.Resolve(c.dir, file.Path)
	gitDir := gitlayout.EnclosingGitDir(resolved)
	if err != nil || !file.Write || gitDir == "" || !slices.Contains(gitSettingsNames, foldCase(filepath.Base(resolved))) {
		return
	}
	if hooks, _ := c.permit(gitDir+"/hooks", effects.Write); !hooks.is(PathProtected) && !hooks.is(PathReadOnly) {
		return
	}
	c.report(partial.Span{}, Finding{
		Decision: Ask, Code: PathProtected, Subject: resolved,
		Message: fmt.Sprintf("the tool would write %s, which can make git run a program outside any guard", quote(resolved)),
		Hint:    "Use git config or git remote in the shell.",
	})
}
