package install

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/policy"
)

// newTarget has a stand-in binary, with an awkward path, that prints its arguments.
func newTarget(t *testing.T, h *harness.Harness, env ...string) Target {
	root := fixture.Tree(t)
	target := Target{Harness: h, Place: dirs.Place{Dir: root + "/ws", Home: root + "/home", Env: append(fixture.Env(root), env...)}, Binary: root + `/it's a "$dir" \/shellguard`}
	fixture.Write(t, target.Binary, "#!/bin/sh\nprintf '%s,' \"$@\"\n")
	return target
}

func installed(t *testing.T, target Target, flags ...string) Change {
	t.Helper()
	parsed, err := parseHookFlags(flags)
	fixture.Must(t, err)
	change, err := target.Install(parsed)
	fixture.Must(t, err)
	fixture.Must(t, change.Apply())
	return change
}

func uninstalled(t *testing.T, target Target) Change {
	t.Helper()
	change, err := target.Uninstall()
	fixture.Must(t, err)
	fixture.Must(t, change.Apply())
	return change
}

func TestRoundTrip(t *testing.T) {
	for _, h := range harness.All {
		for _, project := range []bool{false, true} {
			target := newTarget(t, h)
			target.Project = project
			first := installed(t, target)
			if installed(t, target).Needed() {
				t.Errorf("%s: a second installation changed the file", h.Name)
			}
			installed(t, target, "--wrap")
			status := Examine(h, target.Place, target.Binary)
			if len(status.Installed) != 1 || status.Installed[0].Path != first.Path || status.Installed[0].Flags != (HookFlags{Wrap: true}) ||
				len(status.Problems) > 0 && h != &harness.Codex {
				t.Errorf("%s: %+v", h.Name, status)
			}
			if again := installed(t, target); len(again.New) != len(first.New) {
				t.Errorf("%s: the flags were not replaced:\n%s", h.Name, again.New)
			}
			if left := uninstalled(t, target).New; strings.Contains(string(left), "hook") || uninstalled(t, target).Needed() {
				t.Errorf("%s: uninstall left %s", h.Name, left)
			}
		}
	}
}

func TestOtherSettingsStay(t *testing.T) {
	for _, h := range harness.All {
		l := layoutOf(h)
		if l.Plugin != "" {
			continue
		}
		other := `{"command": "other hook ` + h.Name + `"}`
		if l.GroupsHandlers {
			other = `{"matcher": "X", "hooks": [` + other + `]}`
		}
		before := "{\n    \"z\": 1e3,\n    \"hooks\": {\n        \"" + l.Entries("", false)[0].Event + "\": [\n            " + other + "\n        ]\n    },\n    \"version\": 1\n}\n"
		target := newTarget(t, h)
		fixture.Write(t, h.DirFor(target.Place, false)+"/"+h.Hook, before)
		head, _, _ := strings.Cut(before, other)
		if after := installed(t, target).New; !json.Valid(after) || !strings.HasPrefix(string(after), head+other+",\n") {
			t.Errorf("%s: got\n%s", h.Name, after)
		}
		if after := string(uninstalled(t, target).New); after != before {
			t.Errorf("%s: got back\n%s", h.Name, after)
		}
	}
}

func TestHookLineRunsAndFailsClosed(t *testing.T) {
	for _, h := range harness.All {
		l := layoutOf(h)
		if l.Plugin != "" {
			continue
		}
		target := newTarget(t, h)
		root, err := jsonedit.Parse(installed(t, target, "--policy", "/a b/$c").New, false)
		fixture.Must(t, err)
		line := l.handlers(root, target.Binary)[0].command
		if got, err := exec.Command("sh", "-c", line).Output(); err != nil || string(got) != "hook,"+h.Name+",--policy,/a b/$c," {
			t.Errorf("%s printed %q, %v", line, got, err)
		}
		fixture.Must(t, os.Remove(target.Binary))
		broken := exec.Command("sh", "-c", line)
		if _ = broken.Run(); l.FailsOpen && broken.ProcessState.ExitCode() != 2 {
			t.Errorf("%s: with no binary, the status is %v", h.Name, broken.ProcessState)
		}
	}
}

