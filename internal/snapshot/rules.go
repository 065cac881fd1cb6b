package snapshot

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/pathcheck"
)

// The modes.
const (
	Strict     = "strict"
	Restricted = "restricted"
	Open       = "open"
)

// DefaultIgnore is the noise that is neither saved, compared nor deleted.
var DefaultIgnore = []string{"__pycache__", ".pytest_cache", "node_modules"}

// Rules say what may change. Their paths are relative to the root.
type Rules struct {
	Mode          string   `json:"mode"`
	Allow         []string `json:"allow,omitempty"`
	Deny          []string `json:"deny,omitempty"`
	AllowNewFiles bool     `json:"allow_new_files,omitempty"`
	// Ignore has globs for names at any depth, and, with a slash in them, for paths.
	Ignore     []string `json:"ignore,omitempty"`
	NoExec     []string `json:"no_exec,omitempty"`
	LockParent bool     `json:"lock_parent,omitempty"`
}

// anchored returns the rules with absolute patterns made relative to root,
// and with what a denied link leads to denied as well.
func (r Rules) anchored(root string) (Rules, error) {
	r.Allow, r.Deny, r.Ignore = slices.Clone(r.Allow), slices.Clone(r.Deny), slices.Clone(r.Ignore)
	for _, list := range [][]string{r.Allow, r.Deny, r.Ignore} {
		for i, text := range list {
			var inside bool
			if list[i], inside = relativePattern(root, text); !inside {
				return r, fmt.Errorf("%s is outside the root %s, where nothing is saved or reverted", text, root)
			}
		}
	}
	for _, text := range r.Deny {
		fixed, wild := path.Clean(text), ""
		if strings.ContainsAny(text, wildcards) {
			fixed, wild = doublestar.SplitPattern(fixed)
		}
		resolved, err := pathcheck.Resolve(root, fixed)
		if target, inside := relative(root, resolved); err == nil && inside && target != fixed {
			r.Deny = append(r.Deny, path.Join(escapeWildcards(target), wild))
		}
	}
	return r, nil
}

func relativePattern(root, text string) (string, bool) {
	if !filepath.IsAbs(text) {
		return text, true
	}
	// The root may be spelled through a link, as $PWD often is.
	for head := path.Clean(text); ; head = path.Dir(head) {
		if resolved, err := pathcheck.Resolve("/", head); err == nil && resolved == root {
			rest, _ := relative(head, path.Clean(text))
			return "./" + rest, true
		}
		if head == "/" {
			return text, false
		}
	}
}

// relative returns the path from root to a resolved name, if it lies inside.
func relative(root, name string) (string, bool) {
	if !pathcheck.Within(name, root) {
		return "", false
	}
	return path.Clean("./" + name[len(root):]), true
}

// A matcher is rules, ready to be asked about paths.
type matcher struct {
	Rules
	allow, deny, ignoredNames, ignoredPaths patterns
}

func (r Rules) matcher() *matcher {
	m := &matcher{Rules: r, allow: compile(r.Allow), deny: compile(r.Deny)}
	for _, text := range r.Ignore {
		if strings.Contains(strings.TrimRight(text, "/"), "/") {
			m.ignoredPaths = append(m.ignoredPaths, compile([]string{text})...)
		} else {
			m.ignoredNames = append(m.ignoredNames, compile([]string{text})...)
		}
	}
	return m
}

// onIgnoreList reports whether the list matches an entry itself.
func (m *matcher) onIgnoreList(dir, name string) bool {
	return m.ignoredNames.match(name) || len(m.ignoredPaths) > 0 && m.ignoredPaths.match(join(dir, name))
}

// ignores reports whether a path is noise: in or beneath the list, and not denied.
func (m *matcher) ignores(path string) bool {
	for above := path; above != "."; above = parentOf(above) {
		if m.onIgnoreList(split(above)) {
			return !m.deny.cover(path)
		}
	}
	return false
}

// permits judges a change by its path alone.
func (m *matcher) permits(path string, created bool) bool {
	switch {
	case m.Mode == Open:
		return true
	case m.deny.cover(path):
		return false
	case created && m.AllowNewFiles:
		return true
	}
	return m.Mode == Restricted && (len(m.allow) == 0 || m.allow.cover(path))
}
