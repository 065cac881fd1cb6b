package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/fixture"
)

func TestConfinedGuard(t *testing.T) {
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
	if output, err := guard("required", "echo second >f"); err != nil && (os.Getenv("CI") == "" || runtime.GOOS != "linux") {
		t.Skip(output)
	} else if err != nil {
		t.Fatal("CI must be able to run this test: ", output)
	}
	const store, advice = "$HOME/.local/state/shellguard/workspace/v1", "confinement may be the cause"
	for _, script := range []string{
		"cat ../sibling/f", "echo x >../sibling/f", "mkdir ../new",
		"cat " + store + "/objects/*/*", "echo x >" + store + "/new",
	} {
		if output, err := guard("required", script); err == nil {
			t.Errorf("confined, %s: %v\n%s", script, err, output)
		}
		if output, err := guard("off", script); err != nil {
			t.Errorf("unconfined, %s: %v\n%s", script, err, output)
		}
	}
	if output, _ := guard("required", "echo Permission denied >&2; exit 1"); !strings.Contains(output, advice) {
		t.Errorf("a permission error got no advice: %s", output)
	}
	if output, _ := guard("required", "exit 1"); strings.Contains(output, advice) {
		t.Errorf("a plain failure got advice: %s", output)
	}
}
