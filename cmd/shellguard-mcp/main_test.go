package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shellguard/shellguard/internal/agents/mcpserver"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/policy"
)

func TestMain(m *testing.M) { fixture.Main(m, "shellguard", "shellguard-mcp") }

const testPolicy = `[tools.shell]
allowed_paths = ["{{runtime.cwd}}"]
denied_paths = ["**/.env"]
allowlist_enabled = true
allowed_commands = ["cat", "echo", "exit", "pwd", "sh", "sleep", "touch", "wc", "git"]
[[tools.shell.rules]]
command = "git push"
decision = "ask"
`

type arguments map[string]any

// A client is the official one, connected to the real binary in a fixture tree.
type client struct {
	*mcp.ClientSession
	t      *testing.T
	root   string
	server *exec.Cmd
}

func command(root, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(fixture.Bin+"/"+program, args...)
	cmd.Dir, cmd.Env = root+"/ws", fixture.Env(root)
	return cmd
}

func connect(t *testing.T, policyText string, flags ...string) client {
	t.Helper()
	c := client{t: t, root: fixture.Tree(t)}
	if policyText != "" {
		fixture.Write(t, c.policyFile(), policyText)
	}
	c.server = command(c.root, "shellguard-mcp", flags...)
	c.server.Stderr = os.Stderr
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: c.server}, nil)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = c.Close() }) // some tests have killed the server
	return c
}

func (c client) policyFile() string { return c.root + "/home/.config/shellguard/policy.toml" }

type reply struct {
	call.Result
	isError bool
	text    string
}

func (c client) call(tool string, args arguments) (r reply) {
	c.t.Helper()
	got, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Errorf("%s %v: %v", tool, args, err)
		return r
	}
	structured, err := json.Marshal(got.StructuredContent)
	if err := errors.Join(err, json.Unmarshal(structured, &r.Result)); err != nil {
		c.t.Error(err)
	}
	for _, content := range got.Content {
		r.text += content.(*mcp.TextContent).Text
	}
	r.isError = got.IsError
	return r
}

func (c client) shell(text string) reply { return c.call("shell", arguments{"command": text}) }

func (c client) exists(name string) bool {
	_, err := os.Lstat(c.root + "/" + name)
	return err == nil
}

func (c client) description() string {
	listed, err := c.ListTools(c.t.Context(), nil)
	fixture.Must(c.t, err)
	if len(listed.Tools) != 2 || listed.Tools[0].Name != "check" || listed.Tools[1].Name != "shell" {
		c.t.Fatalf("tools: %+v", listed.Tools)
	}
	return listed.Tools[1].Description
}

func containsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestDescriptionSummarisesThePolicy(t *testing.T) {
	c := connect(t, testPolicy, "--timeout", "45s")
	containsAll(t, c.description(), "Writable: "+c.root+"/ws\n", "**/.env", "git push", "cat, echo", "45 seconds", "<<'EOF'")

	coding := connect(t, "", "--preset", "coding")
	text := strings.ReplaceAll(coding.description(), coding.root, "")
	if containsAll(t, text, "120 seconds", "sudo", " more\n"); len(text) > 2000 {
		t.Errorf("the description has %d bytes, which a client may cut", len(text))
	}
}

func TestWithoutPolicyNothingRuns(t *testing.T) {
	c := connect(t, "")
	containsAll(t, c.description(), "no policy")
	if r := c.shell("touch made"); !r.isError || !strings.Contains(r.text, "[no-policy]") || c.exists("ws/made") {
		t.Errorf("%+v", r)
	}
}

func TestShellReturnsWhatRunDoes(t *testing.T) {
	c := connect(t, testPolicy)
	const text = `cat; pwd; echo "<$GREETING>" >&2; exit 3`
	got := c.call("shell", arguments{"command": text, "cwd": "src", "env": arguments{"GREETING": "hello"}})
	if got.isError || got.OK || got.ExitCode != 3 || got.Stdout != c.root+"/ws/src\n" || got.Stderr != "<hello>\n" {
		t.Errorf("%+v", got)
	}
	printed, _ := command(c.root, "shellguard", "run", "--json", "--cwd", "src", "--env", "GREETING=hello", text).Output() // it exits 3
	var fromRun, fromText map[string]any
	fixture.Must(t, errors.Join(json.Unmarshal(printed, &fromRun), json.Unmarshal([]byte(got.text), &fromText)))
	if fromRun["duration_ms"] = fromText["duration_ms"]; fmt.Sprint(fromRun) != fmt.Sprint(fromText) {
		t.Errorf("run printed %v\nshell returned %v", fromRun, fromText)
	}
}

