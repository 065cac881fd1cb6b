package effects

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/pathcheck"
)

// globFields appends what the pattern matches, or else the word itself. An
// approximate pattern matches more than the real one.
func (s *step) globFields(fields []partial.Word, word partial.Word, pattern string, approximate bool) []partial.Word {
	if !partial.Tame(s.absolute(pattern)) {
		// The directory cannot be listed now; judge it, and let the names be listed ones.
		wild := strings.IndexAny(pattern, "*?[")
		dir := dirPrefix(pattern[:wild])
		s.access(Access{Path: word.With(partial.Unquote(dir) + ".")})
		word.Loose = true
		if strings.Contains("/"+pattern[len(dir):], "/.*/") { // which may match ".."
			word.Text = partial.Any
		}
		return append(fields, word)
	}
	g := globber{step: s, word: word, reads: true, hidden: approximate}
	if s.zshGlob(word, pattern) {
		g.step = s.fork(s.world)
		g.opts |= globStar
	}
	matches := g.expand(pattern)
	if s.zsh && (len(matches) == 0 || g.unsure) { // no match is an error there
		s.mayAbort()
	}
	for _, match := range matches {
		s.spend(wordWork)
		field := word.With(match)
		field.Loose = field.Loose || approximate || g.unsure
		fields = append(fields, field)
	}
	// A pattern that matches nothing stays as it is, except under nullglob.
	mayStay := approximate || g.unsure
	if len(matches) == 0 {
		mayStay = !s.opts.has(nullGlob)
	}
	if mayStay {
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
	g.hidden = g.hidden || g.opts.has(dotGlob)
	g.descend(prefix, strings.TrimPrefix(pattern, "/"), false)
	slices.Sort(g.found)
	return slices.Compact(g.found)
}

// A position is how far a pattern has been matched.
type position struct {
	prefix       string // the path so far: empty, or ending in a slash
	component    string // the part of the pattern to match next
	after        string // what follows it and its slash
	slash        bool   // a slash follows it, so it must be a directory
	pastWildcard bool
}

// descend matches rest beneath prefix, which is empty or ends in a slash.
func (g *globber) descend(prefix, rest string, pastWildcard bool) {
	at := position{prefix: prefix, pastWildcard: pastWildcard}
	at.component, at.after, at.slash = strings.Cut(rest, "/")
	if g.isLiteral(at) {
		g.takeLiteral(at, partial.Unquote(at.component))
		return
	}
	recursive := at.component == "**" && g.opts.has(globStar)
	if recursive && at.slash { // it may stand for no directory at all
		g.descend(prefix, at.after, true)
	}
	dotted := strings.HasPrefix(at.component, ".") || strings.HasPrefix(at.component, `\.`)
	names, dirs := g.names(prefix)
	// Before bash 5.2, and in sh, ".*" matches "..".
	dotDotMatters := at.after != "" || g.posix
	if dotted && dotDotMatters && partial.Match(at.component, "..") {
		names = append(slices.Clip(names), "..")
		g.unsure = true
	}
	for _, name := range names {
		g.spend(1 + len(at.component)*len(name)/256)
		isHidden := name[0] == '.' && !dotted && !g.hidden
		switch {
		case isHidden || !g.matches(at.component, name):
		case at.slash && g.isPlainFile(dirs, name): // nothing is beneath it
		case recursive:
			g.takeRecursive(at, name, rest)
		default:
			g.takeMatch(at, name)
		}
	}
}

// isLiteral reports whether the component names one file, so that nothing need be listed.
func (g *globber) isLiteral(at position) bool {
	if partial.HasGlob(at.component) {
		return false
	}
	return partial.Known(at.component) || g.isDir(at.prefix+at.component)
}

func (g *globber) isDir(name string) bool { return g.kindsAt(name, true).has(pathcheck.Dir) }

// isPlainFile reports whether name is surely no directory or link, in each of the
// resolved directories. It saves resolving every file that ** passes.
func (g *globber) isPlainFile(dirs []string, name string) bool {
	g.spend(len(dirs))
	mayBeOther := func(dir string) bool {
		return g.Tree.kinds(strings.TrimSuffix(dir, "/")+"/"+name) != only(pathcheck.File)
	}
	return name != ".." && !slices.ContainsFunc(dirs, mayBeOther)
}

// takeLiteral goes on from a component without wildcards, such as the src of */src/*.go.
func (g *globber) takeLiteral(at position, name string) {
	file := at.prefix + name
	if at.slash {
		if !at.pastWildcard || g.isDir(file) {
			g.descend(file+"/", at.after, at.pastWildcard)
		}
		return
	}
	if g.kindsAt(file, false) == only(pathcheck.Missing) {
		return
	}
	g.found = append(g.found, file)
	if g.reads && name != "" { // */passwd shows which directories hold the name
		g.access(Access{Path: g.word.With(at.prefix + ".")})
	}
}

// takeMatch goes on from a name that a wildcard has matched.
func (g *globber) takeMatch(at position, name string) {
	file := at.prefix + name
	if !at.slash {
		g.found = append(g.found, file)
	} else if g.isDir(file) {
		g.descend(file+"/", at.after, true)
	}
}

// takeRecursive goes on from a name that the ** at the start of pattern has matched.
func (g *globber) takeRecursive(at position, name, pattern string) {
	file := at.prefix + name
	found := g.kindsAt(file, false)
	switch {
	case found.has(pathcheck.Dir):
		g.descend(file+"/", pattern, true)
		if !at.slash {
			g.takeMatch(at, name)
		}
	case at.after == "":
		g.takeMatch(at, name)
	case at.prefix != "": // dir/**/x may enter a link, whereas **/x does not
		g.unsure = g.unsure || found.has(pathcheck.Link)
		g.takeMatch(at, name)
	}
}

func (g *globber) matches(pattern, name string) bool {
	if !partial.Known(name) { // a name that the command makes
		g.unsure = true
		return true
	}
	if partial.Match(pattern, name) {
		return true
	}
	return g.opts.has(noCaseGlob) && partial.Match(strings.ToLower(pattern), strings.ToLower(name))
}

// names lists the directory prefix, if the policy lets it be listed. dirs is where prefix may lead.
func (g *globber) names(prefix string) (names, dirs []string) {
	if !g.isDir(prefix + ".") {
		return nil, nil
	}
	if g.reads {
		g.access(Access{Path: g.word.With(prefix + ".")})
	}
	dirs = g.resolve(prefix+".", true)
	for _, dir := range dirs {
		if g.in.MayList(dir) {
			names = append(names, g.Tree.list(dir, 0)...)
		}
	}
	return names, dirs
}
