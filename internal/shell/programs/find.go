package programs

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// parseFind reads "find [OPTIONS] [START...] [EXPRESSION]".
func parseFind(s *scanner, args []partial.Word) {
	s.rest = args
	for len(s.rest) > 0 && isLeadingFindOption(s.rest[0].Text) {
		s.next()
	}
	s.findStartingPoints()

	parser := findParser{scanner: s, printsOnlyPaths: true}
	whole := parser.alternatives()
	for len(s.rest) > 0 { // after a stray parenthesis, which find rejects
		s.next()
		parser.alternatives()
	}
	if parser.printsOnlyPaths {
		s.Prints = Listing
	}

	s.Selects.Names = whole.trueFor // with no action, find prints what the expression is true for
	if whole.hasAction {
		s.Selects.Names = whole.actsOn
	}
	startsAtDot := len(s.Operands) == 1 && s.Operands[0].Text == "."
	s.Selects.SkipsGit = startsAtDot && findSkipsGit(args)

	minDepth, _ := s.Option("-mindepth")
	skipsStart := HasField("1 2 3", minDepth.Value.Text) || s.findSelectsOnlyFiles(args)
	s.SelectsStart = !skipsStart
}

func isLeadingFindOption(text string) bool {
	return HasField("-H -L -P -E -X -s -x --", text) || strings.HasPrefix(text, "-O")
}

func startsFindExpression(text string) bool {
	return HasField("( ! , )", text) || strings.HasPrefix(text, "-")
}

func (s *scanner) findStartingPoints() {
	for len(s.rest) > 0 && !startsFindExpression(s.rest[0].Text) {
		start, _ := s.next()
		s.Operands = append(s.Operands, start)
		s.Positionals = append(s.Positionals, Positional{Word: start})
	}
	if len(s.Operands) == 0 {
		s.Operands = []partial.Word{s.workingDirectory()}
	}
	for _, start := range s.Operands {
		s.add(use(Read, start))
	}
}

// findSelectsOnlyFiles reports whether a "-type f" stands before every action:
// find . -type f -delete
func (s *scanner) findSelectsOnlyFiles(args []partial.Word) bool {
	fileType, _ := s.Option("-type")
	if fileType.Value.Text != "f" || hasFindAlternatives(args) {
		return false
	}
	valueAt := slices.Index(args, fileType.Value)
	followsAction := slices.ContainsFunc(args[:valueAt], mayBeFindAction)
	beforeTest := args[max(0, valueAt-2)]
	mayBeNegated := HasField("! -not (", beforeTest.Text)
	return !followsAction && !mayBeNegated
}

// findSkipsGit knows the two usual ways to leave .git out.
func findSkipsGit(args []partial.Word) bool {
	tests := leadingFindTests(args)
	return findPrunesGit(tests, args) || findExcludesGit(tests, args)
}

// findPrunesGit is for "find . -path ./.git -prune -o ... -print".
func findPrunesGit(tests string, args []partial.Word) bool {
	prunes := strings.HasPrefix(tests, ". -path ./.git -prune -o ") ||
		strings.HasPrefix(tests, ". -name .git -prune -o ")
	// -prune does nothing under -depth, which -delete implies, or to what follows a comma.
	pruneIsIgnored := hasAnyWord(args, "-depth -d -delete -rm ,")
	// With no action, find prints the pruned directory too.
	hasAction := slices.ContainsFunc(args, mayBeFindAction)
	return prunes && !pruneIsIgnored && hasAction
}

// findExcludesGit is for "find . -type f -not -path './.git/*'".
func findExcludesGit(tests string, args []partial.Word) bool {
	has := func(text string) bool { return strings.Contains(tests, text) }
	if hasFindAlternatives(args) || has("-not -not") {
		return false
	}
	excludesContents := has(" -not -path ./.git/* ") || has(" -not -path */.git/* ")
	// With only the contents left out, .git itself could still be removed whole.
	excludesDirectories := has(" -type f ") && !has("-not -type")
	return excludesContents && excludesDirectories
}

// leadingFindTests returns the words before the first action or parenthesis as
// text to search: a space ends each word and is in none, and "!" is spelled "-not".
func leadingFindTests(args []partial.Word) string {
	var tests strings.Builder
	for _, word := range args {
		if mayBeFindAction(word) || word.Text == "(" {
			break
		}
		text := strings.Replace(word.Text, "!", "-not", 1)
		tests.WriteString(strings.ReplaceAll(text, " ", "_") + " ")
	}
	return tests.String()
}

func hasFindAlternatives(args []partial.Word) bool { return hasAnyWord(args, "-o -or ,") }

// hasAnyWord reports whether one of args is among the words of list.
func hasAnyWord(args []partial.Word, list string) bool {
	return slices.ContainsFunc(args, func(word partial.Word) bool { return HasField(list, word.Text) })
}

func mayBeFindAction(word partial.Word) bool {
	const actions = "-exec -execdir -ok -okdir -delete -rm -print -print0 -fprint -fprintf -fls"
	return HasField(actions, word.Text) || word.Text == partial.Any
}
