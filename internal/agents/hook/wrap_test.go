package hook

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.OneOf(
		rapid.SampledFrom([]string{"'", `"`, `\`, `'\''`, "$", "$(id)", "`", "!", "\n", "\r", "\t", " ", "*", "~", "#", "=", ";", "{a,b}", "-", "\x01", "\x7f"}),
		rapid.Map(rapid.Rune().Filter(func(r rune) bool { return r != 0 }), func(r rune) string { return string(r) }),
	)
	return rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(parts []string) string { return strings.Join(parts, "") })
}

// shell runs script as a harness would, from a directory of the tree.
func (p project) shell(dir, script string, env ...string) (output string, status int) {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = p.root+"/"+dir, slices.Concat(env, p.env)
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func (r reply) command(t testing.TB) (command string) {
	t.Helper()
	if err := json.Unmarshal(r.input["command"], &command); err != nil {
		t.Fatalf("no command in %+v", r)
	}
	return command
}

func TestCommandLineSurvivesBash(t *testing.T) {
	p := newProject(t, "")
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(awkwardText(), 1, 20).Draw(t, "args")
		got, _ := p.shell("ws", shellquote.Command("printf", append([]string{`%s\0`}, args...)...))
		if want := strings.Join(args, "\x00") + "\x00"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// The shell beneath the wrapping prints its own script, which must be the original.
func TestWrappedCommandArrivesUnchanged(t *testing.T) {
	p := newProject(t, testPolicy+"expand_paths = false\n")
	rapid.Check(t, func(r *rapid.T) {
		text := strings.NewReplacer("\r", "", "\x01", "", "\x7f", "").Replace(awkwardText().Draw(r, "text"))
		command := `echo "$BASH_EXECUTION_STRING"; : <<'END'` + "\n" + text + "\nEND"
		answer := p.hook(t, shellPayload("claude", command), "claude", "--wrap")
		if answer.decision == "deny" {
			r.Skip(answer.reason)
		}
		if got, _ := p.shell("ws", "eval "+shellquote.Quote(answer.command(t))); got != command+"\n" {
			r.Fatalf("got %q, want %q", got, command)
		}
	})
}

func TestWrapKeepsOtherFields(t *testing.T) {
	p := newProject(t, testPolicy)
	for name, decision := range map[string]string{"claude": "", "codex": "allow", "gemini": "", "opencode": "", "copilot": "", "cursor": "allow"} {
		got := p.hook(t, shellPayload(name, "cat notes.txt; exit 7"), name, "--wrap")
		kept := string(got.input["description"]) + string(got.input["timeout"]) + string(got.input["more"])
		if got.decision != decision || len(got.input) != 4 || kept != `"<é>"12345678901234567890{"a":[1.0,null]}` {
			t.Errorf("%s: got %q, %s", name, got.decision, got.input)
		}
		if output, status := p.shell("ws", got.command(t)); output != "one\ntwo\n" || status != 7 || !strings.Contains(got.command(t), "shellguard' run ") {
			t.Errorf("%s: %s printed %q, status %d", name, got.command(t), output, status)
		}
		if got := p.hook(t, shellPayload(name, "ls .."), name, "--wrap"); got.decision != "deny" || got.input != nil {
			t.Errorf("%s, a denied command: %+v", name, got)
		}
	}
	if got := p.hook(t, shellPayload("qwen", "ls"), "qwen", "--wrap"); got.input != nil {
		t.Errorf("qwen ignores a rewrite, and got %s", got.input)
	}
}

func TestWrapCarriesCdOver(t *testing.T) {
	p := newProject(t, testPolicy+"on_unresolved = \"allow\"\n")
	for command, want := range map[string]string{
		"cd src":                            "0 /ws/src",
		"cd link-in && echo in":             "in\n0 /ws/src",
		`mkdir "it's here"; cd it*`:         "0 /ws/it's here",
		"pushd src >/dev/null; exit 0":      "0 /ws/src",
		"cd src # a comment":                "0 /ws/src",
		"cd src; exec 9>lock; cat lock":     "0 /ws/src",
		"(cd src)":                          "0 /ws",
		"cd src; trap 'echo own' EXIT":      "own\n0 /ws",
		"set -e; cd src; false; echo later": "1 /ws",
		"cd src; echo $LINENO\nexit 3":      "1\n3 /ws",
	} {
		wrapped := p.hook(t, shellPayload("claude", command), "claude", "--wrap").command(t)
		got, _ := p.shell("ws", "eval "+shellquote.Quote(wrapped)+` </dev/null; echo "$? $(pwd -P)"`)
		if got = strings.ReplaceAll(got, p.root, ""); got != want+"\n" {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
	if left, err := os.ReadDir(p.root + "/conf"); err != nil || len(left) > 0 {
		t.Errorf("left in TMPDIR: %v %v", left, err)
	}
}

func TestWrappedRunLoadsTheSamePolicy(t *testing.T) {
	p := newProject(t, "")
	fixture.Write(t, p.root+"/ws/named.toml", testPolicy)
	fixture.Write(t, p.root+"/ws/src/shellguard.toml", "nearer, and not a policy")
	payload := strings.Replace(shellPayload("claude", "cat ../notes.txt"), "@ROOT@/ws", "@ROOT@/ws/src", 1)
	byVariable := project{p.root, append([]string{"SHELLGUARD_POLICY=named.toml"}, p.env...)}
	for _, answer := range []reply{
		p.hook(t, payload, "claude", "--wrap", "--policy", "named.toml"),
		byVariable.hook(t, payload, "claude", "--wrap"),
	} {
		if got, _ := p.shell("ws/src", answer.command(t), "SHELLGUARD_POLICY=/nowhere"); got != "one\ntwo\n" {
			t.Errorf("%s printed %q", answer.command(t), got)
		}
		if got, status := p.shell("ws/src", answer.command(t), "XDG_CONFIG_HOME="+p.root+"/conf"); status != 125 || !strings.Contains(got, "another policy") {
			t.Errorf("without the user's policy, it printed %q with status %d", got, status)
		}
	}
}

func TestUnresolvedPassesOnlyIfItWillBeConfined(t *testing.T) {
	const unresolved = "xargs cat <names"
	confining := testPolicy + "on_unresolved = \"confine\"\n[confine]\nmode = \"auto\"\n"
	p, off := newProject(t, confining), newProject(t, strings.Replace(confining, "auto", "off", 1))
	for why, got := range map[string]reply{
		"without --wrap":          p.hook(t, shellPayload("claude", unresolved), "claude"),
		"with confinement off":    off.hook(t, shellPayload("claude", unresolved), "claude", "--wrap"),
		"with a rewrite ignored":  p.hook(t, shellPayload("qwen", unresolved), "qwen", "--wrap"),
		"with a rewrite unproven": p.hook(t, shellPayload("cursor", unresolved), "cursor", "--wrap"),
	} {
		if !strings.Contains(got.reason, "needs approval") {
			t.Errorf("%s: %+v", why, got)
		}
	}
	fixture.NeedConfinement(t)
	fixture.Write(t, p.root+"/ws/names", "notes.txt ../outside/secret.txt")
	got := p.hook(t, shellPayload("claude", "cd . && "+unresolved), "claude", "--wrap")
	if output, _ := p.shell("ws", got.command(t)); got.decision != "" || !strings.Contains(output, "two") || strings.Contains(output, "token") {
		t.Errorf("got %q, and then %q", got.decision, output)
	}
}

func TestWrapCoversAnAsk(t *testing.T) {
	p := newProject(t, strings.Replace(testPolicy, "git push", "wc", 1))
	got := p.hook(t, shellPayload("claude", "wc -l <notes.txt"), "claude", "--wrap", "--approve")
	if output, _ := p.shell("ws", got.command(t)); got.decision != "ask" || strings.TrimSpace(output) != "2" {
		t.Errorf("got %q, and then %q", got.decision, output)
	}
	if output, status := p.shell("ws", got.command(t)); status != 126 || !strings.Contains(output, "used up") {
		t.Errorf("a second time, got %q with status %d", output, status)
	}
	// Consent to one ask is consent neither to another nor to a denial.
	for _, other := range []string{"README.md", "secret-link"} {
		got = p.hook(t, shellPayload("claude", "wc -l <notes.txt"), "claude", "--wrap")
		if output, status := p.shell("ws", strings.Replace(got.command(t), "notes.txt", other, 1)); status != 126 {
			t.Errorf("%s: got %q with status %d", other, output, status)
		}
	}
	for _, flag := range []string{"--approved", "--approval=guess"} {
		if output, status := p.shell("ws", fixture.Bin+"/shellguard run "+flag+" 'wc -l <notes.txt'"); status == 0 {
			t.Errorf("%s: got %q", flag, output)
		}
	}
	if got := p.hook(t, shellPayload("codex", "wc"), "codex", "--wrap"); got.decision != "deny" || got.input != nil {
		t.Errorf("codex cannot ask, and got %+v", got)
	}
}

// A wrapped command no longer matches the harness's own rules, so the hook must apply them.
func TestWrapKeepsTheHarnesssOwnRules(t *testing.T) {
	for name, settings := range map[string][2]string{
		"claude":   {"ws/.claude/settings.json", `{"permissions": {"allow": ["Bash(touch:*)"], "deny": ["Bash(touch no:*)"]}}`},
		"codex":    {"home/.codex/rules/a.rules", `prefix_rule(pattern = ["touch", "no"], decision = "forbidden")`},
		"gemini":   {"home/.gemini/settings.json", `{"tools": {"exclude": ["run_shell_command(touch no)"]}}`},
		"opencode": {"ws/opencode.json", `{"permission": {"bash": {"*": "ask", "touch *": "deny", "touch yes*": "allow", "touch note": "allow"}}}`},
	} {
		p := newProject(t, testPolicy)
		fixture.Write(t, p.root+"/"+settings[0], settings[1])
		for command, isDenied := range map[string]bool{
			"touch no": true, "ls && env /bin/touch no more": true, "bash -c 'touch no'": true,
			"touch yes": false, "touch note": false, "echo touch no": false,
		} {
			got := p.hook(t, shellPayload(name, command), name, "--wrap")
			if (got.decision == "deny") != isDenied || strings.Contains(got.reason, "own rule") != isDenied {
				t.Errorf("%s, %s: got %+v", name, command, got)
			}
		}
		if got := p.hook(t, shellPayload(name, "touch no"), name); got.decision != "" {
			t.Errorf("%s sees a command that is not wrapped for itself, and got %+v", name, got)
		}
	}
}

func TestWrapKeepsEveryKindOfClaudesRules(t *testing.T) {
	p := newProject(t, testPolicy)
	fixture.Write(t, p.root+"/ws/.claude/settings.json", `{"permissions": {
		"ask": ["Bash(mkdir *)"],
		"deny": ["Bash(DEBUG=1 make *)", "Bash(curl * | cat)", "Bash(python3 -c \"import os*)",
			"Read(./secret/**)", "Read(*.key)", "Read(./one.txt)", "Edit(./src/**)"]}}`)
	for command, want := range map[string]string{
		"mkdir new": "ask", "touch new": "",
		"DEBUG=1 make all": "deny", "make all": "",
		"curl x | cat": "deny", "curl x | wc": "",
		`python3 -c "import os; 1"`: "deny", `python3 -c "import sys"`: "",
		"cat secret/a/b": "deny", "cat secrets": "", "test -d secret/a": "",
		"cd src && head a.key": "deny", "cat a.keys": "",
		"cat <one.txt": "deny", "cat src/one.txt": "",
		"echo x >src/new.go": "deny", "cat src/main.go": "",
	} {
		if got := p.hook(t, shellPayload("claude", command), "claude", "--wrap"); got.decision != want {
			t.Errorf("%s: got %+v, want %s", command, got, want)
		}
	}
}

func TestOneUnreadableFileDropsNoOtherRule(t *testing.T) {
	p := newProject(t, testPolicy)
	fixture.Write(t, p.root+"/home/.codex/rules/a.rules", `prefix_rule(pattern = ["make", "release"], decision = "forbidden")`)
	fixture.Write(t, p.root+"/ws/.codex/rules/b.rules", "for name in [\"touch\"]:\n    prefix_rule(pattern = [name], decision = \"forbidden\")\n")
	first := exec.Command(fixture.Bin+"/shellguard", "hook", "codex", "--wrap")
	first.Dir, first.Env = p.root+"/ws", p.env
	first.Stdin = strings.NewReader(strings.ReplaceAll(shellPayload("codex", "ls"), "@ROOT@", p.root))
	if output, err := first.Output(); err != nil || !strings.Contains(string(output), "own rules cannot be read") {
		t.Errorf("the user is told %s, %v", output, err)
	}
	for command, want := range map[string]string{"make release": "deny", "touch new": "deny", "make test": "allow"} {
		if got := p.hook(t, shellPayload("codex", command), "codex", "--wrap"); got.decision != want {
			t.Errorf("%s: got %+v, want %s", command, got, want)
		}
	}
}