func TestLargeInputAndOutput(t *testing.T) {
	c := connect(t, testPolicy)
	r := c.shell("cat <<'E'\n" + strings.Repeat("0123456789abcde\n", 250_000) + "E")
	if !r.OK || !r.Truncated || !strings.HasSuffix(r.Stdout, "abcde\n") {
		t.Errorf("ok %v, truncated %v, stderr %q", r.OK, r.Truncated, r.Stderr)
	}
	if r := c.shell("echo " + strings.Repeat("x", 5<<20)); !r.isError || !strings.Contains(r.text, "[limit-exceeded]") {
		t.Errorf("%.300s", r.text)
	}
}

func TestOutputIsCapped(t *testing.T) {
	for limit, flags := range map[int][]string{16 << 10: nil, 1000: {"--max-output", "1000"}} {
		c := connect(t, testPolicy, flags...)
		fits := "first" + strings.Repeat("x", limit-len("firstlast")) + "last"
		fixture.Write(t, c.root+"/ws/fits", fits)
		if r := c.shell("cat fits"); r.Stdout != fits || r.Truncated || strings.Contains(r.text, "left out") {
			t.Errorf("%d bytes were not returned whole: %.200s", limit, r.text)
		}

		fixture.Write(t, c.root+"/ws/long", "first"+strings.Repeat("é", 500_000)+"last!")
		r := c.shell("cat long; cat long >&2")
		end := strings.Repeat("é", (limit/2-len("first"))/2)
		want := fmt.Sprintf("first%s\n[shellguard: %d bytes left out]\n%[1]slast!", end, 1_000_000-2*len(end))
		if r.Stdout != want || r.Stderr != want || !r.Truncated || r.InvalidUTF8 || r.isError {
			t.Errorf("limit %d: %d bytes of stdout, %d of stderr, %.200s", limit, len(r.Stdout), len(r.Stderr), r.text)
		}
		containsAll(t, r.text, fmt.Sprint("longer than ", limit, " bytes"))
	}
}

func TestRefusalIsCapped(t *testing.T) {
	c := connect(t, testPolicy, "--max-output", "1000")
	command := "cat"
	for i := range 50 {
		command += fmt.Sprint(" ../outside/", i)
	}
	for _, tool := range []string{"shell", "check"} {
		r := c.call(tool, arguments{"command": "git push; " + command})
		if len(r.text) > 1100 || len(r.Findings) != mcpserver.MaxFindings || r.Findings[0].Decision != policy.Deny {
			t.Errorf("%s: %+v", tool, r)
		}
		containsAll(t, fmt.Sprint(r.Notices), "31 more findings")

		long := c.call(tool, arguments{"command": "cat /" + strings.Repeat("x", 100_000)})
		if size := len(fmt.Sprint(long)); size > 5000 || long.Decision != policy.Deny {
			t.Errorf("%s: %d bytes, %v", tool, size, long.Decision)
		}
	}
}

func TestRefusalIsAToolError(t *testing.T) {
	c := connect(t, testPolicy)
	for _, test := range []struct {
		args     arguments
		decision policy.Decision
		code     string
	}{
		{arguments{"command": "touch made; cat ../outside/secret.txt"}, policy.Deny, "[path-outside]"},
		{arguments{"command": "touch made; forbidden"}, policy.Deny, "[command-not-allowed]"},
		{arguments{"command": "touch made", "cwd": "link-out"}, policy.Deny, "[path-outside]"},
		{arguments{"command": "touch made", "env": arguments{"BASH_ENV": "x"}}, policy.Deny, "[env-refused]"},
		{arguments{"command": "touch made; git push"}, policy.Ask, "shellguard: needs approval"},
	} {
		for tool, wantError := range map[string]bool{"shell": true, "check": false} {
			r := c.call(tool, test.args)
			if r.isError != wantError || r.Decision != test.decision || len(r.Findings) == 0 || wantError && r.ExitCode != call.StatusRefused {
				t.Errorf("%s %v: %+v", tool, test.args, r)
			}
			containsAll(t, r.text, test.code, "hint: ")
		}
	}
	if r := c.call("check", arguments{"command": "touch made"}); r.Decision != policy.Allow {
		t.Errorf("%+v", r)
	}
	if c.exists("ws/made") || c.exists("outside/made") {
		t.Error("a refused or checked command ran")
	}
	if r := c.shell("touch made"); r.isError || !r.OK || !c.exists("ws/made") {
		t.Errorf("%+v", r)
	}
}

