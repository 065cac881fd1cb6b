package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/partial"
)

// findPrimaries are the tests and actions of find that take values.
var findPrimaries = entry{options: `
	-name|-iname|-path|-ipath|-wholename|-iwholename|-regex|-iregex|-lname|-ilname|-regextype|-type|-xtype= -printf=
	-amin|-atime|-cmin|-ctime|-mmin|-mtime|-used|-size|-links|-inum|-perm|-uid|-gid|-user|-group|-fstype|-context=
	-maxdepth|-mindepth|-D|-newermt|-newerat|-newerct|-newerBt=
	-newer|-anewer|-cnewer|-samefile=read -fprint|-fprint0|-fls=write -fprintf=write,text -files0-from=names`}

// A findExpression is the arguments of find after its starting points.
type findExpression struct {
	*scanner
	depth   int
	listing bool
}

func findArguments(s *scanner, args []partial.Word) {
	s.rest = args
	for len(s.rest) > 0 && (HasField("-H -L -P -E -X -s -x --", s.rest[0].Text) || strings.HasPrefix(s.rest[0].Text, "-O")) {
		s.next()
	}
	for len(s.rest) > 0 && !HasField("( ! , )", s.rest[0].Text) && !strings.HasPrefix(s.rest[0].Text, "-") {
		start, _ := s.next()
		s.Operands = append(s.Operands, start)
		s.Positionals = append(s.Positionals, Positional{Word: start})
	}
	if len(s.Operands) == 0 {
		s.Operands = []partial.Word{{Text: ".", Span: s.name.Span}}
	}
	for _, start := range s.Operands {
		s.add(use(Read, start))
	}
	e := findExpression{scanner: s, listing: true}
	names, acts, all := e.alternatives()
	for len(s.rest) > 0 { // after a stray parenthesis, which find rejects
		s.next()
		e.alternatives()
	}
	if s.Selects.Names = names; !acts {
		s.Selects.Names = all
	}
	if e.listing {
		s.Prints = Listing
	}
	kind, _ := s.Option("-type")
	depth, _ := s.Option("-mindepth")
	simple := !slices.ContainsFunc(args, func(w partial.Word) bool { return HasField("-o -or ,", w.Text) })
	onlyFiles := kind.Value.Text == "f" && simple && !slices.ContainsFunc(args[:slices.Index(args, kind.Value)], isFindAction) &&
		!HasField("! -not (", args[max(0, slices.Index(args, kind.Value)-2)].Text)
	s.Selects.SkipsGit = len(s.Operands) == 1 && s.Operands[0].Text == "." && findSkipsGit(args, simple)
	s.SelectsStart = !HasField("1 2 3", depth.Value.Text) && !onlyFiles
}

// findSkipsGit knows the two usual ways to leave .git out: a leading
// "-path ./.git -prune -o", and "-not -path './.git/*'" before any action.
func findSkipsGit(args []partial.Word, conjunction bool) bool {
	var line strings.Builder
	for _, word := range args {
		if isFindAction(word) || word.Text == "(" {
			break
		}
		line.WriteString(strings.Replace(word.Text, "!", "-not", 1) + "\x00")
	}
	text := strings.ReplaceAll(strings.ReplaceAll(line.String(), " ", "_"), "\x00", " ")
	pruned := strings.HasPrefix(text, ". -path ./.git -prune -o ") || strings.HasPrefix(text, ". -name .git -prune -o ")
	excluded := strings.Contains(text, " -not -path ./.git/* ") || strings.Contains(text, " -not -path */.git/* ")
	// With only the contents left out, .git itself could still be removed whole.
	return !slices.ContainsFunc(args, func(w partial.Word) bool { return HasField("-depth -delete ,", w.Text) }) && pruned && slices.ContainsFunc(args, isFindAction) ||
		conjunction && excluded && strings.Contains(text, " -type f ") && !strings.Contains(text, "-not -not") && !strings.Contains(text, "-not -type")
}

