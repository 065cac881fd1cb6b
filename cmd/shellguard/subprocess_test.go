package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// The programs in docs/harnesses.md pass one command and are refused another.
func TestSubprocessExamples(t *testing.T) {
	page, root := pages(t)["docs/harnesses.md"], fixture.Tree(t)
	try := func(t *testing.T, passed string, program ...string) {
		cmd := exec.Command(program[0], program[1:]...)
		cmd.Dir, cmd.Env = root+"/ws", []string{"HOME=" + root + "/home", "PATH=" + fixture.Bin + ":" + os.Getenv("PATH")}
		if output, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(output), passed) || !strings.Contains(string(output), "denied_paths denies") {
			t.Errorf("%v\n%s", err, output)
		}
	}
	t.Run("go", func(t *testing.T) {
		fixture.Write(t, root+"/example.go", blocks(page, "go")[0])
		if output, err := exec.Command("go", "build", "-o", root+"/example", root+"/example.go").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		try(t, "echo hello allow []\n", root+"/example")
	})
	t.Run("python", func(t *testing.T) {
		fixture.Need(t, "python3")
		try(t, "hello\n", "python3", "-c", blocks(page, "python")[0])
	})
}
