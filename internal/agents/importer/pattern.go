package importer

import (
	"slices"
	"strings"
)

// A Pattern is a source's description of a command: its words, in which * is any text.
type Pattern struct {
	words []string
	open  bool // further words may follow
}

// unwritable stands for a word that no rule can spell, such as one with a space in it.
const unwritable = "\x00"

// GlobPattern reads a pattern over a command's whole text, such as "git push *".
func GlobPattern(text, home string) (p Pattern) {
	for strings.Contains(text, "**") {
		text = strings.ReplaceAll(text, "**", "*")
	}
	for _, word := range split(text) {
		p.words = append(p.words, plain(word, home))
	}
	p.open = strings.HasSuffix(strings.TrimSpace(text), "*")
	for len(p.words) > 0 && p.words[len(p.words)-1] == "*" {
		p.words = p.words[:len(p.words)-1]
	}
	return p
}

// PrefixPattern reads the start of a command, in which * is no wildcard.
func PrefixPattern(text, home string) Pattern {
	p := Pattern{open: true}
	for _, word := range split(text) {
		if strings.Contains(word, "*") {
			word = unwritable
		}
		p.words = append(p.words, plain(word, home))
	}
	return p
}

// LiteralWord returns a word as prefixPattern must get it, if nothing in it is to be expanded or split.
func LiteralWord(word string) string {
	if !isWritable(word) || strings.HasPrefix(word, "~") {
		return unwritable
	}
	return word
}

// split cuts text at the spaces that are outside quotes.
func split(text string) []string {
	var open rune
	return strings.FieldsFunc(text, func(c rune) bool {
		switch {
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
		return open == 0 && (c == ' ' || c == '\t')
	})
}

// plain returns a word as the program would get it, since that is what rules match.
func plain(word, home string) string {
	for _, name := range []string{"~", "$HOME"} {
		if word == name || strings.HasPrefix(word, name+"/") {
			word = home + word[len(name):]
		}
	}
	for _, mark := range []string{`"`, `'`} {
		if len(word) > 2 && strings.HasPrefix(word, mark) && strings.HasSuffix(word, mark) {
			word = word[1 : len(word)-1]
		}
	}
	return word
}

// isWritable reports whether a rule would read the word as it is meant.
func isWritable(word string) bool {
	return word != "" && !strings.ContainsAny(word, unwritable+" \t\n|&;<>()$`\\\"'") && !strings.Contains(word, ":*")
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func isWild(word string) bool { return strings.Contains(word, "*") }

func (p Pattern) isEverything() bool { return len(p.words) == 0 && p.open }

// spansPrograms is true of "curl * | sh" and "echo * > file".
func (p Pattern) spansPrograms() bool {
	return slices.ContainsFunc(p.words, func(word string) bool {
		return strings.ContainsAny(word, "|&;<>") && !strings.ContainsAny(word, " \t")
	})
}

// mayOverlap reports whether one command could match both patterns.
func (p Pattern) mayOverlap(other Pattern) bool {
	ours, ourEnd := p.head()
	theirs, theirEnd := other.head()
	oursLeads := !ourEnd && strings.HasPrefix(theirs, ours)
	theirsLeads := !theirEnd && strings.HasPrefix(ours, theirs)
	return ours == theirs || oursLeads || theirsLeads
}

// head returns the text with which every match begins, and whether that is all of it.
func (p Pattern) head() (text string, complete bool) {
	for _, word := range p.words {
		if before, _, wild := strings.Cut(word, "*"); wild {
			return text + before, false
		}
		if !isWritable(word) {
			return text, false
		}
		text += word + " "
	}
	return text, !p.open
}

// MatchesWildcard reports whether text fits a pattern in which * is any text.
func MatchesWildcard(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}
