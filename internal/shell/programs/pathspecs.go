package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A pathspec is git's name for some files: src, '*.md', :/docs, ':(icase)readme'.
type pathspec struct {
	pattern     string
	fromTop     bool
	excludes    bool
	ignoresCase bool
}

func parsePathspec(text string) pathspec {
	rest, hasMagic := strings.CutPrefix(text, ":")
	if !hasMagic {
		return pathspec{pattern: text}
	}
	if long, isLong := strings.CutPrefix(rest, "("); isLong {
		list, pattern, _ := strings.Cut(long, ")")
		magic := strings.Split(list, ",")
		return pathspec{
			pattern:     pattern,
			fromTop:     slices.Contains(magic, "top"),
			excludes:    slices.Contains(magic, "exclude"),
			ignoresCase: slices.Contains(magic, "icase"),
		}
	}
	pattern := strings.TrimLeft(rest, "/!^")
	magic := rest[:len(rest)-len(pattern)]
	return pathspec{
		pattern:  strings.TrimPrefix(pattern, ":"),
		fromTop:  strings.Contains(magic, "/"),
		excludes: strings.ContainsAny(magic, "!^"),
	}
}

// pathspecUses returns what git does, in the given role, to the files of a pathspec.
func pathspecUses(role Role, word partial.Word) []Use {
	spec := parsePathspec(word.Text)
	if spec.excludes {
		return nil
	}
	u := use(role, word.With(spec.pattern))
	u.FromTop = spec.fromTop
	if spec.pattern == "" && word.Text != "" { // :/
		u.Text = "."
	}
	wildcard := strings.IndexAny(spec.pattern, `*?[\`)
	if spec.ignoresCase {
		wildcard = 0
	}
	if role == Rewrite && wildcard < 0 { // git clean -f DIR
		u.Only = Selection{SkipsGit: true, SkipsGuardFiles: true}
	}
	if role == Read || wildcard < 0 {
		return []Use{u}
	}
	// A wildcard matches slashes too, so only the directory before it and the text after it are sure.
	u.Role = Rewrite
	u.Text = spec.pattern[:strings.LastIndexByte(spec.pattern[:wildcard], '/')+1] + "."
	u.Only.SkipsGit = true
	ending := spec.pattern[strings.LastIndexAny(spec.pattern, `*?]\/`)+1:]
	if ending != "" && partial.Known(ending) && !spec.ignoresCase {
		u.Only.Names = []string{"*" + ending}
	}
	return []Use{u}
}

// gitClean is for a bare "git clean -f", which works on all beneath the working directory.
func gitClean(s *scanner) {
	if len(s.Operands) == 0 && !s.Has("-n") && !s.onlyAsksForHelp() {
		s.apply(kindGitWrite, s.workingDirectory())
	}
	allButExcluded(s)
}

// allButExcluded is for "git rm -r ':!src'": exclusions alone select every other file.
func allButExcluded(s *scanner) {
	includes := func(word partial.Word) bool { return !parsePathspec(word.Text).excludes }
	if len(s.Operands) == 0 {
		return
	}
	// The first operand of "git checkout HEAD -- ':!src'" is a revision.
	paths := s.Operands[min(s.operandsBeforeDashes, len(s.Operands)-1):]
	if slices.ContainsFunc(paths, includes) {
		return
	}
	operands, _ := s.applyWhenRules()
	s.apply(operands[0].kind, paths[0].With("*"))
}
