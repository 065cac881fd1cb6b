package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestLogFollow(t *testing.T) {
	root := fixture.Dir(t)
	log := root + "/.local/state/shellguard/audit.jsonl"
	line := func(id, decision, more string) string {
		return fmt.Sprintf(`{"version":1,"time":"2020-01-01T10:00:00Z","via":"run","decision":%[2]q,"cwd":"/app","command":"make %[1]s","call_id":%[1]q%[3]s}`+"\n",
			id, decision, more)
	}
	fixture.Write(t, log, line("server", "allow", "")+line("old", "deny", ""))
	add := func(text string) {
		file, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		fixture.Must(t, err)
		_, err = file.WriteString(text)
		fixture.Must(t, err)
		fixture.Must(t, file.Close())
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	follow := exec.CommandContext(ctx, fixture.Bin+"/shellguard", "log", "--follow", "--json", "--decision", "deny")
	follow.Dir, follow.Env = root, []string{"HOME=" + root}
	stdout, err := follow.StdoutPipe()
	fixture.Must(t, err)
	fixture.Must(t, follow.Start())
	defer follow.Wait() //nolint:errcheck // it is killed
	defer stop()
	shown := bufio.NewScanner(stdout)
	expect := func(text string) {
		t.Helper()
		if !shown.Scan() || !strings.Contains(shown.Text(), text) {
			t.Fatalf("got %q, want %q in it", shown.Text(), text)
		}
	}
	expect("make old")

	// What does not match is left out, and so is a line that adds nothing.
	add(line("passed", "allow", "") + line("old", "deny", "") + line("new", "deny", ""))
	expect("make new")

	// A call from before comes to match, with its first line's fields.
	add(strings.Replace(line("server", "deny", `,"findings":[{"code":"put-back","message":"undone"}]`), `"run"`, `"sandbox"`, 1))
	expect(`"via":"run","decision":"deny","cwd":"/app","command":"make server","findings"`)

	// A line is shown once it is whole.
	half := line("halves", "deny", "")
	add(line("whole", "deny", "") + half[:40])
	expect("make whole")
	add(half[40:])
	expect("make halves")

	for _, id := range []string{"first", "second", "third"} {
		add(line("before-"+id, "deny", ""))
		fixture.Must(t, os.Rename(log, log+".1"))
		add(line("after-"+id, "deny", ""))
		expect("make before-" + id)
		expect("make after-" + id)
	}
}
