package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/call"
)

// inProject returns shellguard with the arguments, in a new directory that its policy allows.
func inProject(t *testing.T, args ...string) *exec.Cmd {
	root := fixture.Dir(t)
	fixture.Write(t, root+"/policy.toml", `[tools.shell]
allowed_paths = ["ws"]
read_only_paths = ["/dev/zero"]
rules = [{command = "touch asked", decision = "ask"}]
`)
	fixture.Must(t, os.Mkdir(root+"/ws", 0o755))
	cmd := exec.Command(fixture.Bin+"/shellguard", args...)
	cmd.Dir, cmd.Env = root+"/ws", []string{"PATH=/usr/bin:/bin", "HOME=" + root, "SHELLGUARD_POLICY=" + root + "/policy.toml"}
	return cmd
}

func capturedResult(t *testing.T, cmd *exec.Cmd) (result call.Result) {
	t.Helper()
	output, err := cmd.Output()
	if json.Unmarshal(output, &result) != nil {
		t.Fatalf("%v: %.200s", err, output)
	}
	return result
}

func isAlive(t *testing.T, pidText string) bool {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(pidText))
	fixture.Must(t, err)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	alive := syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
	if alive {
		fixture.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	return alive
}

func TestBackgroundChildDoesNotHoldTheResult(t *testing.T) {
	result := capturedResult(t, inProject(t, "run", "--json", "sleep 600 & echo $!"))
	if !result.OK || !isAlive(t, result.Stdout) {
		t.Errorf("want a result while the child still runs: %+v", result)
	}
}

func TestCapturedOutputIsBounded(t *testing.T) {
	cmd := inProject(t, "run", "--json", "echo head; head -c 1073741824 /dev/zero; echo tail")
	result := capturedResult(t, cmd)
	if !result.Truncated || result.InvalidUTF8 || !strings.HasPrefix(result.Stdout, "head\n") || !strings.HasSuffix(result.Stdout, "tail\n") ||
		!strings.Contains(result.Stdout, " bytes left out]") {
		t.Errorf("truncated %t, %d bytes", result.Truncated, len(result.Stdout))
	}
	if kib := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" && kib > 64<<10 {
		t.Errorf("it took %d KiB", kib)
	}
	// The cut falls inside a character, and that is not the command's fault.
	if result = capturedResult(t, inProject(t, "run", "--json", "yes 日本 | head -n 300000")); !result.Truncated || result.InvalidUTF8 {
		t.Errorf("truncated %t, invalid %t", result.Truncated, result.InvalidUTF8)
	}
}

func TestLongCommandsRun(t *testing.T) {
	shOnly := fixture.Dir(t)
	for _, name := range []string{"sh", "cat"} {
		fixture.Must(t, os.Symlink("/bin/"+name, shOnly+"/"+name))
	}
	body := strings.Repeat("a $line \\ with 'quotes'\n", 10_000)
	for _, c := range []struct{ flag, path string }{{"--timeout=0", "/usr/bin:/bin"}, {"--timeout=1m", "/usr/bin:/bin"}, {"--timeout=0", shOnly}} {
		cmd := inProject(t, "run", c.flag, "-")
		cmd.Env, cmd.Stdin = append(cmd.Env, "PATH="+c.path), strings.NewReader("cat <<'EOF'\n"+body+"EOF\nexit 4")
		if output, _ := cmd.Output(); string(output) != body || cmd.ProcessState.ExitCode() != 4 {
			t.Errorf("%v: %d bytes, status %d", c, len(output), cmd.ProcessState.ExitCode())
		}
	}
	cmd := inProject(t, "run", "cat <<< bash-only")
	cmd.Env = append(cmd.Env, "PATH="+shOnly)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 126 {
		t.Errorf("with only sh, bash's syntax must be refused: %s", output)
	}
}

