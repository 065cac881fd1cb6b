package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// globFields appends what the pattern matches, or else the word itself. An
// approximate pattern matches more than the real one.
func (s *step) globFields(fields []partial.Word, word partial.Word, pattern string, approximate bool) []partial.Word {
	if !partial.Tame(s.absolute(pattern)) {
		// The directory cannot be listed now; judge it, and let the names be listed ones.
		wild := strings.IndexAny(pattern, "*?[")
		dir := pattern[:strings.LastIndexByte(pattern[:wild], '/')+1]
		s.access(Access{Path: word.With(partial.Unquote(dir) + ".")})
		if word.Loose = true; strings.Contains("/"+pattern[len(dir):], "/.*/") {
			word.Text = partial.Any
		}
		return append(fields, word)
	}
	g := globber{step: s, word: word, reads: true, hidden: approximate}
	matches := g.expand(pattern)
	for _, match := range matches {
		s.spend(wordWork)
		field := word.With(match)
		field.Loose = field.Loose || approximate || g.unsure
		fields = append(fields, field)
	}
	if len(matches) == 0 && s.opts&nullGlob == 0 || len(matches) > 0 && (approximate || g.unsure) {
		return append(fields, word)
	}
	return fields
}

// A globber matches one pattern against the tree.
type globber struct {
	*step
	word   partial.Word
	reads  bool // the shell really lists these directories
	hidden bool // wildcards match a leading dot
	unsure bool // some match may not exist
	found  []string
}

func (g *globber) expand(pattern string) []string {
	prefix := ""
	if strings.HasPrefix(pattern, "/") {
		prefix = "/"
	}
	g.hidden = g.hidden || g.opts&dotGlob != 0
	g.descend(prefix, strings.TrimPrefix(pattern, "/"), false)
	slices.Sort(g.found)
	return slices.Compact(g.found)
}

// descend matches rest beneath prefix, which is empty or ends in a slash.
func (g *globber) descend(prefix, rest string, pastWildcard bool) {
	component, after, slash := strings.Cut(rest, "/")
	next := func(name string, wild bool) {
		switch {
		case slash && (!pastWildcard && !wild || g.kindsAt(prefix+name, true).has(pathcheck.Dir)):
			g.descend(prefix+name+"/", after, pastWildcard || wild)
		case !slash && (wild || g.kindsAt(prefix+name, false) != only(pathcheck.Missing)):
			if g.found = append(g.found, prefix+name); !wild && g.reads && name != "" {
				g.access(Access{Path: g.word.With(prefix + ".")})
			}
		}
	}
	if !partial.HasGlob(component) && (partial.Known(component) || g.kindsAt(prefix+component, true).has(pathcheck.Dir)) {
		next(partial.Unquote(component), false)
		return
	}
	recursive := component == "**" && g.opts&globStar != 0
	if recursive && slash {
		g.descend(prefix, after, true)
	}
	dotted := strings.HasPrefix(component, ".") || strings.HasPrefix(component, `\.`)
	names := g.names(prefix)
	// Before 5.2, and in sh, ".*" matches "..".
	if dotted && (after != "" || g.posix) && partial.Match(component, "..") {
		names, g.unsure = append(slices.Clip(names), ".."), true
	}
	for _, name := range names {
		switch g.spend(1 + len(component)*len(name)/256); {
		case name[0] == '.' && !dotted && !g.hidden || !g.matches(component, name):
		case recursive && g.kindsAt(prefix+name, false).has(pathcheck.Dir):
			if g.descend(prefix+name+"/", rest, true); !slash {
				next(name, true)
			}
		case recursive && after != "" && prefix == "" && !g.kindsAt(name, false).has(pathcheck.Dir): // a link, which ** does not enter
		default:
			g.unsure = g.unsure || recursive && after != "" && g.kindsAt(prefix+name, false).has(pathcheck.Link)
			next(name, true)
		}
	}
}

func (g *globber) matches(pattern, name string) bool {
	if !partial.Known(name) { // a name that the command makes
		g.unsure = true
		return true
	}
	return partial.Match(pattern, name) || g.opts&noCaseGlob != 0 && partial.Match(strings.ToLower(pattern), strings.ToLower(name))
}

func (g *globber) names(prefix string) (names []string) {
	if !g.kindsAt(prefix+".", true).has(pathcheck.Dir) {
		return nil
	}
	if g.reads {
		g.access(Access{Path: g.word.With(prefix + ".")})
	}
	for _, dir := range g.resolve(prefix+".", true) {
		if g.in.MayList(dir) {
			names = append(names, g.Tree.list(dir, 0)...)
		}
	}
	if g.globbed += len(names); g.globbed > maxGlobNames {
		panic(limit("the command's globs look at more names than the limit of 100,000"))
	}
	return names
}
