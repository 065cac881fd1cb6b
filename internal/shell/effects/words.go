package effects

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// isOneOf reports whether word is in a list that is separated by white space.
func isOneOf(list, word string) bool { return programs.HasField(list, word) }

// isLoose reports whether the word may stand for any number of arguments.
func isLoose(word partial.Word) bool { return word.Loose }

// mayBeSeveral reports whether words, of which there is at least one, may be more than one argument.
func mayBeSeveral(words []partial.Word) bool { return len(words) > 1 || words[0].Loose }

// skipDoubleDash drops the "--" that may end a builtin's options.
func skipDoubleDash(args []partial.Word) []partial.Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

func isUnknown(text string) bool { return !partial.Known(text) }

// hasListed reports whether text has a name from a listing in it.
func hasListed(text string) bool { return partial.IndexListed(text) >= 0 }

// isListedOrNumeric reports whether one copy of text can stand for several in a row.
func isListedOrNumeric(text string) bool { return hasListed(text) || partial.Numeric(text) }

// isWide reports whether r is outside ASCII, where the locale decides what a character is.
// A marker counts too.
func isWide(r rune) bool { return r >= utf8.RuneSelf }

func hasWide(text string) bool { return strings.ContainsFunc(text, isWide) }

// continuesName reports whether text could follow the first letter of a variable's name.
func continuesName(text string) bool { return syntax.ValidName("a" + text) }

func containsOneOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// matchesOneOf reports whether any of the shell patterns can match name.
func matchesOneOf(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return partial.Match(pattern, name) })
}

// hasDotDot reports whether a path has a ".." component.
func hasDotDot(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

// dirPrefix returns name up to and including its last slash: "a/" for "a/b", and "" for "b".
func dirPrefix(name string) string { return name[:strings.LastIndexByte(name, '/')+1] }

// afterLastSlash returns what follows the dirPrefix of name.
func afterLastSlash(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// beforeLastSlash returns "/a" for "/a/b", and "" for "/a". The name must have a slash.
func beforeLastSlash(name string) string { return name[:strings.LastIndexByte(name, '/')] }

// pathPrefixes yields "a", "a/b" and "a/b/c" for "a/b/c".
func pathPrefixes(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 1; end <= len(name); end++ {
			endsComponent := end == len(name) || name[end] == '/'
			if endsComponent && !yield(name[:end]) {
				return
			}
		}
	}
}

func hasUnknownOption(call *programs.Invocation) bool {
	for _, option := range call.Options {
		if !option.Known {
			return true
		}
	}
	return false
}
