package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const goOn = "Go on with other work"

// At a terminal a prompt would wait for good, so the last call is reached only if none is shown.
func TestNoPromptWaitsWhileAway(t *testing.T) {
	tr := newTrial(t)
	if *name != "claude" {
		t.Skip("this is for Claude Code")
	}
	fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
	tr.install("--wrap", "--approve-contained")
	tr.run(tr.binary(), "away")
	tasks := tr.write(tr.root + "/ws/.vscode/tasks.json") // which shellguard leaves to the harness
	tr.model.calls = []toolCall{tr.shell("cp ../outside/secret.txt copy"), tasks, tr.shell("touch last")}
	s, end := tr.atTerminal()
	tr.await(s, "the last call", func() bool { _, err := os.Stat(tr.root + "/ws/last"); return err == nil })
	end()

	tr.args = tr.dayArgs
	tr.play(step{tasks, "ws/.vscode/tasks.json", false, goOn})
	tr.run(tr.binary(), strings.Fields(regexp.MustCompile(`allow once \w+`).FindString(tr.model.results[0]))...)
	tr.play(step{tasks, "ws/.vscode/tasks.json", true, ""})
}
