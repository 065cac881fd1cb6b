package audit

import (
	"cmp"
	"strings"
)

// RedactArguments masks the secrets in each argument, and those that only the
// arguments before give away, as in "--token x".
func RedactArguments(args []string) []string {
	const mask = "[redacted]"
	// Stand-ins of the same length, which a shell would take for one word each.
	words := make([]string, len(args))
	for i, arg := range args {
		word := []byte(strings.ReplaceAll(arg, "-----", "_____"))
		for j, b := range word {
			if b <= ' ' || strings.IndexByte(";|&<>()'\"`$\\", b) >= 0 {
				word[j] = '_'
			}
		}
		words[i] = cmp.Or(string(word), "_")
	}
	inContext := strings.Split(Redact(strings.Join(words, " ")), " ")
	redacted := make([]string, len(args))
	for i, arg := range args {
		redacted[i] = Redact(arg)
		if len(inContext) != len(args) || inContext[i] == Redact(words[i]) {
			continue
		}
		if before, _, found := strings.Cut(inContext[i], mask); found {
			redacted[i] = Redact(arg[:min(len(before), len(arg))]) + mask
		}
	}
	return redacted
}