func TestEarlierFormsAreReplaced(t *testing.T) {
	target := newTarget(t, &harness.Claude)
	fixture.Write(t, target.Place.Getenv("HOME")+"/.claude/settings.json", `{"hooks":{"PreToolUse":[`+
		`{"matcher":"Bash","hooks":[{"command":"shellguard hook claude"},{"command":"echo shellguard hook claude"}]},`+
		`{"hooks":[{"command":"\"/old place/shellguard\" hook --wrap claude"}]},{"hooks":[{"command":"/older/shellguard hook claude"}]}]}}`)
	after := string(installed(t, target).New)
	if strings.Count(after, " hook claude") != 3+len(harness.Claude.AfterEvents) || !strings.Contains(after, `{"matcher":"Bash","hooks":[{"command":"echo shellguard hook claude"}]},{"hooks":[{"command":"'`) {
		t.Errorf("got %s", after)
	}
}

func TestLinkAndModeStay(t *testing.T) {
	target := newTarget(t, &harness.Claude, "CLAUDE_CONFIG_DIR=build")
	link, file := target.Place.Dir+"/build/settings.json", target.Place.Dir+"/data.json"
	fixture.Must(t, os.Symlink(file, link))
	fixture.Must(t, os.Chmod(file, 0o640))
	change := installed(t, target)
	content, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	if _, err := os.Readlink(link); err != nil || string(content) != string(change.New) || info.Mode().Perm() != 0o640 {
		t.Errorf("link: %v, mode %v, content %s", err, info.Mode(), content)
	}
}

// Whatever install writes, or doctor finds a switch in, no guarded call may change.
func TestSettingsAreProtected(t *testing.T) {
	moved := []string{"CLAUDE_CONFIG_DIR=a", "CODEX_HOME=b", "GEMINI_CLI_HOME=c", "QWEN_HOME=d", "COPILOT_HOME=e", "XDG_CONFIG_HOME=/nowhere"}
	for _, env := range [][]string{nil, moved} {
		place := newTarget(t, nil, env...).Place
		fixture.Write(t, place.Dir+"/all.toml", "[tools.shell]\nallowed_paths = [\"/\"]\n")
		p, err := policy.Load(policy.Options{File: "all.toml", Dir: place.Dir, Env: place.Env})
		fixture.Must(t, err)
		writable := func(path string) bool {
			return p.Check(policy.Request{Files: []policy.File{{Path: path, Write: true}}}).Decision == policy.Allow
		}
		for _, h := range harness.All {
			for _, path := range append(h.SettingsFiles(place), h.SystemFiles()...) {
				if writable(path) {
					t.Errorf("%s is not protected", path)
				}
			}
			for _, project := range []bool{false, true} {
				if path := h.DirFor(place, project) + "/notes.md"; !writable(path) {
					t.Errorf("%s is protected", path)
				}
			}
		}
	}
}

func TestCommandsOfTheUserStay(t *testing.T) {
	for command, ours := range map[string]bool{
		"shellguard hook claude && my-other-check": false, "shellguard hook claude; x" + orBlock: false, "shellguard hook claude # why": false,
		"A=b shellguard hook claude": false, "shellguard hook 2>log claude": false, "shellguard hook claude &": false,
		"shellguard hook claude --policy $(pick)": false, "shellguard-wrapper hook claude": false,
		" shellguard hook claude --wrap ": true, `"$HOME/bin/shellguard" hook claude` + orBlock: true,
	} {
		target := newTarget(t, &harness.Claude)
		quoted, _ := json.Marshal(command)
		before := `{"hooks":{"PreToolUse":[{"hooks":[{"command":` + string(quoted) + `}]}]}}`
		fixture.Write(t, target.Place.Getenv("HOME")+"/.claude/settings.json", before)
		kept := strings.Contains(string(installed(t, target).New), string(quoted))
		status := Examine(target.Harness, target.Place, target.Binary)
		if after := string(uninstalled(t, target).New); kept == ours || (after == before) == ours || (len(status.Custom) == 0) != ours || len(status.Installed) != 1 {
			t.Errorf("%s: kept %v, %+v, and then %s", command, kept, status, after)
		}
	}
}

