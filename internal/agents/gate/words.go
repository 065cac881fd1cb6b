package gate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// among reports whether name is a member of a list from the tables.
func among(list, name string) bool {
	for member := range strings.FieldsSeq(list) {
		if member == name {
			return true
		}
	}
	return false
}

// A word is one word of a topic, in lower case, and where it lies.
type word struct {
	text       string
	start, end int
}

// splitWords counts an invisible character as a letter, so that a soft hyphen
// does not free the shell in "nutshell". In a script that is written without
// spaces, each character is a word.
func splitWords(text string) (words []word) {
	inWord := false
	for i, r := range text {
		alone := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		letter := r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N) || inWord && unicode.Is(unicode.Cf, r)
		if letter && (alone || !inWord) {
			words = append(words, word{start: i})
		}
		if letter {
			words[len(words)-1].end = i + utf8.RuneLen(r)
		}
		inWord = letter && !alone
	}
	for i, w := range words {
		words[i].text = strings.ToLower(text[w.start:w.end])
	}
	return words
}

// inflections returns a word with its plural, past and -ing forms.
func inflections(base string) []string {
	stem, last := base[:len(base)-1], base[len(base)-1:]
	forms := []string{base, base + "s"}
	switch last {
	case "e":
		forms = append(forms, base+"d", stem+"ing")
	case "y":
		forms = append(forms, stem+"ies", stem+"ied", base+"ed", base+"ing")
	case "h", "s", "x", "z":
		forms = append(forms, base+"es", base+"ed", base+"ing")
	default:
		forms = append(forms, base+"ed", base+"ing", base+last+"ed", base+last+"ing")
	}
	for _, irregular := range irregularForms {
		if irregular.word == base {
			forms = append(forms, strings.Fields(irregular.forms)...)
		}
	}
	return forms
}

// findKeyword returns the first text of the topic that is a form of keyword, or "".
// Only spaces and hyphens may come between the words of a phrase.
func findKeyword(topic string, words []word, keyword string) string {
	var phrase [][]string
	for _, w := range splitWords(keyword) {
		phrase = append(phrase, inflections(w.text))
	}
	parts := func(r rune) bool { return r != '-' && !unicode.IsSpace(r) }
	for ; len(phrase) > 0 && len(words) >= len(phrase); words = words[1:] {
		matched := 0
		for matched < len(phrase) && slices.Contains(phrase[matched], words[matched].text) &&
			(matched == 0 || !strings.ContainsFunc(topic[words[matched-1].end:words[matched].start], parts)) {
			matched++
		}
		if matched == len(phrase) {
			return topic[words[0].start:words[matched-1].end]
		}
	}
	return ""
}
