package snapshot

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = `*?[{\`

func escapeWildcards(name string) string {
	var escaped strings.Builder
	for _, r := range name {
		if strings.ContainsRune(wildcards+"]}", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// A pattern is a glob or a plain path, relative to the root.
type pattern struct {
	text string
	wild bool
}

type patterns []pattern

func compile(texts []string) (compiled patterns) {
	for _, text := range texts {
		compiled = append(compiled, pattern{foldCase(path.Clean(text)), strings.ContainsAny(text, wildcards)})
	}
	return compiled
}

func foldCase(name string) string {
	if runtime.GOOS == "darwin" { // whose usual file system ignores case
		return strings.ToLower(name)
	}
	return name
}

// match reports whether one of them matches name itself. A glob also matches
// its own text, since app/[id].js is most likely meant as a name.
func (ps patterns) match(name string) bool {
	name = foldCase(name)
	for _, p := range ps {
		if p.text == name || p.wild && name != "." && doublestar.MatchUnvalidated(p.text, name) {
			return true
		}
	}
	return false
}

// cover reports whether one of them matches name or a directory above it.
func (ps patterns) cover(name string) bool {
	for ; len(ps) > 0; name = parentOf(name) {
		if ps.match(name) {
			return true
		}
		if name == "." {
			break
		}
	}
	return false
}

// reachInto reports whether one of them might match something beneath dir.
func (ps patterns) reachInto(dir string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool {
		rest := p.text
		for name := range strings.SplitSeq(foldCase(dir), "/") {
			part, deeper, more := strings.Cut(rest, "/")
			if part == "**" || strings.Count(part, "{") != strings.Count(part, "}") { // either may span directories
				return true
			}
			if !more || part != name && !doublestar.MatchUnvalidated(part, name) {
				return false
			}
			rest = deeper
		}
		return true
	})
}
