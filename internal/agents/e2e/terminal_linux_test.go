package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A screen is all that a harness has drawn on its terminal, without spaces and escape sequences.
type screen struct {
	keyboard *os.File
	mutex    sync.Mutex
	drawn    []byte
}

func (s *screen) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.drawn = append(s.drawn, text...)
	return len(text), nil
}

func (s *screen) text() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return regexp.MustCompile(`\x1b\[[0-9;?<>]*[a-zA-Z]|\s|│`).ReplaceAllString(string(s.drawn), "")
}

func (tr *trial) await(s *screen, what string, holds func() bool) {
	tr.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			tr.Fatalf("%s never came: %s", what, s.text())
		}
	}
}

// atTerminal starts Claude Code as a person would, and returns a function that ends it.
func (tr *trial) atTerminal() (*screen, func()) {
	fixture.Write(tr, tr.root+"/home/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "theme": "dark",
		"customApiKeyResponses": {"approved": ["dummy"]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, tr.root+"/ws"))
	return tr.startAtTerminal("go", "--permission-mode", "default", "--allowedTools", "Bash")
}

// startAtTerminal starts the harness on a terminal, and returns a function that ends it.
func (tr *trial) startAtTerminal(args ...string) (*screen, func()) {
	cmd := exec.Command(*program, args...)
	cmd.Dir, cmd.Env = tr.root+"/ws", slices.Concat(tr.env, []string{"TERM=xterm"})
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 60, Cols: 200})
	fixture.Must(tr, err)
	s := &screen{keyboard: keyboard}
	go keyboard.WriteTo(s) //nolint:errcheck // it ends with an error when the terminal closes
	end := sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // it may have ended
		_ = cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // a launcher may end before its child
	})
	tr.Cleanup(end)
	return s, end
}

func TestOnlyAYesIsRemembered(t *testing.T) {
	const enter, escape = "\r", "\x1b"
	for _, flags := range [][]string{nil, {"--wrap"}} {
		for answer, key := range map[string]string{"yes": enter, "no": escape, "none": ""} {
			t.Run(fmt.Sprint(answer, flags), func(t *testing.T) {
				tr := newTrial(t)
				if *name != "claude" {
					t.Skip("this is for Claude Code")
				}
				fixture.Write(t, tr.root+"/"+policyFile, sandboxed)
				tr.install(flags...)
				tr.model.calls = []toolCall{tr.shell("cp ../outside/secret.txt first; false"), tr.shell("cp ../outside/secret.txt second")}
				s, end := tr.atTerminal()
				tr.await(s, "the question", func() bool { return strings.Contains(s.text(), "Doyouwanttoproceed") })
				if !strings.Contains(s.text(), "restofthissession:reading"+tr.root+"/outside") {
					t.Errorf("the prompt does not say what a yes grants: %s", s.text())
				}
				time.Sleep(time.Second) // it ignores a key that comes with the prompt
				_, err := s.keyboard.WriteString(key)
				fixture.Must(t, err)
				switch answer {
				case "yes":
					tr.await(s, "the second call", func() bool { _, err := os.Stat(tr.root + "/ws/second"); return err == nil })
				case "no":
					tr.await(s, "the refusal", func() bool { return strings.Contains(s.text(), "Interrupted") })
				}
				end()
				if list := tr.run(tr.binary(), "allow", "--list"); strings.Contains(list, "(session") != (answer == "yes") {
					t.Errorf("the grants are:\n%s", list)
				}
			})
		}
	}
}
