package policy

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/pathcheck"
)

// A denial is an entry of denied_paths, resolved.
type denial struct {
	settings.Pattern
	root    string
	literal string // text that any match contains
}

func denials(patterns []settings.Pattern, r *settings.Resolver) []denial {
	resolved := make([]denial, 0, len(patterns))
	for _, pattern := range patterns {
		d := denial{Pattern: pattern, root: r.Resolve(pattern.Name)}
		d.Glob = foldCase(d.Glob)
		rest := strings.TrimLeft(d.Glob, "*/")
		d.literal = strings.TrimSuffix(rest[:strings.IndexAny(rest+"*", `*?[{\`)], "/")
		resolved = append(resolved, d)
	}
	return resolved
}

// foldCase makes names compare as they do on the system's usual file system.
func foldCase(name string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(name)
	}
	return name
}

// covers reports whether the entry matches file or a directory above it.
func (d *denial) covers(file string) bool {
	if !pathcheck.Within(file, d.root) {
		return false
	}
	if d.Glob == "" {
		return true
	}
	rest := foldCase(strings.TrimPrefix(file[len(d.root):], "/"))
	for ; strings.Contains(rest, d.literal); rest = rest[:max(0, strings.LastIndexByte(rest, '/'))] {
		if doublestar.MatchUnvalidated(d.Glob, rest) && (rest != "" || d.Glob == "**") {
			return true
		}
		if rest == "" {
			break
		}
	}
	return false
}

// deniedBy returns the entry of denied_paths that denies a resolved path, or "".
func (p *Policy) deniedBy(file string) string {
	for i := range p.denied {
		d := &p.denied[i]
		if !d.Except && d.covers(file) && !p.excepted(d, file) {
			return d.Entry
		}
	}
	return ""
}

// excepted reports whether an exception lifts d for file. One that matches by
// name anywhere does not open a directory that another entry closes, so
// "!**/.env.example" leaves ~/.ssh/.env.example denied.
func (p *Policy) excepted(d *denial, file string) bool {
	for i := range p.denied {
		e := &p.denied[i]
		if e.Except && e.Group == d.Group && e.covers(file) && (e.root != "/" || d.root == "/" || d.Glob != "" || !d.covers(path.Dir(file))) {
			return true
		}
	}
	return false
}

func (p *Policy) isProtected(file string) bool {
	folded := foldCase(file) + "/"
	return slices.ContainsFunc(settings.ProtectedNames, func(name string) bool {
		return strings.Contains(folded, name) && strings.Contains(folded, "/"+name+"/")
	}) || within(file, p.protected()) != ""
}

// beneath refuses a change to a whole directory that holds a guarded path.
func (c *checker) beneath(a effects.Access, dir string) *breach {
	if entry, err := pathcheck.Lstat(dir); err == nil && entry.Kind != pathcheck.Dir && !a.Places {
		return nil
	}
	guarded := slices.Concat(c.roots.ReadOnly, c.protected())
	for _, d := range c.denied {
		if d.Glob == "" && !d.Except {
			guarded = append(guarded, d.root)
		}
	}
	// named are the protected names that dir's own name begins, as .claude does.
	var named []string
	for _, name := range settings.ProtectedNames {
		guarded = append(guarded, path.Join(dir, name))
		for head := path.Dir(name); head != "."; head = path.Dir(head) {
			if strings.HasSuffix(foldCase(dir), "/"+head) {
				named = append(named, dir+name[len(head):])
			}
		}
	}
	for _, file := range append(guarded, named...) {
		if file == dir || !pathcheck.Within(file, dir) || !c.reaches(a, dir, file, slices.Contains(named, file)) {
			continue
		}
		if b, _ := c.permit(file, effects.Write); b != nil {
			return &breach{b.code, "which holds " + quote(file) + ", " + b.why, "Name the files or a subdirectory, or select them by name: find -name, grep --include, git ls-files '*.go'."}
		}
	}
	return nil
}

// reaches reports whether a change to all of dir would change the guarded file.
func (c *checker) reaches(a effects.Access, dir, file string, named bool) bool {
	rest := strings.TrimPrefix(file, strings.TrimSuffix(dir, "/"))
	switch {
	case a.From != nil:
		return slices.ContainsFunc(a.From, func(from string) bool { return c.tree.Exists(from + rest) })
	case a.Places && named:
		return true
	}
	if entry, err := pathcheck.Lstat(file); err == nil && entry.Kind == pathcheck.Missing {
		return false
	}
	return c.selects(a.Only, file, rest)
}

// selects reports whether a listing could name the guarded file, which is at
// rest beneath the listed directory, or a directory above it or anything in it.
func (c *checker) selects(only programs.Selection, file, rest string) bool {
	if only.SkipsGit && strings.Contains(rest, "/.git/") {
		return false
	}
	named := func(name string) bool {
		return only.Names == nil || slices.ContainsFunc(only.Names, func(pattern string) bool { return partial.Match(pattern, name) })
	}
	found := only.Containing == "" && slices.ContainsFunc(strings.Split(rest[1:], "/"), named)
	err := filepath.WalkDir(file, func(path string, entry fs.DirEntry, err error) error {
		c.searched++
		if found = found || err != nil || c.searched > maxSearched || named(entry.Name()) && c.mayHold(path, entry, only.Containing); found {
			return fs.SkipAll
		}
		return nil
	})
	return found || err != nil
}

func (c *checker) mayHold(path string, entry fs.DirEntry, text string) bool {
	if text == "" || entry.IsDir() {
		return text == ""
	}
	info, err := entry.Info()
	// What a denied file holds must not show, even in a verdict.
	if err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 || c.deniedBy(path) != "" {
		return true
	}
	c.searched += int(info.Size() >> 10)
	content, err := os.ReadFile(path)
	return err != nil || bytes.Contains(bytes.ToLower(content), []byte(strings.ToLower(text)))
}

// maxSearched bounds the look inside guarded directories; past it, a name is taken to match.
const maxSearched = 20_000

// Denies reports whether denied_paths denies a path that has been resolved.
func (p *Policy) Denies(resolved string) bool { return p.deniedBy(resolved) != "" }