func TestBadArgumentsRunNothing(t *testing.T) {
	c := connect(t, testPolicy)
	for name, value := range (arguments{"timeout": -1, "workdir": "src", "env": arguments{"A": 1}, "cwd": 7, "command": []string{"touch", "made"}}) {
		args := arguments{"command": "touch made"}
		args[name] = value
		if r := c.call("shell", args); !r.isError || !strings.Contains(r.text, name) || c.exists("ws/made") {
			t.Errorf("%v: %+v", args, r)
		}
	}
}

func TestNullIsAbsent(t *testing.T) {
	c := connect(t, testPolicy)
	if r := c.call("shell", arguments{"command": "pwd", "cwd": nil, "env": nil, "timeout": nil}); r.Stdout != c.root+"/ws\n" {
		t.Errorf("%+v", r)
	}
	if r := c.call("check", arguments{"command": "pwd", "cwd": nil}); r.isError {
		t.Errorf("%+v", r)
	}
	if r := c.call("shell", arguments{"command": nil}); !r.isError || !strings.Contains(r.text, "missing") {
		t.Errorf("%+v", r)
	}
}

func TestPolicyIsReadForEachCall(t *testing.T) {
	c := connect(t, testPolicy)
	fixture.Write(t, c.policyFile(), "[tools.shell]\nallowed_path = []\n")
	for _, tool := range []string{"shell", "check"} {
		if r := c.call(tool, arguments{"command": "touch made"}); !r.isError || !strings.Contains(r.text, "allowed_paths") || c.exists("ws/made") {
			t.Errorf("%s: %+v", tool, r)
		}
	}
	fixture.Write(t, c.policyFile(), testPolicy)
	if r := c.shell("touch made"); !r.OK {
		t.Errorf("%+v", r)
	}
}

func TestBadStart(t *testing.T) {
	root := fixture.Tree(t)
	for flag, want := range map[string]string{
		"--policy=missing.toml": "missing.toml", "--policy=": "--policy is empty", "--preset=codign": "coding",
		"--timeout=0s": "--timeout", "--confine=on": "required, auto, off",
		"--max-output=0": "--max-output", "--max-output=1k": "max-output", "--nope": "--help", "serve": "unexpected argument",
	} {
		server := command(root, "shellguard-mcp", flag)
		var stderr strings.Builder
		server.Stderr = &stderr
		stdout, _ := server.Output()
		if server.ProcessState.ExitCode() != 2 || len(stdout) > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: %v, stdout %q, stderr %q", flag, server.ProcessState, stdout, &stderr)
		}
	}
}

func TestShellIsLoggedAndCheckIsNot(t *testing.T) {
	c := connect(t, testPolicy)
	c.shell("echo one")
	c.call("check", arguments{"command": "echo two"})
	c.shell("forbidden")
	var got []string
	_, err := audit.Read(c.root+"/home/.local/state/shellguard/audit.jsonl", func(e audit.Line) {
		got = append(got, fmt.Sprint(e.Via, " ", e.Decision, " ", e.Command, " ", e.ExitCode != nil))
	})
	if err != nil || !slices.Equal(got, []string{"mcp allow echo one false", "mcp allow echo one true", "mcp deny forbidden false"}) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestConfinement(t *testing.T) {
	fixture.NeedConfinement(t)
	text := strings.Replace(testPolicy, "\n", "\non_unresolved = \"confine\"\n", 1)
	confined, open := connect(t, text, "--confine", "auto"), connect(t, text, "--confine", "off")
	for c, isConfined := range map[client]bool{confined: true, open: false} {
		fixture.Write(t, c.root+"/ws/peek.sh", "cat notes.txt ../outside/secret.txt")
		if r := c.shell("sh peek.sh"); r.Confined != isConfined || !strings.HasPrefix(r.Stdout, "one") || strings.Contains(r.Stdout, "token") == isConfined {
			t.Errorf("confined %v: %+v", isConfined, r)
		}
		// Both tools know that a path which only the kernel can judge needs confinement.
		for _, tool := range []string{"check", "shell"} {
			if r := c.call(tool, arguments{"command": `cat "$(cat notes.txt)"`}); (r.Decision == policy.Allow) != isConfined {
				t.Errorf("%s, confined %v: %+v", tool, isConfined, r)
			}
		}
	}
}

// Each call waits until all have begun, so none could end if they took turns.
func TestCallsOverlap(t *testing.T) {
	c := connect(t, testPolicy, "--timeout", "60s")
	const calls = 8
	fixture.Write(t, c.root+"/ws/meet.sh", fmt.Sprintf("touch build/$1; until [ $(ls build | wc -l) = %d ]; do sleep 0.02; done; echo $1; exit $1", calls))
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() {
			if r := c.shell(fmt.Sprint("sh meet.sh ", i)); r.ExitCode != i || r.Stdout != fmt.Sprintln(i) {
				t.Errorf("call %d: %+v", i, r)
			}
		})
	}
	group.Wait()
}