// alternatives reads "a -o b ...". It returns the name patterns that hold
// whenever an action runs, whether there is one, and those that hold whenever
// the whole is true. Nil patterns mean any name.
func (e *findExpression) alternatives() (acting []string, acts bool, selecting []string) {
	actsOnAll, selectsAll := false, false
	for {
		before, has, names := e.conjunction()
		acts = acts || has
		actsOnAll = actsOnAll || has && before == nil
		selectsAll = selectsAll || names == nil
		acting, selecting = append(acting, before...), append(selecting, names...)
		if len(e.rest) == 0 || e.rest[0].Text == ")" {
			break
		}
		e.next()
	}
	if actsOnAll {
		acting = nil
	}
	if selectsAll {
		selecting = nil
	}
	return acting, acts, selecting
}

func (e *findExpression) conjunction() (acting []string, acts bool, names []string) {
	for negated := false; len(e.rest) > 0 && !HasField("-o -or , )", e.rest[0].Text); {
		word, _ := e.next()
		var selected, inner []string
		var action bool
		switch word.Text {
		case "!", "-not":
			negated = true
			continue
		case "(":
			if e.depth++; e.depth > 100 {
				e.add(unknown(UnknownCode, word, "is nested too deeply"))
				e.rest = nil
			}
			inner, action, selected = e.alternatives()
			e.depth--
			e.next()
		default:
			selected, action = e.primary(word)
		}
		if action && names == nil && (!acts || acting != nil) {
			if acting = append(acting, inner...); inner == nil {
				acting = nil
			}
		} else if action && (!acts || acting != nil) {
			acting = append(acting, names...)
		}
		acts = acts || action
		if names == nil && !negated {
			names = selected
		}
		negated = false
	}
	return acting, acts, names
}

func (e *findExpression) primary(word partial.Word) (names []string, action bool) {
	e.Options = append(e.Options, Option{Names: []string{word.Text}, Known: true})
	switch text := word.Text; {
	case HasField("-exec -execdir -ok -okdir", text):
		e.command(strings.HasSuffix(text, "dir"))
		e.listing = false
		return nil, true
	case HasField("-delete -print -print0 -ls", text):
		e.listing = e.listing && text != "-ls"
		return nil, true
	case !partial.Tame(text):
		e.add(unknown(UnknownCode, word, "could be an action of find"))
	case !strings.HasPrefix(text, "-"):
		e.apply("path", word)
	}
	primary := compile(&findPrimaries).options[word.Text]
	if primary == nil && strings.HasPrefix(word.Text, "-newer") {
		primary = compile(&findPrimaries).options["-newer"]
	}
	if primary == nil {
		return nil, false
	}
	for _, kind := range primary.kinds {
		value, _ := e.next()
		if value.Loose && !partial.Numeric(value.Text) {
			e.add(unknown(UnknownCode, value, "is not quoted, and could hold an action of find").because(Unquoted))
		}
		e.Options[len(e.Options)-1].Value = value
		if e.apply(kind, value); word.Text == "-name" && partial.Known(value.Text) {
			names = []string{value.Text}
		}
	}
	action = strings.Contains(word.Text, "print") || word.Text == "-fls"
	e.listing = e.listing && (!action || word.Text == "-printf" && HasField(`%p\n %p\0`, e.Options[len(e.Options)-1].Value.Text))
	return names, action
}

func (e *findExpression) command(inDir bool) {
	var words []partial.Word
	for word, ok := e.next(); ok && word.Text != ";"; word, ok = e.next() {
		if n := len(words); word.Text == "+" && n > 0 && words[n-1].Text == "{}" {
			words[n-1].Loose = true
			break
		}
		// An unknown word could be the ";" that ends this command and starts another.
		if partial.HasAny(word.Text) && (word.Loose || word.Text == partial.Any && slices.ContainsFunc(e.rest, isFindAction)) {
			e.add(unknown(UnknownCode, word, "could end this action of find and start another"))
		}
		words = append(words, word)
	}
	if len(words) > 0 {
		e.Commands = append(e.Commands, Command{Words: words, InDir: inDir})
	}
}

func isFindAction(word partial.Word) bool {
	return HasField("-exec -execdir -ok -okdir -delete -print -print0 -fprint -fprintf -fls", word.Text) || word.Text == partial.Any
}
