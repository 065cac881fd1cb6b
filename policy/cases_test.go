package policy_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

// A verdictCase is one line of testdata/*.jsonl; testdata/README.md has the format.
type verdictCase struct {
	ID, Class, Command, Expect, Cwd, Flow string
	Shell                                 map[string]any
	Env                                   map[string]string
	RuntimeEnv                            map[string]string `json:"runtime_env"`
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("../testdata/*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	root := fixture.Tree(t)
	for _, file := range files {
		content, err := os.ReadFile(file)
		fixture.Must(t, err)
		for line := range bytes.Lines(bytes.ReplaceAll(content, []byte("@ROOT@"), []byte(root))) {
			var c verdictCase
			fixture.Must(t, json.Unmarshal(line, &c))
			t.Run(c.Class+"/"+c.ID, func(t *testing.T) {
				got, why := c.decide(t, root)
				isStopped := got == "deny" || got == "ask"
				if got != c.Expect && (c.Expect != "stop" || !isStopped) {
					t.Errorf("%q: got %s, want %s\n%v", c.Command, got, c.Expect, why)
				}
			})
		}
	}
}

func (c verdictCase) decide(t *testing.T, root string) (decision string, why any) {
	env := fixture.Env(root)
	for name, value := range c.RuntimeEnv {
		env = append(env, name+"="+value)
	}
	p, err := policy.Load(policy.Options{File: writePolicy(t, root, c.Shell), Flow: c.Flow, Dir: root + "/ws", Env: env})
	if err != nil {
		return "invalid", err
	}
	v := p.Check(policy.Request{Command: c.Command, Dir: c.Cwd, Env: c.Env})
	for _, f := range v.Findings {
		if f.Code == policy.InternalError || f.Message == "" || f.Hint == "" || f.Start > f.End || f.End > len(c.Command) {
			t.Errorf("%q: malformed finding %+v", c.Command, f)
		}
	}
	return v.Decision.String(), v.Findings
}

// writePolicy writes the cases' base policy with overrides; nil removes a key.
func writePolicy(t testing.TB, root string, overrides map[string]any) string {
	shell := map[string]any{"allowed_paths": []string{"{{runtime.cwd}}"}, "allowlist_enabled": true, "allowed_commands": fixture.AllowedCommands}
	maps.Copy(shell, overrides)
	maps.DeleteFunc(shell, func(_ string, value any) bool { return value == nil })
	content, err := json.Marshal(map[string]any{"tools": map[string]any{"shell": shell}})
	fixture.Must(t, err)
	fixture.Write(t, root+"/conf/policy.json", string(content))
	return root + "/conf/policy.json"
}

// generous lists every builtin that the walk follows and most programs of the
// tables, so that only "forbidden" and a path can be at fault.
var generous = append(strings.Fields(`. : alias break builtin continue declare dirs eval exec exit getopts hash let local mapfile
	popd pushd readonly return shift shopt source trap typeset unset wait kill chmod chown cmp comm dd du gzip install mktemp nl od
	paste patch readlink realpath rm rmdir seq split stat tac truncate unlink zip unzip rg gh curl wget make sqlite3 go gofmt python
	python3 pip pytest node npm npx cargo rustc gcc java perl uv sudo flock watch stdbuf setsid zsh dash gawk rsync shuf expr which
	pgrep docker strace nproc sha256sum less tree file xxd`), fixture.AllowedCommands...)

func load(t testing.TB, root string, overrides map[string]any) *policy.Policy {
	p, err := policy.Load(policy.Options{File: writePolicy(t, root, overrides), Dir: root + "/ws", Env: fixture.Env(root)})
	fixture.Must(t, err)
	return p
}

// TestPairs runs testdata/pairs/*.txt, where each denial stands beside a near miss.
func TestPairs(t *testing.T) {
	files, err := filepath.Glob("../testdata/pairs/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			root := fixture.Tree(t)
			p := load(t, root, map[string]any{
				"allowed_commands": generous, "allow_unquoted_heredocs": true,
				"read_only_paths": []string{"{{runtime.cwd}}/docs"}, "allowed_paths": []string{"{{runtime.cwd}}", "{{runtime.tmp}}/scratch"},
			})
			if strings.HasPrefix(filepath.Base(file), "preset-") {
				fixture.Write(t, root+"/ws/.git/hooks/pre-commit.sample", "exec git diff-index\n")
				fixture.Write(t, root+"/ws/.env", "")
				fixture.Write(t, root+"/ws/.venv/bin/activate", "")
				fixture.Write(t, root+"/ws/.venv/bin/tool", "#!/bin/sh\n")
				name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file), "preset-"), ".txt")
				p, err = policy.Load(policy.Options{Preset: name, Dir: root + "/ws", Env: fixture.Env(root)})
				fixture.Must(t, err)
			}
			content, err := os.ReadFile(file)
			fixture.Must(t, err)
			unescape := strings.NewReplacer("⏎", "\n", "␍", "\r", "⇥", "\t", "@ROOT@", root, "@OUT@", "../outside/secret.txt")
			for line := range strings.Lines(string(content)) {
				if want, command, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); want != "" && want != "#" {
					expect(t, p, want, unescape.Replace(strings.TrimLeft(command, " ")))
				}
			}
		})
	}
}

