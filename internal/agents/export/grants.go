// Package export has a harness's own sandbox hold commands to the policy. It
// translates a policy into [Grants], keeps those in the harness's settings, and
// finds out whether they are in force. Each harness supplies a [Format].
package export

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/hosts"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// Grants are a policy in the terms that the harnesses' sandboxes share.
// A path is absolute, or is "." or begins with "./" for the folder where the harness starts.
type Grants struct {
	Writable []string `json:"writable,omitempty"`
	// ReadOnly lie inside what is writable.
	ReadOnly []string `json:"read_only,omitempty"`
	// GitDirs are the writable ones, for a harness that must be told of each. It keeps their hooks and settings read-only.
	GitDirs []string `json:"git_dirs,omitempty"`
	// Denied may have wildcards.
	Denied []string `json:"denied,omitempty"`
	// Hosts has "*" for any.
	Hosts       []string `json:"hosts,omitempty"`
	DeniedHosts []string `json:"denied_hosts,omitempty"`
	// Temp grants the temporary folder, and Loopback this machine's own servers.
	Temp     bool `json:"temp,omitempty"`
	Loopback bool `json:"loopback,omitempty"`
	// ProjectsAddHosts says that some project's settings have further hosts.
	ProjectsAddHosts bool `json:"projects_add_hosts,omitempty"`

	// Alone is set for settings that must do without shellguard's hook.
	Alone *Variables `json:"-"`
}

// Variables are the hidden ones: the Names that are set now, and the Patterns for all.
type Variables struct{ Names, Patterns []string }

func (g *Grants) opening() []*[]string { return []*[]string{&g.Writable, &g.GitDirs, &g.Hosts} }

func (g *Grants) closing() []*[]string {
	return []*[]string{&g.ReadOnly, &g.Denied, &g.DeniedHosts}
}

func (g *Grants) lists() []*[]string { return append(g.opening(), g.closing()...) }

// without returns the entries that other lacks.
func (g Grants) without(other Grants) (rest Grants) {
	for i, list := range g.lists() {
		for _, entry := range *list {
			if !slices.Contains(*other.lists()[i], entry) {
				*rest.lists()[i] = append(*rest.lists()[i], entry)
			}
		}
	}
	return rest
}

func hasEntries(lists []*[]string) bool {
	return slices.ContainsFunc(lists, func(list *[]string) bool { return len(*list) > 0 })
}

// narrows reports whether the grants close something that earlier ones left open.
func (g Grants) narrows(earlier Grants) bool {
	added, removed := g.without(earlier), earlier.without(g)
	return hasEntries(added.closing()) || hasEntries(removed.opening()) || earlier.Temp && !g.Temp || earlier.Loopback && !g.Loopback
}

// A translation is a policy's grants, and what could not be put in their terms.
type translation struct {
	Grants
	call.Setup
	format *Format
	// leftOut are granted by the policy alone.
	leftOut []string
	// lack, if set, is something that the policy closes, and the grants cannot.
	lack error
}

// logins are the harnesses' own, which no root of a policy covers.
var logins = map[*harnessfiles.Files]string{
	&harnessfiles.Claude: ".credentials.json", &harnessfiles.Codex: "auth.json", &harnessfiles.Gemini: "oauth_creds.json",
}

func (f *Format) translate(s call.Setup) *translation {
	t, permissions := &translation{Setup: s, format: f}, s.Policy.Permissions()
	t.addWritable(permissions)
	if r := s.Config.Repository; f.NeedsGitDirs && r.CommonDir != "" && t.admitsWriting(r.CommonDir) {
		t.GitDirs = []string{r.CommonDir, r.GitDir}
	}
	t.addReadOnly(permissions)
	t.addPrivate(permissions)
	t.addDenied(permissions)
	t.addHosts(permissions)
	for _, list := range t.lists() {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	if permissions.OnlyListedPrograms {
		t.lack = fmt.Errorf("it cannot keep a script to the listed programs, as %s asks", config.OnlyAllowedCommands)
	}
	return t
}

// relative spells a path inside the harness's folder in the way that holds for every project.
func (t *translation) relative(file string) string {
	if file = path.Clean(file); pathcheck.Within(file, t.Config.Dir) {
		return "." + strings.TrimPrefix(file, t.Config.Dir)
	}
	return file
}

func (t *translation) absolute(file string) string {
	if path.IsAbs(file) {
		return file
	}
	return path.Join(t.Config.Dir, file)
}

// isWritable reports whether a path lies in what has been granted so far.
func (t *translation) isWritable(file string) bool {
	return slices.ContainsFunc(t.Writable, func(root string) bool { return pathcheck.Within(t.absolute(file), t.absolute(root)) })
}

func usesTemplate(e policy.PathEntry, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(e.Entry, "{{"+name+"}}") })
}

