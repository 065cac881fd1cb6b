package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"status": execWithStatus, "need": need, "capture": capture, "claude": callAsClaude,
}

// testKey finds a transcript's own test among its values.
type testKey struct{}

// "need program..." is fixture.Need.
func need(ts *testscript.TestScript, _ bool, programs []string) {
	fixture.Need(ts.Value(testKey{}).(testing.TB), programs...)
}

// "status N program args..." is exec with an exact exit status.
func execWithStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program args...")
	}
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exited, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exited.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// "capture NAME regexp" sets a variable to the first group of a match in the last command's output.
func capture(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: capture NAME regexp")
	}
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %#q", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// "claude EVENT SESSION COMMAND flags..." calls the hook as Claude Code does for a shell command.
// In place of COMMAND, "Read FILE", "Write FILE" or "WebFetch URL" is a call of that tool.
// The hook is that of $HOOK, if set. A command that it has wrapped is left in $WORK/wrapped.sh.
func callAsClaude(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 3 {
		ts.Fatalf("usage: claude EVENT SESSION COMMAND flags...")
	}
	tool, input := "Bash", map[string]string{"command": args[2]}
	fields := map[string]string{"Read": "file_path", "Write": "file_path", "WebFetch": "url"}
	if name, operand, _ := strings.Cut(args[2], " "); fields[name] != "" {
		tool, input = name, map[string]string{fields[name]: operand}
	}
	payload, err := json.Marshal(map[string]any{
		"hook_event_name": args[0], "session_id": args[1], "cwd": ts.MkAbs("."), "tool_name": tool, "tool_input": input,
	})
	ts.Check(err)
	const script = `printf %s "$0" | "${HOOK:-shellguard}" hook claude "$@"`
	ts.Check(ts.Exec("sh", append([]string{"-c", script, string(payload)}, args[3:]...)...))

	var answer struct {
		HookSpecificOutput struct{ UpdatedInput struct{ Command string } }
	}
	if output := ts.ReadFile("stdout"); output != "" {
		ts.Check(json.Unmarshal([]byte(output), &answer))
	}
	ts.Check(os.WriteFile(ts.Getenv("WORK")+"/wrapped.sh", []byte(answer.HookSpecificOutput.UpdatedInput.Command), 0o644))
}
