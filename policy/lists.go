package policy

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
)

// A listedPath is an entry with its links resolved. It includes all beneath it.
type listedPath struct {
	path  string
	entry *config.Entry
}

type pathList []listedPath

func resolvePaths(entries []*config.Entry, r *config.Resolver) pathList {
	list := make(pathList, 0, len(entries))
	for _, e := range entries {
		if e.Path != "" {
			list = append(list, listedPath{r.Resolve(e.Path), e})
		}
	}
	return list
}

func (l pathList) paths() []string {
	paths := make([]string, len(l))
	for i := range l {
		paths[i] = l[i].path
	}
	return paths
}

// holding returns the first entry that is file or lies above it, or nil.
func (l pathList) holding(file string) *listedPath {
	for i := range l {
		if pathcheck.Within(file, l[i].path) {
			return &l[i]
		}
	}
	return nil
}

// entryFor returns the highest layer's entry for exactly this path.
func (l pathList) entryFor(root string) *config.Entry {
	for _, listed := range slices.Backward(l) {
		if listed.path == root {
			return listed.entry
		}
	}
	return nil
}

func isBeneath(file, dir string) bool { return file != dir && pathcheck.Within(file, dir) }

// A pattern is an entry that may have wildcards, such as one of denied_paths.
type pattern struct {
	listedPath        // the part before any wildcard
	glob       string // the rest
	literal    string // text that any match contains, which saves most of the matching
	exceptions []*pattern
}

type patternList []*pattern

func resolvePatterns(entries []*config.Entry, r *config.Resolver) (list patternList) {
	exceptions := map[*config.Entry]*pattern{} // many entries share them
	for _, e := range entries {
		p := newPattern(e, r)
		for _, exception := range e.Exceptions {
			if exceptions[exception] == nil {
				exceptions[exception] = newPattern(exception, r)
			}
			p.exceptions = append(p.exceptions, exceptions[exception])
		}
		list = append(list, p)
	}
	return list
}

func newPattern(e *config.Entry, r *config.Resolver) *pattern {
	glob := foldCase(e.Glob)
	return &pattern{listedPath: listedPath{r.Resolve(e.Path), e}, glob: glob, literal: longestLiteral(glob)}
}

// longestLiteral returns a text that every match of a glob contains. It may be "".
func longestLiteral(glob string) (longest string) {
	if strings.Contains(glob, `\`) {
		return ""
	}
	if first, last := strings.IndexAny(glob, "[{"), strings.LastIndexAny(glob, "]}"); 0 <= first && first < last {
		glob = glob[:first] + "*" + glob[last+1:]
	}
	for text := range strings.FieldsFuncSeq(glob, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
		if len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// foldCase makes names compare as they do on the system's usual file system.
func foldCase(name string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(name)
	}
	return name
}

// matching returns the first entry that covers a resolved path and has no exception for it, or nil.
func (l patternList) matching(file string) *config.Entry {
	for _, p := range l {
		if p.covers(file) && !p.excepts(file) {
			return p.entry
		}
	}
	return nil
}

// covers reports whether the pattern matches file or a directory above it.
func (p *pattern) covers(file string) bool {
	if !pathcheck.Within(file, p.path) {
		return false
	}
	if p.glob == "" || p.glob == "**" {
		return true
	}
	rest := foldCase(strings.TrimPrefix(file[len(p.path):], "/"))
	for rest != "" && strings.Contains(rest, p.literal) {
		if doublestar.MatchUnvalidated(p.glob, rest) {
			return true
		}
		rest = rest[:max(0, strings.LastIndexByte(rest, '/'))]
	}
	return false
}

// excepts reports whether one of the pattern's exceptions lifts it for file. One
// that matches by name anywhere does not open a directory that is closed whole,
// so "!**/.env.example" leaves ~/.ssh/.env.example denied.
func (p *pattern) excepts(file string) bool {
	inClosedDirectory := p.glob == "" && p.path != "/" && p.covers(path.Dir(file))
	return slices.ContainsFunc(p.exceptions, func(exception *pattern) bool {
		matchesAnywhere := exception.path == "/"
		if matchesAnywhere && inClosedDirectory {
			return false
		}
		return exception.covers(file)
	})
}
