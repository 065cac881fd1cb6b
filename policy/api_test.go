package policy_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// Check a command, and then run it in the environment that the verdict holds for.
func ExamplePolicy_Environment() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	p, err := policy.LoadBytes([]byte(`
		[tools.shell]
		allowed_paths = ["."]`),
		policy.Options{Dir: dir, Env: []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "BASH_ENV=/etc/unchecked.sh"}})
	if err != nil {
		panic(err)
	}
	for _, command := range []string{`echo "$GREETING, ${BASH_ENV:-world}"`, "cat /etc/passwd"} {
		request := policy.Request{Command: command, Env: map[string]string{"GREETING": "hello"}}
		if verdict := p.Check(request); verdict.Decision != policy.Allow {
			fmt.Println(verdict.Decision, verdict.Findings[0].Code)
			continue
		}
		shell := exec.Command("bash", "--noprofile", "--norc", "-c", command)
		shell.Dir, shell.Env, shell.Stdout = dir, p.Environment(request), os.Stdout
		if err := shell.Run(); err != nil {
			panic(err)
		}
	}
	// Output:
	// hello, world
	// deny path-outside
}

func TestLoadErrorsAreTyped(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/ws/shellguard.toml", "")
	fixture.Write(t, root+"/bad.toml", "[confine]\nmode = 1")
	for _, c := range []struct {
		options policy.Options
		want    policy.LoadError
	}{
		{policy.Options{File: root + "/bad.toml"}, policy.LoadError{Kind: policy.InvalidFile, File: root + "/bad.toml", Line: 2, Key: "confine.mode"}},
		{policy.Options{File: root + "/none.toml"}, policy.LoadError{Kind: policy.UnreadableFile, File: root + "/none.toml"}},
		{policy.Options{}, policy.LoadError{Kind: policy.UntrustedFile, File: root + "/ws/shellguard.toml"}},
		{policy.Options{Preset: "none"}, policy.LoadError{Kind: policy.BadOptions}},
	} {
		c.options.Dir, c.options.Env = root+"/ws", fixture.Env(root)
		_, err := policy.Load(c.options)
		got, ok := errors.AsType[*policy.LoadError](err)
		if !ok {
			t.Fatalf("%+v: %#v", c.options, err)
		}
		c.want.Err = got.Err
		if *got != c.want || errors.Is(err, fs.ErrNotExist) != (got.Kind == policy.UnreadableFile) {
			t.Errorf("got %#v, want %#v", got, c.want)
		}
	}
}

func TestSegmentsHaveTheirArguments(t *testing.T) {
	v := load(t, fixture.Tree(t), nil).Check(policy.Request{Command: `env grep "a b" src/*.go "x$(cat notes.txt)"`, Explain: true})
	want := [][]string{{"env", "grep", "a b", "src/main.go", "src/util.go", "x…"}, {"grep", "a b", "src/main.go", "src/util.go", "x…"}}
	if diff := cmp.Diff(want, v.Segments[0].Arguments); diff != "" {
		t.Error(diff)
	}
}

func TestHarnessFilesLackOnlyARoot(t *testing.T) {
	root := fixture.Tree(t)
	plan := []policy.File{{Path: root + "/home/.claude/plans/a.md", Write: true}}
	for _, c := range []struct {
		shell         map[string]any
		harness, want string
	}{
		{nil, "claude", "allow"},
		{nil, "codex", "deny:path-outside"},
		{map[string]any{"read_only_paths": []string{"~/.claude"}}, "claude", "deny:path-read-only"},
		{map[string]any{"denied_paths": []string{"**/a.md"}}, "claude", "deny:path-denied"},
	} {
		v := load(t, root, c.shell).Check(policy.Request{Files: plan, Harness: c.harness})
		if outcome(v) != c.want || v.LeftToHarness != (c.want == "allow") {
			t.Errorf("%+v: %+v", c, v)
		}
	}
}

func TestLoadKnowsWhatTheCommandLineKnows(t *testing.T) {
	root := fixture.Tree(t)
	place, err := dirs.NewPlace(root+"/ws", fixture.Env(root))
	fixture.Must(t, err)
	for _, g := range []config.Grant{{Text: "timed"}, {Text: "in-session", Session: "one"}, {Text: "elsewhere", Project: root + "/ws-old"}} {
		g.Key, g.Expires = config.AllowedCommands, time.Now().Add(time.Hour)
		fixture.Must(t, config.StoreGrant(place, g))
	}
	fixture.Write(t, root+"/ws/node_modules/a/index.js", "")
	fixture.Write(t, root+"/ws/package.json", "{}")
	fixture.Write(t, root+"/ws/.gitignore", "node_modules")
	p, err := policy.Load(policy.Options{Preset: "sandboxed", Dir: place.Dir, Env: place.Env})
	fixture.Must(t, err)
	expect(t, p, "allow", "timed")
	expect(t, p, "ask:command-not-allowed", "in-session")
	expect(t, p, "ask:command-not-allowed", "elsewhere")
	expect(t, p, "allow", "rm -r node_modules")
	expect(t, p, "ask:rule", "rm -r src")
}
