package policy_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

// zshPolicy lists zsh's own builtins too, so that their names alone stop nothing.
func zshPolicy(t *testing.T) *policy.Policy {
	listed := slices.Concat(generous, strings.Fields("noglob repeat print zmodload"))
	return load(t, fixture.Tree(t), map[string]any{"allowed_commands": listed})
}

// Every line of testdata/zsh.txt is allowed in bash. Where the shell may be zsh, only the near misses are.
func TestZsh(t *testing.T) {
	p := zshPolicy(t)
	content, err := os.ReadFile("../testdata/zsh.txt")
	fixture.Must(t, err)
	for line := range strings.SplitSeq(string(content), "\n") {
		want, command, _ := strings.Cut(line, " ")
		if want == "" || want == "#" {
			continue
		}
		command = strings.ReplaceAll(command, "@OUT@", "../outside/secret.txt")
		expect(t, p, "allow", command)
		v := p.Check(policy.Request{Command: command, MayBeZsh: true})
		isAllowed := v.Decision == policy.Allow
		if isAllowed != (want == "pass") || strings.Contains(outcome(v), string(policy.InternalError)) {
			t.Errorf("%q in zsh: got %s, want it to %s\n%+v", command, outcome(v), want, v.Findings)
		}
		saysZsh := func(f policy.Finding) bool { return strings.Contains(f.Hint, "may be zsh") }
		if !isAllowed && !slices.ContainsFunc(v.Findings, saysZsh) {
			t.Errorf("%q in zsh: no hint gives a spelling for both shells\n%+v", command, v.Findings)
		}
	}
}

func TestZshHintLeavesOtherFindingsAlone(t *testing.T) {
	v := zshPolicy(t).Check(policy.Request{Command: "cat ../outside/secret.txt", MayBeZsh: true})
	if len(v.Findings) != 1 || strings.Contains(v.Findings[0].Hint, "zsh") {
		t.Errorf("got %+v", v.Findings)
	}
}

func TestNestedZsh(t *testing.T) {
	p := zshPolicy(t)
	expect(t, p, "deny:unresolved-path", `zsh -c 'echo hi >! notes.txt'`)
	expect(t, p, "deny:path-outside", `zsh -f -c 'cat secret-lin?'`)
	expect(t, p, "allow", `zsh -f -c 'echo hi > notes.txt'`)
}
