package main

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestAFullLogBeneathAConfinedGuard(t *testing.T) {
	fixture.NeedConfinement(t)
	dir := fixture.Dir(t)
	log := dir + "/home/.local/state/shellguard/audit.jsonl"
	fixture.Write(t, dir+"/ws/call.json", `{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "echo beneath"}}`)
	fixture.Write(t, dir+"/named.toml", "policy_version = 2\n[confine]\nwritable = ['"+log+"']")
	fixture.Write(t, dir+"/unnamed.toml", "policy_version = 2")
	shellguard := func(args ...string) *exec.Cmd {
		command := exec.Command(fixture.Bin+"/shellguard", args...)
		command.Dir, command.Env = dir+"/ws", []string{"PATH=" + fixture.Bin + ":/usr/bin:/bin", "HOME=" + dir + "/home"}
		return command
	}
	guard := func(policy, script string) *exec.Cmd {
		return shellguard("guard", "--policy", dir+"/"+policy, "--mode", "open", "--confine", "required", "--", "sh", "-c", script)
	}
	const hook = "shellguard hook claude --preset coding <call.json"
	expectLines := func(want int) {
		t.Helper()
		if content, _ := os.ReadFile(log); bytes.Count(content, []byte("echo beneath")) != want {
			t.Errorf("the log does not have the call %d times", want)
		}
	}

	output, err := guard("unnamed.toml", hook).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !bytes.Contains(output, []byte("not in the audit log")) {
		t.Errorf("a hook that may not log said only: %s", output)
	}

	fixture.Must(t, guard("named.toml", hook).Run()) // there is no log yet
	expectLines(1)

	// While the guard runs, the log fills up and a writer outside meets it.
	running := guard("named.toml", "echo started; read line; "+hook)
	input, err := running.StdinPipe()
	fixture.Must(t, err)
	started, err := running.StdoutPipe()
	fixture.Must(t, errors.Join(err, running.Start()))
	_, err = bufio.NewReader(started).ReadString('\n')
	fixture.Must(t, errors.Join(err, os.Truncate(log, 16<<20)))
	fixture.Must(t, shellguard("run", "--preset", "coding", "true").Run())
	fixture.Must(t, errors.Join(input.Close(), running.Wait()))
	expectLines(2)

	fixture.Must(t, guard("named.toml", hook).Run()) // the next guard starts a new log
	expectLines(1)
}

func TestConfinedGuard(t *testing.T) {
	fixture.NeedConfinement(t)
	dir := fixture.Dir(t)
	for _, name := range []string{"runs/exp/f", "runs/sibling/f", "home/f", "tmp/f"} {
		fixture.Write(t, dir+"/"+name, "first\n")
	}
	guard := func(confine, script string) (string, error) {
		command := exec.Command(fixture.Bin+"/shellguard", "guard", "--mode", "open", "--confine", confine, "--", "sh", "-c", script)
		command.Dir, command.Env = dir+"/runs/exp", []string{"PATH=/usr/bin:/bin", "HOME=" + dir + "/home", "TMPDIR=" + dir + "/tmp"}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := guard("required", "echo second >f"); err != nil {
		t.Fatal(output)
	}
	const store, advice = "$HOME/.local/state/shellguard/workspace/v1", "the sandbox refused"
	for _, script := range []string{
		"cat ../sibling/f", "echo x >../sibling/f", "mkdir ../new",
		"cat " + store + "/objects.2/*/*", "echo x >" + store + "/new",
	} {
		if output, err := guard("required", script); err == nil {
			t.Errorf("confined, %s: %v\n%s", script, err, output)
		}
		if output, err := guard("off", script); err != nil {
			t.Errorf("unconfined, %s: %v\n%s", script, err, output)
		}
	}
	if output, _ := guard("required", "cat ../sibling/f"); !strings.Contains(output, advice) {
		t.Errorf("a permission error got no advice: %s", output)
	}
	if output, _ := guard("required", "echo Permission denied >&2; exit 1"); strings.Contains(output, advice) {
		t.Errorf("a failure that names no path got advice: %s", output)
	}
}
