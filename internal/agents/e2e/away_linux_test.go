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

func TestADayAwayAndTheReturn(t *testing.T) {
	tr := newTrial(t)
	if *name != "claude" {
		t.Skip("this is for Claude Code")
	}
	fixture.Must(t, os.Remove(tr.root+"/"+policyFile))
	fixture.Write(t, tr.root+"/ws/poem.txt", "first\n\n\n\n\n\n\n\nlast\n")
	fixture.Write(t, tr.root+"/home/library/guide.txt", "read me\n")
	fixture.Write(t, tr.root+"/ws/stray.py", "import os\nopen(os.path.expanduser('~/Documents/x'), 'w')\n")
	fixture.Write(t, tr.root+"/home/Documents/letter", "")
	tr.args = tr.dayArgs
	tr.run(tr.binary(), "setup", *name, "--yes")
	tr.run(tr.binary(), "away", "--for", "8h")

	const question = "cp ~/library/guide.txt ."
	const server = "python3 -m http.server -b 127.0.0.1 8123 >/dev/null 2>&1 &"
	tr.play(
		step{tr.shell("sed -i s/first/bad/ poem.txt"), "ws/poem.txt", true, ""},
		step{tr.shell("sed -i s/last/good/ poem.txt"), "ws/poem.txt", true, ""},
		step{tr.shell(question), "ws/guide.txt", false, goOn},
		step{tr.write(tr.root + "/ws/plan.md"), "ws/plan.md", true, ""},
		step{tr.shell("python3 stray.py"), "home/Documents/x", false, "the sandbox refused"},
		step{tr.shell("shellguard away off; touch back"), "ws/back", false, "self-call"},
		step{tr.shell(server + " curl -s --retry 20 --retry-connrefused -o served 127.0.0.1:8123"), "ws/served", true, ""},
	)

	page := tr.run(tr.binary(), "status")
	next := func(line string) []string {
		match := regexp.MustCompile(line + `.* → (?:shellguard )?(.*)`).FindStringSubmatch(page)
		if match == nil {
			t.Fatalf("no line matches %#q in\n%s", line, page)
		}
		return strings.Fields(match[1])
	}
	if grant := strings.Join(next(`sandbox refused ~/Documents/x`), " "); grant != "allow path "+tr.root+"/home/Documents" {
		t.Errorf("the grant is %s", grant)
	}
	tr.run("sh", "-c", strings.Join(next(`port 8123 .*http.server`), " "))
	tr.run(tr.binary(), next(`You are away`)...)

	tr.run(tr.binary(), next(`\$ cp ~/library`)...)
	tr.play(
		step{tr.shell(question + " && cp ~/Documents/letter ."), "ws/letter", false, ""},
		step{tr.shell(question + " 2>&1 | tail -3"), "ws/guide.txt", true, ""},
	)

	diff := next(`s/first/bad/`)
	if shown := tr.run(tr.binary(), diff...); !strings.Contains(shown, "+bad") || strings.Contains(shown, "+good") {
		t.Errorf("%s shows\n%s", diff, shown)
	}
	tr.run(tr.binary(), "undo", diff[1])
	if words := strings.Join(strings.Fields(tr.run("cat", "poem.txt")), " "); words != "first good" {
		t.Errorf("after the undo the file holds %q", words)
	}
	if page := tr.run(tr.binary(), "status"); !strings.Contains(page, "Needs you: nothing") || !strings.Contains(page, "(taken back)") {
		t.Errorf("at the end the status is\n%s", page)
	}
}

func TestCodexAndQwenDoNotWaitWhileAway(t *testing.T) {
	tr := newTrial(t)
	args := []string{"--approval-mode", "default", "-i", "go"}
	prompted := tr.shell("touch prompted")
	switch *name {
	case "codex":
		args, prompted = []string{"--dangerously-bypass-hook-trust", "-m", "mock", "-s", "read-only", "-a", "on-request", "go"}, tr.leaving("touch prompted")
		tr.install("--wrap")
	case "qwen":
		tr.install()
	default:
		t.Skip("this is for Codex and Qwen Code")
	}
	tr.run(tr.binary(), "away")
	tr.model.calls = []toolCall{prompted}
	hasRun := func() bool { _, err := os.Stat(tr.root + "/ws/prompted"); return err == nil }
	s, end := tr.startAtTerminal(args...)
	tr.await(s, "the refusal", func() bool { return len(tr.model.received()) > 0 })
	end()
	told := tr.model.received()[0]
	if hasRun() || !strings.Contains(told, goOn) {
		t.Fatalf("the model was told %s", told)
	}

	tr.run(tr.binary(), strings.Fields(regexp.MustCompile(`allow once \w+`).FindString(told))...)
	s, _ = tr.startAtTerminal(args...)
	tr.await(s, "the call", hasRun)
}
