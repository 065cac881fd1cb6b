package hook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/policy"
)

// TestPayloads replays testdata/payloads through the binary. A case expects
// "deny" or "ask" with a reason, "pass", or "unjudged", which not even --approve allows.
func TestPayloads(t *testing.T) {
	for _, h := range harness.All {
		t.Run(h.Name, func(t *testing.T) {
			p := newProject(t, testPolicy)
			cases, err := os.ReadFile("testdata/payloads/" + h.Name + ".jsonl")
			fixture.Must(t, err)
			for line := range bytes.Lines(cases) {
				var c struct {
					Expect, Reason string
					Payload        json.RawMessage
				}
				fixture.Must(t, json.Unmarshal(line, &c))
				plain, approving := c.Expect, c.Expect
				if c.Expect == "pass" || c.Expect == "unjudged" {
					plain, approving = "", ""
				}
				if c.Expect == "pass" && h.Name == "cursor" {
					plain, approving = "allow", "allow"
				} else if c.Expect == "pass" && (h.Name == "claude" || h.Name == "copilot") {
					approving = "allow"
				}
				if got := p.hook(t, string(c.Payload), h.Name); got.decision != plain || !strings.Contains(got.reason, c.Reason) || got.input != nil {
					t.Errorf("%sgot %+v", line, got)
				}
				if got := p.hook(t, string(c.Payload), h.Name, "--approve"); got.decision != approving {
					t.Errorf("%swith --approve, got %+v", line, got)
				}
			}
		})
	}
}

func TestBadPayloadsAreDenied(t *testing.T) {
	p := newProject(t, testPolicy)
	for _, h := range harness.All {
		good := shellPayload(h.Name, "ls")
		for _, payload := range []string{
			"", "ls", "null", "[]", "{}", `"text"`, good[:len(good)-1], good + good, strings.Repeat("[", 100_000),
			strings.Replace(good, `"command":`, `"command":"ls ..","\u0063ommand":`, 1),
			strings.Replace(good, `"@ROOT@/ws"`, "7", 1),
			shellPayload(h.Name, "ls\x00"),
		} {
			if got := p.hook(t, payload, h.Name); got.decision != "deny" || got.reason == "" {
				t.Errorf("%s, %.200q: got %+v", h.Name, payload, got)
			}
		}
		if got := p.hook(t, "\n "+good+"\n", h.Name); got.decision == "deny" {
			t.Errorf("%s: %s", h.Name, got.reason)
		}
	}
}

