package policy

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/pathcheck"
)

// isHarnessFile reports whether a file tool asks for one of the harness's own
// working files, such as a plan, and the file lacks nothing but a root. A
// denied, read-only or protected path stays refused.
func (c *checker) isHarnessFile(file File) bool {
	if file.Remove || len(c.harness.Writable)+len(c.harness.Readable) == 0 {
		return false
	}
	// Links beneath the harness's directory are not its doing, so they widen nothing.
	resolved, err := pathcheck.Resolve(c.dir, file.Path)
	if err != nil || !c.isInHarnessFolder(resolved, file.Write) {
		return false
	}
	a := c.accessOf(file)
	v, _ := c.permit(resolved, a.Op)
	names, _ := c.tree.Resolve(a.Dir, strings.TrimRight(file.Path, "/"), false)
	throughLink := !slices.Equal(names, []string{resolved})
	return v.is(PathOutside) && !throughLink
}

// GrantsForHarness returns the grants with which a command reads a harness's skills, plugins,
// memory and saved output. What the policy already covers stays as the policy has it.
func (p *Engine) GrantsForHarness(harness *harnessfiles.Files, command string) (grants []config.Grant) {
	readable := harness.ReadableBy(command, p.config.Place)
	for _, link := range harness.LinkedSkills(p.config.Place) {
		if skill, ok := p.followToSkill(link); ok {
			readable = append(readable, skill)
		}
	}
	for _, file := range readable {
		if v, _ := p.permit(file, effects.Read); v.is(PathOutside) && len(p.config.Sources) > 0 {
			grants = append(grants, config.Grant{Key: config.ReadOnlyPaths, Text: file})
		}
	}
	return grants
}

// followToSkill returns the folder that a link leads to, if that has a SKILL.md
// and the agent cannot have made any link on the way.
func (p *Engine) followToSkill(link string) (skill string, ok bool) {
	usersLinksOnly := pathcheck.View(func(file string) ([]pathcheck.Entry, error) {
		entry, err := pathcheck.Lstat(file)
		if entry.Kind == pathcheck.Link && p.mayBeWritten(file) {
			err = fs.ErrPermission
		}
		return []pathcheck.Entry{entry}, err
	})
	found, err := usersLinksOnly.Resolve("/", link, true)
	if err != nil {
		return "", false
	}
	manifest, _ := pathcheck.Lstat(found[0] + "/SKILL.md")
	return found[0], manifest.Kind == pathcheck.File || manifest.Kind == pathcheck.Link
}

// mayBeWritten reports whether a command, or only a script, may write a file.
func (p *Engine) mayBeWritten(file string) bool {
	access, _ := p.roots.Permit(file)
	forScripts := new(config.Resolver).All(p.config.List(config.Writable))
	return access == pathcheck.Writable || slices.ContainsFunc(forScripts, func(root string) bool { return pathcheck.Within(file, root) })
}

func (c *checker) isInHarnessFolder(file string, write bool) bool {
	root, err := pathcheck.Resolve("/", c.harness.WorkDir(c.config.Place))
	name, inside := strings.CutPrefix(file, root+"/")
	if err != nil || !inside {
		return false
	}
	if matchesAny(c.harness.Writable, name) {
		return true
	}
	for ; !write && name != "."; name = path.Dir(name) {
		if matchesAny(c.harness.Readable, name) {
			return true
		}
	}
	return false
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := doublestar.Match(pattern, name) // the patterns are constants
		return matched
	})
}
