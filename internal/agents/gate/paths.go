package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// under joins without cleaning, as ".." must wait until links are followed.
func under(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return dir + "/" + name
}

// contain resolves name from dir, and fails unless it stays in the workspace.
func contain(workspace, dir, name string) (string, error) {
	resolved, err := pathcheck.Resolve(workspace, under(dir, name))
	if err == nil && !pathcheck.Within(resolved, workspace) {
		err = fmt.Errorf("path %s escapes workspace %s", quote(name), quote(workspace))
	}
	return resolved, err
}

// objectToPath says why a path that the file names may not be used, or "".
// A policy that grants paths decides; without one, the path stays inside Dir.
func (g *gate) objectToPath(key string, value *node, l launch) string {
	if !value.isScalar() {
		g.refuse(value, key, "a path")
	}
	name := value.text()
	if name == "" {
		return ""
	}
	if strings.Contains(name, "{{") || strings.Contains(name, "$") || strings.HasPrefix(name, "~") {
		return "where the path " + quote(name) + " leads is not known until it is run"
	}
	dirs := l.dirs
	if key == "cwd" {
		dirs = nil
	}
	byPolicy := g.Policy != nil && len(g.Policy.Permissions().Writable) > 0
	var why string
	for _, dir := range append([]string{""}, dirs...) {
		dir = under(g.Dir, dir)
		if _, err := contain(g.Dir, dir, name); err != nil && (g.Contain || !byPolicy) {
			return err.Error()
		}
		if byPolicy {
			file := policy.File{Path: name, Write: among(writtenPathKeys, key)}
			why = cmp.Or(why, refusal(g.Policy.Check(policy.Request{Dir: dir, Files: []policy.File{file}})))
		}
	}
	return why
}
