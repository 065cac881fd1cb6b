package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// redacted stands in the log in place of a secret.
const redacted = "[redacted]"

// maxNesting bounds how deep a command is sought in another's words: ssh host "sh -c 'mysql -px'".
const maxNesting = 3

// A span is a part of a text. An empty one is nothing.
type span secrets.Span

func (s span) isEmpty() bool { return s.Start >= s.End }

func spansOf(found []secrets.Span) (spans []span) {
	for _, s := range found {
		spans = append(spans, span(s))
	}
	return spans
}

// A redactor masks secrets. It finds them in three ways: by their looks
// (package secrets), by their place in a command (arguments.go), and by their values (known.go).
type redactor struct {
	known []string // the values of secret variables, and those in secret files
	found []string // what it has masked so far
}

// Redact returns text with the secrets masked that their looks or their place give away.
func Redact(text string) string { return new(redactor).command(text) }

// RedactArguments is Redact for the arguments of a program, which no shell reads.
func RedactArguments(args []string) []string {
	var line string
	var places []span
	for _, arg := range args {
		start := len(line)
		line += shellquote.Word(arg) + " "
		places = append(places, span{start, len(line) - len(" ")})
	}
	spans := new(redactor).find(line, 0)
	masked := make([]string, len(args))
	for i, place := range places {
		w := readWord(line, place)
		masked[i] = replace(w.text, w.partsIn(spans))
	}
	return masked
}

// command masks the secrets in a command. One that is found is masked where it
// comes again too, unless it is a plain word: DB_PASSWORD=postgres psql -U postgres
func (r *redactor) command(text string) string {
	spans := r.find(text, 0)
	for _, value := range r.found {
		if isDistinctive(value) {
			spans = append(spans, occurrences(text, value)...)
		}
	}
	return replace(text, append(spans, r.findKnown(text)...))
}

// message masks the secrets in a text that quotes words of the command, without the names that gave them away.
func (r *redactor) message(text string) string {
	spans := r.findKnown(text)
	for _, value := range r.found {
		spans = append(spans, occurrences(text, value)...)
	}
	// A redactor of its own, so that prose such as "token: unknown" masks nothing in the next message.
	return replace(text, append(spans, new(redactor).find(text, 0)...))
}

// variable returns what may be logged of a variable's value.
func (r *redactor) variable(name, value string) string {
	if !secrets.IsName(name) || value == "" {
		return r.command(value)
	}
	r.remember(value)
	return redacted
}

// find returns the secrets in a text, which lies in depth other commands.
func (r *redactor) find(text string, depth int) []span {
	byLooks, isWorthParsing := secrets.Find(text, programs.TakesSecrets)
	spans := spansOf(byLooks)
	if isWorthParsing && depth <= maxNesting {
		spans = append(spans, r.findInCommands(text, depth)...)
	}
	for _, secret := range spans {
		r.remember(text[secret.Start:secret.End])
	}
	return spans
}

func (r *redactor) remember(value string) {
	const mostValues = 100 // each is sought in every text of the entry
	if len(value) >= shortestValue && len(r.found) < mostValues && !slices.Contains(r.found, value) {
		r.found = append(r.found, value)
	}
}

// replace masks the spans of text. Those that overlap become one.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	copied := 0
	for i, secret := range spans {
		if i == 0 || secret.Start > copied {
			out.WriteString(text[copied:secret.Start] + redacted)
		}
		copied = max(copied, secret.End)
	}
	return out.String() + text[copied:]
}
