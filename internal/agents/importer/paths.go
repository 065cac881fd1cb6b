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

// project is where the harness started, which is what its relative paths start from.
const project = "{{runtime.cwd}}"

// A pathRule is a source's decision about reading or writing the files that a glob covers.
type pathRule struct {
	*entry
	glob   string // as in denied_paths
	writes bool
}

func (d *draft) path(e *entry, glob string, writes bool) {
	d.paths = append(d.paths, pathRule{e, glob, writes})
}

// everyPath is for a decision about a file tool as a whole.
func (d *draft) everyPath(e *entry, writes bool) {
	if writes && e.decision != policy.Deny {
		d.editsPermitted = append(d.editsPermitted, e)
	}
	switch {
	case e.grants():
		e.remark("the project is open already, and " + blanket)
	case e.decision == policy.Ask:
		e.remark("a policy does not ask inside the project; keep this in the harness's own settings")
	case writes:
		e.used, d.readOnly = true, true
	default:
		d.path(e, project, false)
		d.deniesOutside = true
	}
}

// fileFallback is for a decision about every tool, which rules for single tools may follow.
// It leaves the project readable, as the commands that are allowed must start there.
func (d *draft) fileFallback(e *entry) {
	if e.decision == policy.Deny {
		d.editsDenied = append(d.editsDenied, e)
	}
	if !e.grants() {
		e.remark("a policy neither asks inside the project nor stops it being read; keep this in the harness's own settings")
	}
}

// anchor returns a path that is absolute, in the home directory or in the project.
func anchor(name string) string {
	if rest, ok := strings.CutPrefix(name+"/", "$HOME/"); ok {
		name = "~/" + rest
	}
	switch first, rest, _ := strings.Cut(name, "/"); first {
	case "":
		return path.Clean(name)
	case "~":
		return join("~", rest)
	}
	return join(project, name)
}

// join keeps a leading "..", which path.Join would take out of the base.
func join(base, name string) string {
	return strings.TrimSuffix(base+"/"+path.Clean(strings.TrimLeft(name, "/")), "/.")
}

func isGlob(text string) bool { return strings.ContainsAny(strings.TrimPrefix(text, project), "*?[{") }

// absolute is for comparing entries, as they would be if the policy applied here.
func (d *draft) absolute(text string) string {
	if rest, ok := strings.CutPrefix(text, project); ok {
		return path.Join(d.place.Dir, rest)
	}
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		return path.Join(d.place.Home, rest)
	}
	return text
}

func (d *draft) within(inner, outer string) bool {
	return pathcheck.Within(d.absolute(inner), d.absolute(outer))
}

func (d *draft) settlePaths() {
	for _, denial := range d.editsDenied {
		if !slices.ContainsFunc(d.editsPermitted, func(e *entry) bool { return e.outranks(denial) }) {
			d.readOnly = true
		}
	}
	key := config.AllowedPaths
	if d.readOnly {
		key = config.ReadOnlyPaths
	}
	d.lists[key] = []string{project}
	for i := range d.paths {
		// An entry covers all beneath it.
		if dir, ok := strings.CutSuffix(d.paths[i].glob, "/**"); ok {
			d.paths[i].glob = cmp.Or(dir, "/")
		}
	}
	for _, p := range d.paths {
		if !p.grants() {
			d.closePath(p)
		}
	}
	// Writable roots come first, as a read-only root inside one would take writing away.
	for _, writes := range []bool{true, false} {
		for _, p := range d.paths {
			if p.grants() && p.writes == writes {
				d.openPath(p)
			}
		}
	}
}

func (d *draft) closePath(p pathRule) {
	if p.decision == policy.Ask {
		p.remark("it is denied, as a policy does not ask about single paths")
	}
	glob := p.glob
	for !d.accepts(config.DeniedPaths, glob) && strings.Contains(glob[1:], "/") {
		glob = glob[:strings.LastIndexByte(glob, '/')]
		p.remark("widened to the folder above, as denied_paths cannot spell it")
	}
	if p.writes && !isGlob(glob) {
		d.add(p.entry, config.ProtectedPaths, glob)
		return
	}
	if p.writes {
		p.remark("reading is denied too, as only denied_paths takes a pattern")
	}
	d.add(p.entry, config.DeniedPaths, glob)
}

func (d *draft) openPath(p pathRule) {
	key := config.ReadOnlyPaths
	if p.writes && !d.readOnly {
		key = config.AllowedPaths
	}
	covers := func(root string) bool { return isSpelledWithin(p.glob, root) }
	switch {
	case d.makesException(p):
		d.add(p.entry, config.DeniedPaths, "!"+p.glob)
	case slices.ContainsFunc(d.lists[config.AllowedPaths], covers), slices.ContainsFunc(d.lists[key], covers):
		p.used = true
		if slices.ContainsFunc(d.paths, func(other pathRule) bool { return !other.grants() && p.outranks(other.entry) }) {
			p.remark("any denied path that covers it now wins")
		}
	case isGlob(p.glob):
		p.remark("a root is a file or a whole folder, not a pattern")
	case d.within("~", p.glob):
		p.remark(blanket)
	case key == config.ReadOnlyPaths && !d.readOnly && d.within(p.glob, project):
		p.used = true
	default:
		d.add(p.entry, key, p.glob)
	}
	if p.used && p.writes && d.readOnly {
		p.remark("it is read-only, like the project")
	}
}

func isSpelledWithin(text, root string) bool {
	return text == root || strings.HasPrefix(text, root+"/") && !strings.Contains(text[len(root):], "..")
}

// makesException reports whether a grant may become a "!" entry. That lifts
// every denial of the file, so in the source it must beat them all.
func (d *draft) makesException(p pathRule) bool {
	denials := 0
	for _, other := range d.paths {
		if other.grants() || other.writes && !isGlob(other.glob) {
			continue
		}
		if other.writes || p.writes || p.rank <= other.rank {
			return false
		}
		denials++
	}
	inProject := strings.HasPrefix(p.glob, "**/") || isSpelledWithin(p.glob, project)
	return denials > 0 && inProject
}

// textGlob turns a pattern in which * also matches "/" into one for denied_paths.
// A denial matches at any depth, since tools differ in where they take a path to start.
func textGlob(text string, grants bool) string {
	text = strings.ReplaceAll(text, "**/", "*/")
	text = strings.ReplaceAll(text, "**", "*")
	if rest, ok := strings.CutSuffix(text, "/*"); ok && rest != "" {
		return textGlob(rest, grants) + "/**"
	}
	isAnchored := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~") || strings.HasPrefix(text, "$HOME")
	switch {
	case strings.HasPrefix(text, "*/*") && !grants:
		return textGlob(text[len("*/"):], grants)
	case strings.HasPrefix(text, "*/"):
		return "**/" + crossFolders(text[len("*/"):])
	case strings.HasPrefix(text, "*"):
		return "**/*" + crossFolders(text[len("*"):])
	case isAnchored, grants, strings.HasPrefix(text, "../"):
		return crossFolders(anchor(text))
	}
	return "**/" + crossFolders(path.Clean(text))
}

// crossFolders lets each * span folders. A last one need not, as an entry covers all beneath it.
func crossFolders(text string) string {
	inner := strings.TrimSuffix(text, "*")
	return strings.ReplaceAll(inner, "*", "{*,*/**/*}") + text[len(inner):]
}
