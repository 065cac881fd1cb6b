package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// Project is where the harness started, which is what its relative paths start from.
const Project = "{{runtime.cwd}}"

// A pathRule is a source's decision about reading or writing the files that a glob covers.
type pathRule struct {
	*Entry
	glob   string // as in denied_paths
	writes bool
}

// Path applies an entry to reading, or to writing, the files that a glob covers.
func (d *Draft) Path(e *Entry, glob string, writes bool) {
	d.paths = append(d.paths, pathRule{e, glob, writes})
}

// EveryPath applies an entry about a file tool as a whole.
func (d *Draft) EveryPath(e *Entry, writes bool) {
	if writes && e.Decision != policy.Deny {
		d.editsPermitted = append(d.editsPermitted, e)
	}
	switch {
	case e.Grants():
		e.Remark("the project is open already, and " + Blanket)
	case e.Decision == policy.Ask:
		e.Remark("a policy does not ask inside the project; keep this in the harness's own settings")
	case writes:
		e.Used, d.ReadOnly = true, true
	default:
		d.Path(e, Project, false)
		d.DeniesOutside = true
	}
}

// FileFallback applies to files an entry about every tool, which rules for single tools may follow.
// It leaves the project readable, as the commands that are allowed must start there.
func (d *Draft) FileFallback(e *Entry) {
	if e.Decision == policy.Deny {
		d.editsDenied = append(d.editsDenied, e)
	}
	if !e.Grants() {
		e.Remark("a policy neither asks inside the project nor stops it being read; keep this in the harness's own settings")
	}
}

// WithdrawRoots drops the folders outside the project that earlier entries opened.
func (d *Draft) WithdrawRoots(later *Entry) {
	d.paths = slices.DeleteFunc(d.paths, func(p pathRule) bool {
		isRoot := p.Grants() && p.writes && !IsSpelledWithin(p.glob, Project)
		if isRoot {
			p.Remark("%s wins over it", later.text)
		}
		return isRoot
	})
}

// Anchor returns a path that is absolute, in the home directory or in the project.
func Anchor(name string) string {
	if rest, ok := strings.CutPrefix(name+"/", "$HOME/"); ok {
		name = "~/" + rest
	}
	switch first, rest, _ := strings.Cut(name, "/"); first {
	case "":
		return path.Clean(name)
	case "~":
		return Join("~", rest)
	}
	return Join(Project, name)
}

// Join keeps a leading "..", which path.Join would take out of the base.
func Join(base, name string) string {
	return strings.TrimSuffix(base+"/"+path.Clean(strings.TrimLeft(name, "/")), "/.")
}

func isGlob(text string) bool { return strings.ContainsAny(strings.TrimPrefix(text, Project), "*?[{") }

// absolute returns the path that text would name if the policy applied here.
func (d *Draft) absolute(text string) string {
	if rest, ok := strings.CutPrefix(text, Project); ok {
		return path.Join(d.Place.Dir, rest)
	}
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		return path.Join(d.Place.Home, rest)
	}
	return text
}

// Within reports whether one path would lie in another if the policy applied here.
func (d *Draft) Within(inner, outer string) bool {
	return pathcheck.Within(d.absolute(inner), d.absolute(outer))
}

func (d *Draft) settlePaths() {
	for _, denial := range d.editsDenied {
		if !slices.ContainsFunc(d.editsPermitted, func(e *Entry) bool { return e.outranks(denial) }) {
			d.ReadOnly = true
		}
	}
	key := config.AllowedPaths
	if d.ReadOnly {
		key = config.ReadOnlyPaths
	}
	d.lists[key] = []string{Project}
	for i := range d.paths {
		// An entry covers all beneath it.
		if dir, ok := strings.CutSuffix(d.paths[i].glob, "/**"); ok {
			d.paths[i].glob = cmp.Or(dir, "/")
		}
	}
	for _, p := range d.paths {
		if !p.Grants() {
			d.closePath(p)
		}
	}
	// Writable roots come first, as a read-only root inside one would take writing away.
	for _, writes := range []bool{true, false} {
		for _, p := range d.paths {
			if p.Grants() && p.writes == writes {
				d.openPath(p)
			}
		}
	}
}

