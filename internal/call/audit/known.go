package audit

import (
	"strings"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/config"
)

// shortestValue keeps TOKEN=1 from masking every 1.
const shortestValue = 6

// knownValues returns the secrets that a command could hold with nothing to mark them.
func knownValues(c *config.Config, e Event) (values []string) {
	known := e.Secrets
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		known = append(known, secrets.InVariable(name, value, false)...)
	}
	for name, value := range e.Request.Env {
		known = append(known, secrets.InVariable(name, value[:min(len(value), maxTextBytes)], false)...)
	}
	for _, secret := range known {
		if len(secret.Value) >= shortestValue && secret.Doubt != secrets.UnlessUsed {
			values = append(values, secret.Value)
		}
	}
	return values
}

func (r *redactor) findKnown(text string) (spans []span) {
	for _, value := range r.known {
		spans = append(spans, occurrences(text, value)...)
	}
	return spans
}

func occurrences(text, value string) (all []span) {
	for from := 0; ; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return all
		}
		start := from + at
		from = start + len(value)
		all = append(all, span{start, from})
	}
}

// isDistinctive reports whether a value has both letters and digits, as few words of a command do.
func isDistinctive(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}
