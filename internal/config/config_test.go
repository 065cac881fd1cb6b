package settings

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/fixture"
)

var somewhere = Place{Dir: "/srv/app", Env: []string{"HOME=/home/me"}}

const cleanTOML = `[tools.shell]
allowed_paths = ["{{runtime.cwd}}", "~/café"]
allowlist_enabled = true
allowed_commands = ["ls", "git"]
`

const cleanJSON = `{
  "llm": {"default_model": "x", "max_tokens": 1},
  "rules": ["be brief"],
  "loop": {"max_turns": 10},
  "tools": {
    "files": {"read": ["."], "write": [], "all": []},
    "shell": {"allowed_paths": ["{{runtime.cwd}}", "~/café"], "allowlist_enabled": true, "allowed_commands": ["ls", "git"]}
  }
}
`

func toUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := defaults().Shell
	want.AllowedPaths = []Path{{"{{runtime.cwd}}", "/srv/app/"}, {"~/café", "/home/me/café"}}
	want.AllowlistEnabled, want.AllowedCommands = true, []Command{"ls", "git"}
	for name, clean := range map[string]string{"p.toml": cleanTOML, "agent.json": cleanJSON, "no-extension": cleanJSON} {
		for form, content := range map[string]string{
			"clean":         clean,
			"BOM":           "\uFEFF" + clean,
			"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
			"UTF-16LE":      toUTF16(binary.LittleEndian, "\uFEFF"+clean),
			"UTF-16BE":      toUTF16(binary.BigEndian, "\uFEFF"+clean),
			"UTF-16 no BOM": toUTF16(binary.LittleEndian, clean),
			"stray spaces":  strings.NewReplacer(`"git"`, `" git\u00a0"`, `"~/café"`, `"~/café "`, `"shell"`, `"shell "`).Replace(clean),
		} {
			got, err := Parse("/conf/"+name, []byte(content), somewhere)
			if err != nil {
				t.Errorf("%s, %s: %v", name, form, err)
			} else if diff := cmp.Diff(want, got.Shell); diff != "" {
				t.Errorf("%s, %s:\n%s", name, form, diff)
			}
		}
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"p.json", "{\n// note\n}", "p.json:2: not valid JSON: JSON has no comments"},
		{"p.json", "{\"tools\": {},\n\n}", "p.json:1: not valid JSON: JSON does not allow a trailing comma"},
		{"p.json", "{\"tools\": {\"shell\": {\"expand_paths\": true,\n\"expand_paths\": false}}}", `p.json:2: duplicate key "expand_paths"`},
		{"p.json", "{\"tools\": {},\n\"tools \": {}}", `duplicate key "tools"`},
		{"p.json", "{\n\"Tools\": {}}", `p.json:2: Tools: unknown key; did you mean "tools"? Case matters`},
		{"p.json", `{"tools": {"shel": {}}}`, `did you mean "shell"?`},
		{"p.json", `{"confinement": {}}`, `did you mean "confine"?`},
		{"p.json", `{"tools": {"denied_paths": []}}`, "go under tools.shell"},
		{"p.json", `{"tools": {"shell": {"denied_paths": null}}}`, "expected a list, not null"},
		{"p.json", `{"tools": {"shell": {"allowlist_enabled": "true"}}}`, `expected true or false, not the string "true"`},
		{"p.json", `{} {}`, "not valid JSON"},
		{"p.json", `[]`, "a policy is a JSON object"},
		{"p.toml", "[tools.shell]\nAllowlist_Enabled = true", `p.toml:2: tools.shell.Allowlist_Enabled: unknown key; did you mean "allowlist_enabled"?`},
		{"p.toml", "[tools.shell]\nexpand_paths = true\nexpand_paths = false", "p.toml:3: not valid TOML"},
		{"p.toml", "[llm]", "llm: unknown key"},
		{"p.toml", "[tools.shell]\n\non_unlisted = \"allow\"", `p.toml:3: tools.shell.on_unlisted: "allow" is not one of deny, ask`},
		{"p.toml", "[tools.shell]\ndenied_paths = [\n\"a\",\n\"[b\"]", `p.toml:4: tools.shell.denied_paths: "[b" is not a glob`},
		{"p.toml", "[tools.shell]\nread_only_paths = [\"*.md\"]", "only denied_paths takes globs"},
		{"p.toml", "[tools.shell]\npreset = \"code\"", `p.toml:2: tools.shell.preset: there is no preset "code"`},
		{"p.toml", "[[tools.shell.rules]]\ncommand = \"git push\"", "a rule needs a command and a decision"},
		{"p.toml", "[[tools.shell.rules]]\ncommand = \"rm -r | -R\"\ndecision = \"deny\"", "write | without spaces"},
		{"p.json", `{"rules": [{"command": "cat", "decision": "deny"}]}`, "go under tools.shell"},
		{"p.toml", `preset = "coding"`, "go under tools.shell"},
		{"p.toml", "[confine]\ndenied_paths = []", "goes directly under tools.shell"},
		{"p.toml", "[[tools.shell.rules]]\ncommand = \"git push:*\"\ndecision = \"deny\"", "would never match"},
		{"p.toml", "[[tools.shell.rules]]\ncommand = \"git push –force\"\ndecision = \"deny\"", "would never match"},
		{"p.toml", "policy_version = 2", "this shellguard reads version 1, not 2"},
		{"p.toml", "# caf\xe9", "p.toml:1: this is not UTF-8"},
		{"p.toml", "a = " + strings.Repeat("[", 500_000), "nested too deeply"},
	} {
		if _, err := Parse("/conf/"+c.name, []byte(c.content), somewhere); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func TestAFileAddsToItsPreset(t *testing.T) {
	got, err := Parse("/conf/p.toml", []byte(`[tools.shell]
preset = "coding"
allowed_commands = ["just"]
on_unlisted = "deny"
rules = [{command = "git  push", decision = "allow"}]
[confine]
network = false`), somewhere)
	fixture.Must(t, err)
	var pushes []string
	for _, rule := range got.Shell.Rules {
		if rule.Command == "git push" {
			pushes = append(pushes, rule.Decision)
		}
	}
	commands := got.Shell.AllowedCommands
	if len(commands) < 100 || commands[len(commands)-1] != "just" || got.Shell.OnUnlisted != "deny" || !cmp.Equal(pushes, []string{"allow"}) ||
		got.Confine.Mode != "auto" || got.Confine.Network || got.Shell.AllowedPaths[0].Name != "/srv/app/" {
		t.Errorf("%+v", got)
	}
}

func TestWhichFileGoesOnTop(t *testing.T) {
	root := fixture.Dir(t)
	for _, name := range []string{"home/.config/shellguard/policy.toml", "named.toml", "variable.toml", "ws/shellguard.toml"} {
		fixture.Write(t, root+"/"+name, "[tools.shell]\nallowed_paths = [\"from\"]\n")
	}
	fixture.Write(t, root+"/confine.toml", "[confine]\nmode = \"auto\"\n")
	place := Place{Dir: root + "/ws/sub", Env: []string{"HOME=" + root + "/home"}}
	withVariable := Place{Dir: place.Dir, Env: append(place.Env[:1:1], "SHELLGUARD_POLICY="+root+"/variable.toml")}

	if _, err := Load(Options{Place: place}); !errors.As(err, new(*UntrustedError)) {
		t.Fatalf("before trust: %v", err)
	}
	content, err := os.ReadFile(root + "/ws/shellguard.toml")
	fixture.Must(t, errors.Join(err, place.Trust(root+"/ws/shellguard.toml", content)))
	for _, c := range []struct {
		options      Options
		file, isFrom string
	}{
		{Options{Place: place}, "/ws/shellguard.toml", "/ws/from"},
		{Options{Place: withVariable}, "/variable.toml", "/from"},
		{Options{Place: withVariable, File: root + "/named.toml"}, "/named.toml", "/from"},
		{Options{Place: place, File: root + "/named.toml", Flow: root + "/home"}, "/named.toml", "/home/from"},
		{Options{Place: place, File: root + "/confine.toml"}, "/confine.toml", "/ws/sub/from"}, // the user's section stays
	} {
		got, err := Load(c.options)
		fixture.Must(t, err)
		if len(got.Sources) != 2 || got.Sources[1].File != root+c.file || len(got.Shell.AllowedPaths) != 1 || got.Shell.AllowedPaths[0].Name != root+c.isFrom {
			t.Errorf("%+v: %v, %v", c.options, got.Sources, got.Shell.AllowedPaths)
		}
	}

	fixture.Write(t, root+"/big.toml", strings.Repeat("#", maxFileBytes+1))
	if _, err := Load(Options{Place: place, File: root + "/big.toml"}); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a large file: %v", err)
	}
}

func TestTrustRecordOfVersion1Opens(t *testing.T) {
	state := fixture.Dir(t)
	fixture.Write(t, state+"/shellguard/trust/"+digest([]byte("/p/shellguard.toml"))+".json",
		`{"version":1,"path":"/p/shellguard.toml","sha256":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}`)
	place := Place{Env: []string{"XDG_STATE_HOME=" + state}}
	fixture.Must(t, place.checkTrust("/p/shellguard.toml", nil))
	if place.checkTrust("/q/shellguard.toml", nil) == nil {
		t.Error("trust in one path carried over to another")
	}
}