func (d *Draft) closePath(p pathRule) {
	if p.Decision == policy.Ask {
		p.Remark("it is denied, as a policy does not ask about single paths")
	}
	glob := p.glob
	for !d.accepts(config.DeniedPaths, glob) && strings.Contains(glob[1:], "/") {
		glob = glob[:strings.LastIndexByte(glob, '/')]
		p.Remark("widened to the folder above, as denied_paths cannot spell it")
	}
	if p.writes && !isGlob(glob) {
		d.add(p.Entry, config.ProtectedPaths, glob)
		return
	}
	if p.writes {
		p.Remark("reading is denied too, as only denied_paths takes a pattern")
	}
	d.add(p.Entry, config.DeniedPaths, glob)
}

func (d *Draft) openPath(p pathRule) {
	key := config.ReadOnlyPaths
	if p.writes && !d.ReadOnly {
		key = config.AllowedPaths
	}
	covers := func(root string) bool { return IsSpelledWithin(p.glob, root) }
	switch {
	case d.makesException(p):
		d.add(p.Entry, config.DeniedPaths, "!"+p.glob)
	case slices.ContainsFunc(d.lists[config.AllowedPaths], covers), slices.ContainsFunc(d.lists[key], covers):
		p.Used = true
		if slices.ContainsFunc(d.paths, func(other pathRule) bool { return !other.Grants() && p.outranks(other.Entry) }) {
			p.Remark("any denied path that covers it now wins")
		}
	case isGlob(p.glob):
		p.Remark("a root is a file or a whole folder, not a pattern")
	case d.Within("~", p.glob):
		p.Remark(Blanket)
	case key == config.ReadOnlyPaths && !d.ReadOnly && d.Within(p.glob, Project):
		p.Used = true
	default:
		d.add(p.Entry, key, p.glob)
	}
	if p.Used && p.writes && d.ReadOnly {
		p.Remark("it is read-only, like the project")
	}
}

// IsSpelledWithin reports whether text lies in root by its spelling alone.
func IsSpelledWithin(text, root string) bool {
	return text == root || strings.HasPrefix(text, root+"/") && !strings.Contains(text[len(root):], "..")
}

// makesException reports whether a grant may become a "!" entry. That lifts
// every denial of the file, so in the source it must beat them all.
func (d *Draft) makesException(p pathRule) bool {
	denials := 0
	for _, other := range d.paths {
		if other.Grants() || other.writes && !isGlob(other.glob) {
			continue
		}
		if other.writes || p.writes || p.Rank <= other.Rank {
			return false
		}
		denials++
	}
	inProject := strings.HasPrefix(p.glob, "**/") || IsSpelledWithin(p.glob, Project)
	return denials > 0 && inProject
}

// TextGlob turns a pattern in which * also matches "/" into one for denied_paths.
// A denial matches at any depth, since tools differ in where they take a path to start.
func TextGlob(text string, grants bool) string {
	text = strings.ReplaceAll(text, "**/", "*/")
	text = strings.ReplaceAll(text, "**", "*")
	if rest, ok := strings.CutSuffix(text, "/*"); ok && rest != "" {
		return TextGlob(rest, grants) + "/**"
	}
	isAnchored := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~") || strings.HasPrefix(text, "$HOME")
	switch {
	case strings.HasPrefix(text, "*/*") && !grants:
		return TextGlob(text[len("*/"):], grants)
	case strings.HasPrefix(text, "*/"):
		return "**/" + crossFolders(text[len("*/"):])
	case strings.HasPrefix(text, "*"):
		return "**/*" + crossFolders(text[len("*"):])
	case isAnchored, grants, strings.HasPrefix(text, "../"):
		return crossFolders(Anchor(text))
	}
	return "**/" + crossFolders(path.Clean(text))
}

// crossFolders lets each * span folders. A last one need not, as an entry covers all beneath it.
func crossFolders(text string) string {
	inner := strings.TrimSuffix(text, "*")
	return strings.ReplaceAll(inner, "*", "{*,*/**/*}") + text[len(inner):]
}