func (t *translation) addWritable(p policy.Permissions) {
	var roots []string
	for _, e := range p.Writable {
		switch {
		case e.Entry == "{{runtime.tmp}}":
			t.Temp = true
		case !usesTemplate(e, "project.root", "runtime.cwd") || pathcheck.Within(e.Name, t.Config.Dir):
			roots = append(roots, e.Name)
		case pathcheck.Within(t.Config.Dir, e.Name): // the harness has started further down
			roots = append(roots, t.Config.Dir)
		}
	}
	own := confine.Describe(t.SandboxTerms())
	caches, onPath := own.Caches()
	t.ReadOnly = onPath
	if tools := own.Tools(); tools != "" && t.Config.Dir != anyProject {
		roots = append(roots, tools)
	}
	for _, root := range slices.Concat(roots, caches) {
		switch root = t.relative(root); {
		case pathcheck.Within(root, "/dev"): // a harness provides the devices itself
		case strings.ContainsAny(root, "*?[]{}"):
			t.leftOut = append(t.leftOut, root+", whose name would be read as a pattern")
		default:
			t.Writable = append(t.Writable, root)
		}
	}
}

func (t *translation) addReadOnly(p policy.Permissions) {
	// That these cannot be written is how a command sees that it is in the sandbox.
	t.ReadOnly = append(t.ReadOnly, t.Config.ConfigDir(), t.Config.StateDir())
	for _, e := range p.ReadOnly {
		if t.isWritable(e.Name) && !usesTemplate(e, "runtime.venv") {
			t.ReadOnly = append(t.ReadOnly, t.relative(e.Name))
		}
	}
	for _, file := range t.Policy.Protected() {
		switch {
		case !t.isWritable(file):
		case path.IsAbs(t.relative(file)) && isAbsent(file): // Codex would not start, for want of a place to cover
		case path.Base(file) == config.ProjectFile: // a change to it grants nothing, and a cover over an absent one would not load
		case t.Policy.HasProtectedName(file) && t.format.CoversOnlyExisting:
			t.coverIfPresent(file)
		default:
			t.ReadOnly = append(t.ReadOnly, t.relative(file))
		}
	}
	for _, file := range t.Policy.StartupFiles() {
		t.coverIfPresent(new(config.Resolver).Resolve(file))
	}
	// A harness sees to these itself. A cover over absent ones would make a folder look like a repository.
	t.ReadOnly = slices.DeleteFunc(t.ReadOnly, func(file string) bool { return file == "./.git/hooks" })
}

// coverIfPresent names a file by its whole path, which binds only commands. A harness guards its own folder.
func (t *translation) coverIfPresent(file string) {
	if t.isWritable(file) && !isAbsent(file) && !pathcheck.Within(file, t.absolute(t.format.ProjectDir)) {
		t.ReadOnly = append(t.ReadOnly, file)
	}
}

func isAbsent(file string) bool {
	_, err := os.Lstat(file)
	return err != nil
}

func (t *translation) addDenied(p policy.Permissions) {
	c := t.Config
	t.Denied = append(t.Denied, c.StateDir()+"/workspace") // the checkpoints have copies of private files
	for files, login := range logins {
		t.Denied = append(t.Denied, files.Dir(c.Place)+"/"+login)
	}
	for _, e := range p.Denied {
		name, isAnywhere := strings.CutPrefix(e.Glob, "**/")
		switch {
		case strings.Contains(e.Glob, "{"):
			t.lack = fmt.Errorf("it takes no braces, as in the denied path %s", e.Entry)
		case e.Name != "/" || !isAnywhere:
			t.Denied = append(t.Denied, t.relative(path.Join(e.Name, e.Glob)))
		case strings.ContainsAny(name, "*?["):
			t.Denied = append(t.Denied, "./"+e.Glob)
		default:
			t.Denied = append(t.Denied, "./"+e.Glob, c.Home+"/"+name)
		}
	}
	// A cover cannot be laid inside another.
	all := slices.Clone(t.Denied)
	t.Denied = slices.DeleteFunc(t.Denied, func(file string) bool {
		return slices.ContainsFunc(all, func(outer string) bool { return strings.HasPrefix(file, outer+"/") })
	})
}

