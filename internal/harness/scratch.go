package harness

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// A scratch says where a harness has its model keep working files, outside any project.
type scratch struct {
	// dir is under the home directory, unless variable moves it.
	dir, variable string
	// Patterns beneath it, with spaces between: of files, and of whole directories.
	writable, readable string
}

// excuse judges a refused call of a file tool again, without the scratch files
// that only lack a grant. It reports whether there were any.
func (s scratch) excuse(p *policy.Policy, r policy.Request) (_ policy.Verdict, excused bool) {
	root := s.root(p.Settings())
	rest := slices.DeleteFunc(slices.Clone(r.Files), func(file policy.File) bool {
		if root == "" || !s.holds(root, from(r.Dir, file.Path), file) {
			return false
		}
		alone := r
		alone.Files = []policy.File{file}
		return !slices.ContainsFunc(p.Check(alone).Findings, func(f policy.Finding) bool {
			return f.Code != policy.PathOutside && f.Code != policy.PathReadOnly
		})
	})
	switch len(rest) {
	case len(r.Files):
		return policy.Verdict{}, false
	case 0:
		return policy.Verdict{Decision: policy.Allow}, true
	}
	r.Files = rest
	return p.Check(r), true
}

// root returns the harness's directory free of links, or "". Links beneath it
// are not the harness's doing, so they widen nothing.
func (s scratch) root(place *settings.Settings) string {
	if s.dir == "" {
		return ""
	}
	dir := place.Getenv(s.variable)
	if home := place.Getenv("HOME"); dir == "" && home != "" {
		dir = home + "/" + s.dir
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	root, err := pathcheck.Resolve("/", dir)
	if err != nil {
		return ""
	}
	return root
}

func (s scratch) holds(root, name string, file policy.File) bool {
	resolved, err := pathcheck.Resolve("/", name)
	inner, inside := strings.CutPrefix(resolved, root+"/")
	// A link's own name may be denied, which a finding about its target would hide.
	entry, _ := pathcheck.Lstat(strings.TrimRight(name, "/"))
	if err != nil || !inside || entry.Kind == pathcheck.Link || file.Remove {
		return false
	}
	if matchesAny(s.writable, inner) {
		return true
	}
	for ; !file.Write && inner != "."; inner = path.Dir(inner) {
		if matchesAny(s.readable, inner) {
			return true
		}
	}
	return false
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are constants
		return matched
	})
}
