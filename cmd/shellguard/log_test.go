package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/call/audit"
)

func TestFiftyProcessesLogWholeLines(t *testing.T) {
	root := fixture.Tree(t)
	waiting := map[string]*exec.Cmd{}
	for i := range 50 {
		text := fmt.Sprint("true ", i, strings.Repeat(" ", 12_000)) // longer than a page, or a pipe's atomic write
		writer := exec.Command(fixture.Bin+"/shellguard", "run", "--preset", "coding", "--confine", "off", text)
		writer.Dir, writer.Env, writer.Stderr = root+"/ws", fixture.Env(root), os.Stderr
		fixture.Must(t, writer.Start())
		waiting[text] = writer
	}
	for _, writer := range waiting {
		fixture.Must(t, writer.Wait())
	}
	log, err := os.ReadFile(root + "/home/.local/state/shellguard/audit.jsonl")
	fixture.Must(t, err)
	for line := range strings.Lines(string(log)) {
		var entry audit.Line
		fixture.Must(t, json.Unmarshal([]byte(line), &entry))
		delete(waiting, entry.Command)
	}
	if len(waiting) > 0 {
		t.Errorf("%d runs are not in the log", len(waiting))
	}
}