func TestSignalsPassThrough(t *testing.T) {
	for _, flag := range []string{"--timeout=0", "--timeout=10m"} {
		for sig, want := range map[syscall.Signal]int{syscall.SIGTERM: 9, syscall.SIGUSR1: 9, syscall.SIGINT: 130} {
			cmd := inProject(t, "run", flag, "trap 'exit 9' TERM USR1; echo ready; while :; do sleep 0.05; done")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			stdout, err := cmd.StdoutPipe()
			fixture.Must(t, err)
			fixture.Must(t, cmd.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			fixture.Must(t, err)
			fixture.Must(t, syscall.Kill(-cmd.Process.Pid, sig))
			_ = cmd.Wait() // the status is examined below
			status := cmd.ProcessState.Sys().(syscall.WaitStatus)
			got := status.ExitStatus()
			if status.Signaled() {
				got = 128 + int(status.Signal())
			}
			if got != want {
				t.Errorf("%s, %v: status %d, want %d", flag, sig, got, want)
			}
		}
	}
}

// atTerminal runs cmd on a terminal, types the reply once the prompt shows, and returns the screen.
func atTerminal(t *testing.T, cmd *exec.Cmd, prompt, reply string) string {
	t.Helper()
	terminal, err := pty.StartWithAttrs(cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1})
	fixture.Must(t, err)
	defer terminal.Close()
	var screen []byte
	for chunk := make([]byte, 4096); prompt != "" && !strings.Contains(string(screen), prompt); {
		n, err := terminal.Read(chunk)
		if screen = append(screen, chunk[:n]...); err != nil {
			t.Fatalf("no %q in %q", prompt, screen)
		}
	}
	if _, err = terminal.WriteString(reply); reply != "" {
		fixture.Must(t, err)
	}
	rest, _ := io.ReadAll(terminal) // it ends in EIO
	_ = cmd.Wait()                  // the caller examines the status
	return string(screen) + string(rest)
}

func TestTerminalPassesThrough(t *testing.T) {
	for _, flag := range []string{"--timeout=0", "--timeout=10m"} {
		cmd := inProject(t, "run", flag, `[ -t 0 ] && [ -t 1 ] && read -p 'name? ' name && echo "hello $name"`)
		if screen := atTerminal(t, cmd, "name? ", "you\n"); !strings.Contains(screen, "hello you") {
			t.Errorf("%s: %q", flag, screen)
		}
	}
	cmd := inProject(t, "run", "--timeout=10m", "echo ready; while :; do :; done")
	if atTerminal(t, cmd, "ready", "\x03"); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("after Ctrl-C: %v", cmd.ProcessState)
	}
}

func TestColourOnlyOnATerminal(t *testing.T) {
	for env, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		cmd := inProject(t, "check", "cat ../x")
		cmd.Env = append(cmd.Env, env)
		if screen := atTerminal(t, cmd, "denied", ""); strings.Contains(screen, "\x1b[") != want {
			t.Errorf("%s: %q", env, screen)
		}
	}
}

func TestAskGoesToTheTerminal(t *testing.T) {
	for reply, want := range map[string]int{"y\n": 0, "n\n": 126, "\n": 126} {
		cmd := inProject(t, "run", "--ask", "touch asked; cat")
		cmd.Stdin = strings.NewReader("yes, from stdin\n")
		screen := atTerminal(t, cmd, "[y/N]", reply)
		_, err := os.Stat(cmd.Dir + "/asked")
		if ran := want == 0; cmd.ProcessState.ExitCode() != want || (err == nil) != ran || strings.Contains(screen, "from stdin") != ran {
			t.Errorf("%q: %v, %q", reply, cmd.ProcessState, screen)
		}
	}
	for _, flag := range []string{"--ask", "--ask=false"} {
		cmd := inProject(t, "run", flag, "touch asked")
		cmd.Stdin, cmd.SysProcAttr = strings.NewReader("y\n"), &syscall.SysProcAttr{Setsid: true}
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 126 {
			t.Errorf("%s without a terminal: %s", flag, output)
		}
	}
}

func TestAYesAtTheTerminalHoldsForItsSession(t *testing.T) {
	asked := inProject(t, "run", "--ask", "--session", "one", "cat ../library/a")
	root := filepath.Dir(asked.Dir)
	fixture.Write(t, root+"/policy.toml", "[tools.shell]\nallowed_paths = ['ws']\non_outside = 'ask'\nremember_approvals = true\n")
	fixture.Write(t, root+"/library/a", "first")
	if screen := atTerminal(t, asked, "[y/N]", "y\n"); !strings.Contains(screen, "for the rest of this session: reading") {
		t.Errorf("the question does not say what a yes allows: %q", screen)
	}
	for session, want := range map[string]int{"one": 0, "two": 126} {
		again := exec.Command(asked.Path, "run", "--session", session, "ls ../library")
		again.Dir, again.Env = asked.Dir, asked.Env
		if output, _ := again.CombinedOutput(); again.ProcessState.ExitCode() != want {
			t.Errorf("session %s: %v\n%s", session, again.ProcessState, output)
		}
	}
}
