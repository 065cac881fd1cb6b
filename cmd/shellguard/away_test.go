package main

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestComingBackAtATerminal(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/home/.config/shellguard/policy.toml",
		"policy_version = 2\n[tools.shell]\npreset = 'coding'\nrules = [{command = 'echo', decision = 'ask'}]\n")
	// atTerminal presses a key at each prompt, and returns what the screen has shown.
	atTerminal := func(line, keys string) string {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir, cmd.Env = root+"/ws", []string{"PATH=" + fixture.Bin + ":/usr/bin:/bin", "HOME=" + root + "/home"}
		terminal, err := pty.Start(cmd)
		fixture.Must(t, err)
		defer terminal.Close()
		var shown []byte
		for pressed, chunk := 0, make([]byte, 4096); err == nil; {
			var n int
			n, err = terminal.Read(chunk)
			shown = append(shown, chunk[:n]...)
			if pressed < min(len(keys), bytes.Count(shown, []byte("[n] no"))) {
				_, err = terminal.WriteString(keys[pressed : pressed+1])
				pressed++
			}
		}
		_ = cmd.Wait() // the screen tells
		return string(shown)
	}
	for _, step := range []struct{ line, keys, has, lacks string }{
		{line: "shellguard away; shellguard run --ask 'echo one'; shellguard run --ask 'echo two'", has: "Go on with other work", lacks: "Run it?"},
		{line: "shellguard status", has: "\x1b[1;33mNeeds you", lacks: "Needs you: nothing"},
		{line: "NO_COLOR=1 shellguard status", has: "echo two", lacks: "\x1b"},
		{line: "shellguard review", keys: "ony", has: "/ws: echo two", lacks: "/ws: echo one"},
		{line: "shellguard run 'echo two'", has: "two", lacks: "shellguard"},
		{line: "shellguard review; shellguard status", keys: "d", has: "Needs you: nothing", lacks: "Allowed"},
	} {
		if shown := atTerminal(step.line, step.keys); !strings.Contains(shown, step.has) || strings.Contains(shown, step.lacks) {
			t.Fatalf("%s shows\n%s", step.line, shown)
		}
	}
}
