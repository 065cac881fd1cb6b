package programs

import (
	"slices"
	"strings"
	"testing"
)

// Which words are secret is tested through the log, in internal/call/audit.
func TestTakesSecretsAgreesWithTheTables(t *testing.T) {
	var names []string
	for _, e := range slices.Concat(tables...) {
		if marksSecret(&e) {
			names = append(names, strings.Fields(e.names)...)
		}
	}
	for _, f := range readPassword {
		names = append(names, strings.Split(strings.Fields(f.command)[0], "|")...)
	}
	for _, name := range names {
		if !TakesSecrets(name) {
			t.Errorf("takeSecrets lacks %s", name)
		}
	}
}

func marksSecret(e *entry) bool {
	s := compile(e)
	var kinds []kind
	for _, option := range s.options {
		kinds = append(kinds, option.kinds...)
	}
	for _, operand := range s.operands {
		kinds = append(kinds, operand.kind)
	}
	holdsSecret := func(k kind) bool { return secretIn(k, "pass:a=b") != "" }
	return slices.ContainsFunc(kinds, holdsSecret) || slices.ContainsFunc(e.subcommands, func(e entry) bool { return marksSecret(&e) })
}
