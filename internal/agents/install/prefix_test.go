package install

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestTheUsersOwnPrefixStaysInUseAndComesBack(t *testing.T) {
	target := newTarget(t, &harness.Claude)
	own := target.Place.Home + "/my logger"
	fixture.Write(t, own, "#!/bin/sh\necho \"logged $1: $2\"\n")
	settings := `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "` + own + ` --flag"}}`
	fixture.Write(t, target.Place.Home+"/.claude/settings.json", settings)
	installed(t, target, "--wrap")
	if installed(t, target, "--wrap").Needed() {
		t.Error("a second installation changed something")
	}
	prefix := Examine(target.Harness, target.Place, target.Binary).Prefix
	for script, want := range map[string]string{"a hook": "logged --flag: a hook\n", "eval ls && pwd -P >| f": "--inside,'" + own + "' --flag,"} {
		if output, err := exec.Command(prefix, script).Output(); !strings.Contains(string(output), want) {
			t.Errorf("%s: got %q, %v", script, output, err)
		}
	}
	if left := uninstalled(t, target).New; string(left) != settings {
		t.Errorf("uninstall left %s", left)
	}
	if output, err := exec.Command(prefix, "echo ran").Output(); string(output) != "ran\n" {
		t.Errorf("in a session that is still open, a hook got %q, %v", output, err)
	}
}

func TestAPrefixThatIsNotInForceIsAProblem(t *testing.T) {
	target := newTarget(t, &harness.Claude)
	fixture.Write(t, target.Place.Home+"/.claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"command": "rtk rewrite"}]}]}}`)
	installed(t, target, "--wrap", "--approve-contained")
	if status := Examine(target.Harness, target.Place, target.Binary); status.Problems != nil || status.HasRival {
		t.Errorf("got %+v", status.Problems)
	}
	fixture.Write(t, target.Place.Dir+"/.claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}`)
	status := Examine(target.Harness, target.Place, target.Binary)
	if len(status.Problems) != 2 || !strings.Contains(status.Problems[0].Cure, target.Place.Dir) || !strings.Contains(status.Problems[1].Message, "rtk rewrite") {
		t.Errorf("got %+v", status.Problems)
	}
}
