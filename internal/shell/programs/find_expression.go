package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// findPrimaries are the tests and actions of GNU find, BSD find and bfs. Any other is unresolved.
var findPrimaries = entry{flags: `
	-a -and -true -false -empty -readable -writable -executable -nouser -nogroup -prune -quit -depth -d -daystart
	-follow -mount -xdev -noleaf -warn -nowarn -ignore_readdir_race -noignore_readdir_race -help --help -version
	--version -acl -sparse -xattr -hidden -nohidden -color -nocolor -unique -H -L -P -E`, options: `
	-Bmin|-Btime|-flags|-xattrname|-limit|-asince|-csince|-msince|-since= -Bnewer|-mnewer=read
	-name|-iname|-path|-ipath|-wholename|-iwholename|-regex|-iregex|-lname|-ilname|-regextype|-type|-xtype= -printf=
	-amin|-atime|-cmin|-ctime|-mmin|-mtime|-used|-size|-links|-inum|-perm|-uid|-gid|-user|-group|-fstype|-context=
	-maxdepth|-mindepth|-D|-newermt|-newerat|-newerct|-newerBt=
	-newer|-anewer|-cnewer|-samefile=read -fprint|-fprint0|-fls=write -fprintf=write,text -files0-from=filelist`}

const maxFindNesting = 100

// A findParser reads the expression that follows find's starting points.
type findParser struct {
	*scanner
	nesting         int
	printsOnlyPaths bool
}

// A findSummary says which files a part of an expression concerns, by the
// patterns of its -name tests. Nil patterns mean any file.
type findSummary struct {
	hasAction bool
	actsOn    []string // one of these matches whenever an action runs
	trueFor   []string // one of these matches whenever the part is true
}

func (f findSummary) actsOnAnyFile() bool { return f.hasAction && f.actsOn == nil }

// addAction notes an action that runs on the files that match the patterns.
func (f *findSummary) addAction(patterns []string) {
	if f.actsOnAnyFile() || patterns == nil {
		f.actsOn = nil
	} else {
		f.actsOn = append(f.actsOn, patterns...)
	}
	f.hasAction = true
}

// alternatives reads "a -o b ...", up to a closing parenthesis or the end.
func (p *findParser) alternatives() (whole findSummary) {
	trueForAnyFile := false
	for {
		branch := p.conjunction()
		if branch.hasAction {
			whole.addAction(branch.actsOn)
		}
		trueForAnyFile = trueForAnyFile || branch.trueFor == nil
		whole.trueFor = append(whole.trueFor, branch.trueFor...)
		if len(p.rest) == 0 || p.rest[0].Text == ")" {
			break
		}
		p.next()
	}
	if trueForAnyFile {
		whole.trueFor = nil
	}
	return whole
}

// conjunction reads terms that must all be true. The first -name narrows the
// actions after it: "-name '*.o' -delete", but not "-delete -name '*.o'".
func (p *findParser) conjunction() (whole findSummary) {
	negated := false
	for len(p.rest) > 0 && !HasField("-o -or , )", p.rest[0].Text) {
		word, _ := p.next()
		if word.Text == "!" || word.Text == "-not" {
			negated = true
			continue
		}
		term := p.term(word)
		isNarrowed := whole.trueFor != nil
		switch {
		case term.hasAction && isNarrowed:
			whole.addAction(whole.trueFor)
		case term.hasAction:
			whole.addAction(term.actsOn)
		}
		if !isNarrowed && !negated {
			whole.trueFor = term.trueFor
		}
		negated = false
	}
	return whole
}

// term reads the primary or the parenthesized group that begins with word.
func (p *findParser) term(word partial.Word) findSummary {
	if word.Text != "(" {
		return p.primary(word)
	}
	p.nesting++
	if p.nesting > maxFindNesting {
		p.add(unknown(UnknownCode, word, "is nested too deeply"))
		p.rest = nil
	}
	group := p.alternatives()
	p.nesting--
	p.next() // the closing parenthesis
	return group
}

// primary reads one test or action, with its values.
func (p *findParser) primary(word partial.Word) findSummary {
	name := word.Text
	if name == "-rm" { // bfs, which is the find of Claude Code
		name = "-delete"
	}
	p.Options = append(p.Options, Option{Names: []string{name}, Known: true})
	switch name {
	case "-exec", "-execdir", "-ok", "-okdir":
		p.command(strings.HasSuffix(name, "dir"))
		p.printsOnlyPaths = false
		return findSummary{hasAction: true}
	case "-ls":
		p.printsOnlyPaths = false
		return findSummary{hasAction: true}
	case "-delete", "-print", "-print0":
		return findSummary{hasAction: true}
	}
	switch {
	case !partial.Tame(name): // find . -type f "$x"
		p.add(unknown(UnknownCode, word, "could be an action of find"))
	case !strings.HasPrefix(name, "-"): // perhaps the value of a primary that is not listed
		p.apply(kindPath, word)
	case primaryWithValues(name) == nil && !HasField(findPrimaries.flags, name):
		p.add(unknown(UnknownCode, word, "is not a known test or action of find"))
	}

	spec := primaryWithValues(name)
	if spec == nil {
		return findSummary{}
	}
	value := p.primaryValues(spec)
	p.Options[len(p.Options)-1].Value = value
	switch {
	case name == "-name" && partial.Known(value.Text):
		return findSummary{trueFor: []string{value.Text}}
	case strings.Contains(name, "print") || name == "-fls": // -printf, -fprint and the like
		printsPath := name == "-printf" && HasField(`%p\n %p\0`, value.Text)
		p.printsOnlyPaths = p.printsOnlyPaths && printsPath
		return findSummary{hasAction: true}
	}
	return findSummary{}
}

// primaryWithValues looks name up in findPrimaries, and returns nil if it is not there.
func primaryWithValues(name string) *optionSpec {
	primaries := compile(&findPrimaries).options
	if primaries[name] == nil && strings.HasPrefix(name, "-newer") { // -neweram FILE
		return primaries["-newer"]
	}
	return primaries[name]
}

// primaryValues consumes and judges the values of a primary, and returns the last.
func (p *findParser) primaryValues(spec *optionSpec) (value partial.Word) {
	for _, k := range spec.kinds {
		value, _ = p.next()
		if value.Loose && !partial.Numeric(value.Text) { // find . -name $x
			p.add(unknown(UnknownCode, value, "is not quoted, and could hold an action of find").because(Unquoted))
		}
		p.apply(k, value)
	}
	return value
}

// command reads the words after -exec, up to ";" or "{} +".
func (p *findParser) command(inDir bool) {
	var words []partial.Word
	for word, ok := p.next(); ok && word.Text != ";"; word, ok = p.next() {
		last := len(words) - 1
		followsBraces := last >= 0 && words[last].Text == "{}"
		if word.Text == "+" && followsBraces {
			words[last].Loose = true // it stands for many files
			break
		}
		if p.mayHideAction(word) {
			p.add(unknown(UnknownCode, word, "could end this action of find and start another"))
		}
		words = append(words, word)
	}
	if len(words) > 0 {
		p.Commands = append(p.Commands, Command{Words: words, InDir: inDir})
	}
}

// mayHideAction reports whether a word of a command could be the ";" that ends
// it, with an action to follow: find . -exec echo "$x" -delete
func (p *findParser) mayHideAction(word partial.Word) bool {
	if mayBeAnyWords(word) {
		return true
	}
	return word.Text == partial.Any && slices.ContainsFunc(p.rest, mayBeFindAction)
}
