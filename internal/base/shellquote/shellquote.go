// Package shellquote writes text so that any POSIX shell reads it back unchanged.
// No shell word can hold a NUL.
package shellquote

import "strings"

// Quote returns text as one word, always in quotes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Word returns text as one argument, in quotes only if it may need them.
func Word(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if text == "" || strings.Trim(text, plain) != "" {
		return Quote(text)
	}
	return text
}

// Command returns the command that runs program with args. The program is
// always in quotes, so that it is never a keyword or an alias.
func Command(program string, args ...string) string {
	words := []string{Quote(program)}
	for _, arg := range args {
		words = append(words, Word(arg))
	}
	return strings.Join(words, " ")
}