func TestBadPoliciesAreDenied(t *testing.T) {
	for file, reason := range map[string]string{
		"home/.config/shellguard/policy.toml": "allowed_pths",
		"ws/shellguard.toml":                  "not trusted",
		"home/.local/state/shellguard":        "audit log",
	} {
		p := newProject(t, testPolicy)
		fixture.Write(t, p.root+"/"+file, "[tools.shell]\nallowed_pths = []\n")
		for _, h := range harness.All {
			if got := p.hook(t, shellPayload(h.Name, "ls"), h.Name); got.decision != "deny" || !strings.Contains(got.reason, reason) {
				t.Errorf("%s with a bad %s: got %+v", h.Name, file, got)
			}
		}
		if got := p.hook(t, `{"tool_name":"AskUserQuestion","tool_input":{}}`, "claude"); got.decision != "" {
			t.Errorf("with a bad %s, the model cannot even tell the user: %+v", file, got)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestFailuresAreDenied(t *testing.T) {
	// It never returns, so an abandoned hook cannot write its log after the test.
	silent := readerFunc(func([]byte) (int, error) { select {} })
	options := policy.Options{Env: fixture.Env(fixture.Tree(t))}
	answer := func(h *harness.Harness, in io.Reader, expired <-chan time.Time) reply {
		stdout, err := Hook{Harness: h, Policy: options, Expired: expired}.Answer(in)
		fixture.Must(t, err)
		return readReply(t, h.Name, "", stdout)
	}
	for _, h := range harness.All {
		if got := answer(h, silent, time.After(0)); got.decision != "deny" || !strings.Contains(got.reason, "deadline") {
			t.Errorf("%s, past its deadline: %+v", h.Name, got)
		}
		if got := answer(h, readerFunc(func([]byte) (int, error) { panic("oops") }), nil); got.decision != "deny" || !strings.Contains(got.reason, "oops") {
			t.Errorf("%s, after a panic: %+v", h.Name, got)
		}
	}
	endless := readerFunc(func(p []byte) (int, error) { return len(p), nil })
	if got := answer(&harness.Claude, endless, nil); got.decision != "deny" || !strings.Contains(got.reason, "25 MiB") {
		t.Errorf("endless input: %+v", got)
	}
}

func TestLimits(t *testing.T) {
	p := newProject(t, testPolicy)
	patch := func(files int) string {
		return `{"tool_name":"apply_patch","tool_input":{"command":"` + strings.Repeat(`*** Add File: a\n+x\n`, files) + `"}}`
	}
	glob := func(depth int) string {
		return `{"tool_name":"Glob","tool_input":{"pattern":"` + strings.Repeat("*/", depth) + `"}}`
	}
	heredoc := func(size int) string { return shellPayload("claude", "cat <<'E'\n"+strings.Repeat("x", size)+"\nE") }
	for _, c := range []struct{ harness, within, beyond string }{
		{"codex", patch(1000), patch(1001)},
		{"claude", glob(2048), glob(2049)},
		{"claude", heredoc(4<<20 - 20), heredoc(4 << 20)},
	} {
		if got := p.hook(t, c.within, c.harness); got.decision != "" {
			t.Errorf("%.120s: %+v", c.within, got)
		}
		if got := p.hook(t, c.beyond, c.harness); got.decision != "deny" || !strings.Contains(got.reason, "limit") {
			t.Errorf("%.120s: %+v", c.beyond, got)
		}
	}
}

func TestApproveLeavesTheSandboxToTheUser(t *testing.T) {
	p := newProject(t, testPolicy)
	for value, want := range map[bool]string{true: "", false: "allow"} {
		payload := fmt.Sprintf(`{"tool_name":"Bash","tool_input":{"command":"ls","dangerouslyDisableSandbox":%v}}`, value)
		if got := p.hook(t, payload, "claude", "--approve"); got.decision != want {
			t.Errorf("%s: got %+v, want %q", payload, got, want)
		}
	}
}

func TestDecisionsAreLogged(t *testing.T) {
	p := newProject(t, testPolicy)
	for _, payload := range []string{shellPayload("claude", "ls"), `{"tool_name":"WebSearch"}`, `{"tool_name":"Read","tool_input":{"file_path":".env"}}`, "garbage"} {
		p.hook(t, payload, "claude")
	}
	var got []string
	_, err := audit.Read(p.root+"/home/.local/state/shellguard/audit.jsonl", func(e audit.Line) {
		got = append(got, fmt.Sprintf("%s %s %s %s %s %s %v", e.Via, e.Harness, e.Session, e.Tool, e.Decision, e.Command, e.Files))
	})
	fixture.Must(t, err)
	if want := []string{"hook claude s1 Bash allow ls []", "hook claude  Read deny  [{.env read}]", "hook claude   deny  []"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkHook(b *testing.B) {
	p := newProject(b, "")
	hook := Hook{Harness: &harness.Gemini, Policy: policy.Options{Preset: "coding", Env: p.env}}
	payload := strings.ReplaceAll(shellPayload("gemini", "git status --short | head"), "@ROOT@", p.root)
	for b.Loop() {
		if answer, err := hook.Answer(strings.NewReader(payload)); err != nil || answer != nil {
			b.Fatal(string(answer), err)
		}
	}
}

func TestApproveContainedSkipsThePromptOnlyForWhatWasSeen(t *testing.T) {
	p := newProject(t, testPolicy)
	fixture.Write(t, p.root+"/ws/notes.txt", "text\n")
	tool := func(name, input string) string {
		return `{"hook_event_name":"PreToolUse","cwd":"@ROOT@/ws","tool_name":"` + name + `","tool_input":` + input + `}`
	}
	for payload, want := range map[string]string{
		shellPayload("claude", "ls src && cat notes.txt >copy.txt"):                                   "allow",
		shellPayload("claude", "grep text notes.txt"):                                                 "allow",
		shellPayload("claude", "find src -name main.go"):                                              "allow",
		shellPayload("claude", "sed -n 1p notes.txt"):                                                 "allow",
		shellPayload("claude", "grep -r KEY ."):                                                       "",
		shellPayload("claude", "grep -r KEY"):                                                         "",
		shellPayload("claude", "rg --hidden KEY"):                                                     "",
		shellPayload("claude", "cp -rL src copy"):                                                     "",
		shellPayload("claude", "python3 -c 'print(1)'"):                                               "",
		shellPayload("claude", "grep --dereference-recursive KEY"):                                    "",
		shellPayload("claude", "git diff --no-index src docs"):                                        "",
		shellPayload("claude", "git status"):                                                          "",
		shellPayload("claude", "HOME=. bash -lc true"):                                                "",
		shellPayload("claude", "PATH=./bin"):                                                          "",
		shellPayload("claude", "kill 0"):                                                              "",
		shellPayload("claude", "find . -type f -exec cat {} +"):                                       "",
		shellPayload("claude", "cat $(find . -type f)"):                                               "",
		shellPayload("claude", "echo text >>.git/config"):                                             "",
		tool("Write", `{"file_path":"@ROOT@/ws/.mcp.json"}`):                                          "",
		tool("Write", `{"file_path":"@ROOT@/ws/.claude/commands/a.md"}`):                              "",
		tool("Write", `{"file_path":"@ROOT@/ws/.github/workflows/ci.yml"}`):                           "allow",
		tool("Write", `{"file_path":"@ROOT@/ws/.gitignore"}`):                                         "allow",
		strings.Replace(shellPayload("claude", "touch new"), "{", `{"permission_mode":"plan",`, 1):    "",
		strings.Replace(shellPayload("claude", "touch new"), "{", `{"permission_mode":"default",`, 1): "allow",
		shellPayload("claude", "ls && make"):                                                          "",
		shellPayload("claude", "sed -f notes.txt notes.txt"):                                          "",
		shellPayload("claude", "git push"):                                                            "ask",
		shellPayload("claude", "cat .env"):                                                            "deny",
		tool("Write", `{"file_path":"@ROOT@/ws/new.txt"}`):                                            "allow",
		tool("Grep", `{"pattern":"KEY","path":"@ROOT@/ws/notes.txt"}`):                                "allow",
		tool("Grep", `{"pattern":"KEY"}`):                                                             "",
	} {
		if got := p.hook(t, payload, "claude", "--approve-contained"); got.decision != want {
			t.Errorf("%s: got %+v, want %q", payload, got, want)
		}
	}
}

func TestNothingIsContainedUnderReportOnly(t *testing.T) {
	p := newProject(t, "policy_version = 2\nreport_only = true\n[tools.shell]\npreset = \"sandboxed\"\n")
	if got := p.hook(t, shellPayload("claude", "make"), "claude", "--approve-contained", "--wrap"); got.decision != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAFileToolAsksBeforeItChangesWhatGitRuns(t *testing.T) {
	p := newProject(t, testPolicy)
	fixture.Write(t, p.root+"/ws/.git/config", "")
	for file, want := range map[string]string{".git/config": "ask", ".git/modules/lib/config": "ask", ".git/info/exclude": "", "src/config": ""} {
		payload := `{"cwd":"@ROOT@/ws","tool_name":"Write","tool_input":{"file_path":"@ROOT@/ws/` + file + `"}}`
		if got := p.hook(t, payload, "claude", "--preset", "coding"); got.decision != want {
			t.Errorf("%s: got %+v", file, got)
		}
		if got := p.hook(t, payload, "claude"); got.decision != "" {
			t.Errorf("%s, where the hooks are open too: got %+v", file, got)
		}
	}
}

func TestAShellVariableHoldsForItsOwnHarness(t *testing.T) {
	p := newProject(t, testPolicy+"on_unresolved = \"deny\"\n")
	p.env = append(p.env, "SHELL=/bin/zsh", "CLAUDE_CODE_SHELL=/bin/bash")
	for name, want := range map[string]string{"claude": "", "codex": "deny"} {
		if got := p.hook(t, shellPayload(name, `f=notes.txt; cat $f:h`), name); got.decision != want {
			t.Errorf("%s: got %+v, want %q", name, got, want)
		}
	}
}
