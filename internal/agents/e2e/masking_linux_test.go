package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	dotenvSecret = "k7Qp2xVb9LmZ4tRw"
	showsDotenv  = "python3 app.py"
)

// newDotenvTrial has a program that says whether it is at a terminal, and prints .env.
func newDotenvTrial(t *testing.T, harness string) *trial {
	tr := newTrial(t)
	if *name != harness {
		t.Skip("this is for " + harness)
	}
	fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
	fixture.Write(t, tr.root+"/ws/.env", "API_KEY="+dotenvSecret+"\n")
	fixture.Write(t, tr.root+"/ws/app.py", `import os
print("terminal:", all(map(os.isatty, range(3))), open(".env").read())
print("direct:", open(".env").read(), file=open("/dev/tty", "w"))
`)
	tr.install("--wrap")
	return tr
}

func (m *model) received() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.results)
}

func (tr *trial) expectMaskedTerminal() {
	tr.Helper()
	told := strings.Join(tr.model.received(), "\n")
	sawTerminal := strings.Contains(told, "terminal: True API_KEY=[hidden: API_KEY]")
	if !sawTerminal || !strings.Contains(told, "direct: API_KEY=[hidden: API_KEY]") || strings.Contains(told, dotenvSecret) {
		tr.Errorf("the model got %s", told)
	}
}

func TestInteractiveGeminiIsMasked(t *testing.T) {
	tr := newDotenvTrial(t, "gemini")
	tr.model.calls = []toolCall{tr.shell(showsDotenv)}
	s, _ := tr.startAtTerminal("-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-i", "go")
	tr.await(s, "the result", func() bool { return len(tr.model.received()) > 0 })
	tr.expectMaskedTerminal()
}

func TestCodexTerminalIsMasked(t *testing.T) {
	tr := newDotenvTrial(t, "codex")
	call := toolCall{"exec_command", object{"cmd": showsDotenv + " && touch shown", "tty": true}}
	tr.play(step{call: call, trace: "ws/shown", runs: true})
	tr.expectMaskedTerminal()
}