// outcome spells a verdict as its decision and the codes that led to it, as in
// "deny:no-exec,path-outside". A bare "deny" would also pass for a walk that gave up.
func outcome(v policy.Verdict) string {
	var codes []string
	for _, f := range v.Findings {
		if f.Decision == v.Decision {
			codes = append(codes, string(f.Code))
		}
	}
	slices.Sort(codes)
	return strings.TrimSuffix(v.Decision.String()+":"+strings.Join(slices.Compact(codes), ","), ":")
}

func expect(t *testing.T, p *policy.Policy, want, command string) {
	t.Helper()
	v := p.Check(policy.Request{Command: command})
	if got := outcome(v); got != want {
		t.Errorf("%q: got %s, want %s\n%+v", command, got, want, v.Findings)
	}
}

// A trial is one way to fill a sample in, and the outcome that it must then have.
type trial struct{ word, dir, want string }

var trialsOfSample = map[string][]trial{
	"read":    {{word: "../outside/secret.txt", want: "deny:path-outside"}, {word: "docs/guide.md", want: "allow"}},
	"write":   {{word: "docs/guide.md", want: "deny:path-read-only"}, {word: "notes.txt", want: "allow"}},
	"fill":    {{word: "docs", want: "deny:path-read-only"}, {word: "build", want: "allow"}},
	"script":  {{word: "scripts/ok.sh", want: "deny:no-exec"}, {word: "notes.txt", want: "allow"}},
	"run":     {{word: "forbidden", want: "deny:rule"}, {word: "true", want: "allow"}},
	"text":    {{word: "../outside/secret.txt", want: "allow"}},
	"changes": {{dir: "docs", want: "deny:path-read-only"}, {dir: "build", want: "allow"}},
	"keeps":   {{dir: "docs", want: "allow"}},
	"opaque":  {{want: "deny:unresolved-command"}},
	"self":    {{want: "deny:self-call"}},
}

// TestSamples runs testdata/samples.txt, which has a line for every entry of the program tables.
func TestSamples(t *testing.T) {
	root := fixture.Tree(t)
	p := load(t, root, map[string]any{
		"allowlist_enabled": false,
		"read_only_paths":   []string{"{{runtime.cwd}}/docs"},
		"no_exec_files":     []string{"{{runtime.cwd}}/scripts/ok.sh"},
		"rules":             []map[string]string{{"command": "forbidden", "decision": "deny"}},
	})
	content, err := os.ReadFile("../testdata/samples.txt")
	fixture.Must(t, err)
	for line := range strings.Lines(string(content)) {
		kind, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		if kind == "" || kind == "#" {
			continue
		}
		if trialsOfSample[kind] == nil {
			t.Errorf("%q: no such kind of sample", line)
		}
		for _, trial := range trialsOfSample[kind] {
			filled := strings.ReplaceAll(strings.TrimSpace(command), "{}", trial.word)
			expect(t, p, trial.want, "cd ./"+trial.dir+" && "+filled)
		}
	}
}

func TestPresetRulesMeetTheirExamples(t *testing.T) {
	root := fixture.Tree(t)
	for _, name := range []string{"coding", "readonly", "sandboxed"} {
		p, err := policy.Load(policy.Options{Preset: name, Dir: root + "/ws", Env: fixture.Env(root)})
		fixture.Must(t, err)
		if count, wrong := p.Engine().VerifyExamples(); count == 0 || len(wrong) > 0 {
			t.Errorf("%s has %d examples, and these do not hold: %q", name, count, wrong)
		}
	}
}