func TestTimeouts(t *testing.T) {
	c := connect(t, testPolicy, "--timeout", "100ms")
	for _, args := range []arguments{{"command": "sleep 60"}, {"command": "sleep 60", "timeout": 0}, {"command": "sleep 60", "timeout": 1e-12}} {
		if r := c.call("shell", args); !r.isError || !r.TimedOut || r.ExitCode != 124 || !strings.Contains(r.text, "larger timeout") {
			t.Errorf("%v: %+v", args, r)
		}
	}
	if r := c.call("shell", arguments{"command": "sleep 0.3", "timeout": 60}); !r.OK {
		t.Errorf("%+v", r)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for " + what)
		}
	}
}

// startTree begins a call whose grandchild ignores TERM, and returns a test of whether that still lives.
func (c client) startTree(ctx context.Context, name string) (alive func() bool) {
	fixture.Write(c.t, c.root+"/ws/"+name+".sh", `sh -c 'trap "" TERM; echo $$ > $0.tmp; mv $0.tmp $0.pid; exec sleep 100' `+name+` & wait`)
	go c.CallTool(ctx, &mcp.CallToolParams{Name: "shell", Arguments: arguments{"command": "sh " + name + ".sh"}}) //nolint:errcheck // it is meant to be cut short
	eventually(c.t, "the command to start", func() bool { return c.exists("ws/" + name + ".pid") })
	text, err := os.ReadFile(c.root + "/ws/" + name + ".pid")
	fixture.Must(c.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	fixture.Must(c.t, err)
	return func() bool {
		// An orphan stays a zombie for as long as init leaves it.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
	}
}

func TestCancellingEndsOnlyThatTree(t *testing.T) {
	t.Parallel()
	c := connect(t, testPolicy, "--confine", "auto")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled, other := c.startTree(ctx, "cancelled"), c.startTree(t.Context(), "other")
	cancel()
	eventually(t, "the tree to end", func() bool { return !cancelled() })
	if !other() || !c.shell("echo on").OK {
		t.Error("cancelling one call disturbed another")
	}
}

func TestTreeEndsWithTheServer(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			c := connect(t, testPolicy)
			alive := c.startTree(t.Context(), "tree")
			fixture.Must(t, c.server.Process.Signal(signal))
			eventually(t, "the tree to end", func() bool { return !alive() })
			eventually(t, "its end to be logged", func() bool {
				log, _ := os.ReadFile(c.root + "/home/.local/state/shellguard/audit.jsonl")
				return strings.Contains(string(log), "exit_code")
			})
		})
	}
}

func TestTreeEndsWhenTheClientHangsUp(t *testing.T) {
	t.Parallel()
	c := client{t: t, root: fixture.Tree(t)}
	fixture.Write(t, c.policyFile(), testPolicy)
	server := command(c.root, "shellguard-mcp")
	stdin, inErr := server.StdinPipe()
	stdout, outErr := server.StdoutPipe()
	fixture.Must(t, errors.Join(inErr, outErr, server.Start()))
	var err error
	// An earlier protocol version too, as today's harnesses use.
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.IOTransport{Reader: stdout, Writer: stdin}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	fixture.Must(t, err)
	alive := c.startTree(t.Context(), "tree")
	fixture.Must(t, stdin.Close())
	eventually(t, "the tree to end", func() bool { return !alive() })
	fixture.Must(t, server.Wait())
}

func TestWorkspaceGuard(t *testing.T) {
	t.Parallel()
	c := connect(t, testPolicy+"[workspace]\nmode = \"restricted\"\nallow = [\"build\"]\n")
	fixture.Write(t, c.root+"/ws/both.sh", "touch build/kept stray")
	if r := c.shell("sh both.sh"); r.ExitCode != 123 || !strings.Contains(r.Stderr, "stray") || c.exists("ws/stray") || !c.exists("ws/build/kept") {
		t.Errorf("%+v", r)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	alive := c.startTree(ctx, "cancelled")
	cancel()
	eventually(t, "the cancelled call's file to be reverted", func() bool { return !alive() && !c.exists("ws/cancelled.pid") })
	if r := c.shell("echo on"); !r.OK || r.Stderr != "" && !strings.Contains(r.Stderr, "waiting") {
		t.Errorf("the cancelled call left work for the next: %+v", r)
	}
}