func TestDisarmingKeys(t *testing.T) {
	for _, c := range []struct {
		harness *harness.Harness
		key     string
		disarms bool
	}{
		{&harness.Claude, `"async":true`, true}, {&harness.Claude, `"if":"Bash(git *)"`, true},
		{&harness.Copilot, `"matcher":"bash"`, true}, {&harness.Cursor, `"matcher":"git"`, true},
		{&harness.Claude, `"async":false`, false}, {&harness.Claude, `"statusMessage":"x"`, false}, {&harness.Copilot, `"matcher":".*"`, false},
	} {
		target := newTarget(t, c.harness)
		change := installed(t, target)
		fixture.Write(t, change.Path, strings.Replace(string(change.New), `"timeout`, c.key+`, "timeout`, 1))
		_, err := target.Install(HookFlags{})
		if problems := Examine(c.harness, target.Place, target.Binary).Problems; (err != nil) != c.disarms || (len(problems) > 0) != c.disarms {
			t.Errorf("%s with %s: %v, %v", c.harness.Name, c.key, err, problems)
		}
	}
}

func TestLastingPath(t *testing.T) {
	root := fixture.Tree(t)
	binary, link, local := root+"/cellar/1.0/shellguard", root+"/home/shellguard", root+"/ws/shellguard"
	fixture.Write(t, binary, "#!/bin/sh\n")
	fixture.Write(t, root+"/other/shellguard", "#!/bin/sh\n")
	fixture.Must(t, errors.Join(os.Symlink(binary, link), os.Symlink(binary, local), os.Symlink(local, root+"/indirect")))
	for _, c := range []struct{ dir, path, started, want string }{
		{"ws", "other", link, link},
		{"ws", "home", "shellguard", link},
		{"ws", "home", binary, link},
		{"home", "home", "shellguard", link},
		{"ws", "other", "shellguard", binary},
		{"ws", "ws", local, binary},
		{"ws/src", "ws", local, binary},
		{"ws", "other", root + "/indirect", binary},
	} {
		t.Setenv("PATH", root+"/"+c.path)
		if got, err := LastingPath(binary, c.started, dirs.Place{Dir: root + "/" + c.dir, Home: root + "/home", Env: fixture.Env(root)}); got != c.want || err != nil {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestAChangeMadeMeanwhileIsKept(t *testing.T) {
	path := t.TempDir() + "/settings.json"
	fixture.Write(t, path, "edited")
	err := Change{Path: path, Old: []byte("planned from"), New: []byte("planned")}.Apply()
	if text, _ := os.ReadFile(path); err == nil || string(text) != "edited" {
		t.Errorf("the file holds %q, and the error is %v", text, err)
	}
}

func TestOneMissingAfterEventIsNoticed(t *testing.T) {
	for _, h := range []*harness.Harness{&harness.Copilot, &harness.Cursor} {
		target := newTarget(t, h)
		change := installed(t, target)
		if found, _ := target.Installed(); found.LacksAfterEvent {
			t.Errorf("%s: a fresh installation lacks one", h.Name)
		}
		fixture.Write(t, change.Path, strings.Replace(string(change.New), "postToolUseFailure", "other", 1))
		if found, _ := target.Installed(); !found.LacksAfterEvent {
			t.Errorf("%s: got %+v", h.Name, found)
		}
	}
}