// addPrivate denies the private files outside the roots that exist: those that the
// policy names, and those at the top of the home directory. shellguard's own sandbox grants none of them.
func (t *translation) addPrivate(p policy.Permissions) {
	var candidates []string
	for _, e := range p.Private {
		if e.Glob == "" {
			candidates = append(candidates, e.Name)
		} else if e.Name != "/" {
			matches, _ := filepath.Glob(path.Join(e.Name, e.Glob)) // the policy has the last word below
			candidates = append(candidates, matches...)
		}
	}
	inHome, _ := os.ReadDir(t.Config.Home) // what cannot be listed is left as it is
	for _, entry := range inHome {
		candidates = append(candidates, path.Join(t.Config.Home, entry.Name()))
	}
	var resolver config.Resolver
	granted := slices.Concat(p.Writable, p.ReadOnly, p.ToolsRead, p.ToolsWrite)
	for _, file := range candidates {
		if !t.Policy.IsPrivate(path.Join(resolver.Resolve(path.Dir(file)), path.Base(file))) || isAbsent(file) {
			continue
		}
		isGranted := slices.ContainsFunc(granted, func(e policy.PathEntry) bool { return pathcheck.Within(resolver.Resolve(file), e.Path) })
		if !isGranted {
			t.Denied = append(t.Denied, file)
		}
	}
}

func (t *translation) addHosts(p policy.Permissions) {
	if p.Offline {
		return
	}
	t.Loopback = true
	for _, text := range t.Config.Texts(config.DeniedDomains) {
		pattern, _ := hosts.ParsePattern(text) // it was checked when it was read
		switch {
		case pattern.IsEverything(): // then only its exceptions are admitted below
		case pattern.CoversEveryHost():
			t.lack = fmt.Errorf("it cannot close a port, as in the denied domain %s", text)
		case pattern.MayMatch(hosts.Target{Host: "localhost"}):
			t.Loopback = false
			if pattern.Port() != 0 {
				t.leftOut = append(t.leftOut, "every local port, since it cannot close only "+text)
			}
		default:
			t.DeniedHosts = append(t.DeniedHosts, withoutPort(text))
		}
	}
	if ports := t.Policy.ClosedProxyPorts(); t.Loopback && ports != nil {
		t.lack = fmt.Errorf(`it opens every local port, and your proxy on %d leads to any host; "localhost" in denied_domains closes them all`, ports[0])
	}
	listed := []string{"*"}
	if t.Config.Limits(config.AllowedDomains) {
		listed = t.Config.Texts(config.AllowedDomains)
	}
	for _, text := range listed {
		if withoutPort(text) == text && t.admitsHost(text) {
			t.Hosts = append(t.Hosts, text)
		} else {
			t.leftOut = append(t.leftOut, "the host "+text+", of which the policy opens only a part")
		}
	}
}

func withoutPort(pattern string) string {
	if i := strings.LastIndexByte(pattern, ':'); i > strings.LastIndexByte(pattern, ']') {
		return pattern[:i]
	}
	return pattern
}

// admitsHost puts a name, or a stand-in for those of a pattern, to the policy.
func (t *translation) admitsHost(pattern string) bool {
	name := strings.Trim(strings.Replace(pattern, "*", "any-name.invalid", 1), "[]")
	return !t.Policy.Permissions().Offline && t.Policy.CheckHost(name, 0).Decision == policy.Allow
}

// admitsWriting reports whether the policy lets programs write in a folder, or to a file.
func (t *translation) admitsWriting(file string) bool {
	resolved := new(config.Resolver).Resolve(t.absolute(file))
	roots := slices.Clone(t.Writable)
	for _, e := range t.Policy.Permissions().Writable {
		roots = append(roots, e.Name)
	}
	return slices.ContainsFunc(roots, func(root string) bool {
		return pathcheck.Within(resolved, new(config.Resolver).Resolve(t.absolute(root)))
	})
}

func (t *translation) variables() *Variables {
	var v Variables
	for _, entry := range t.Policy.HiddenVariables() {
		name, _, _ := strings.Cut(entry, "=")
		v.Names = append(v.Names, name)
	}
	slices.Sort(v.Names)
	for _, hiding := range t.Policy.Hidings() {
		v.Patterns = append(v.Patterns, hiding.Matches...)
	}
	return &v
}
