package audit

import (
	"strings"
	"testing"
)

func TestRedactArguments(t *testing.T) {
	for args, want := range map[string]string{
		"true|--token|hunter22|next":     "true|--token|[redacted]|next",
		"true||--password|a $b'c|next":   "true||--password|[redacted]|next",
		"curl|-u|me:hunter22":            "curl|-u|me:[redacted]",
		"curl|-su|me:it's|localhost":     "curl|-su|me:[redacted]|localhost",
		"redis-cli|-a|a b|ping":          "redis-cli|-a|[redacted]|ping",
		"sh|-c|redis-cli -a 'a b' ping":  "sh|-c|redis-cli -a '[redacted]' ping",
		"sh|-c|TOKEN=hunter22 make; ls":  "sh|-c|TOKEN=[redacted] make; ls",
		"true|--token|--verbose|a b|--x": "true|--token|--verbose|a b|--x",
	} {
		if got := strings.Join(RedactArguments(strings.Split(args, "|")), "|"); got != want {
			t.Errorf("%s became %s", args, got)
		}
	}
}
