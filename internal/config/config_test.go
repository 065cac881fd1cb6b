package config

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/config/trust"
)

var somewhere = dirs.Place{Dir: "/srv/app", Home: "/home/me", Env: []string{"HOME=/home/me"}}

func parseAlone(file, content string) (*Config, error) {
	return load(Options{File: file, Content: []byte(content), Place: somewhere}, "/nonexistent")
}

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
	want := []string{"/srv/app", "/home/me/café", "true", "ls", "git"}
	for name, clean := range map[string]string{"p.toml": cleanTOML, "agent.json": cleanJSON, "no-extension": cleanJSON} {
		for form, content := range map[string]string{
			"clean":        clean,
			"BOM":          "\uFEFF" + clean,
			"CRLF":         strings.ReplaceAll(clean, "\n", "\r\n"),
			"UTF-16LE":     toUTF16(binary.LittleEndian, "\uFEFF"+clean),
			"UTF-16BE":     toUTF16(binary.BigEndian, "\uFEFF"+clean),
			"stray spaces": strings.NewReplacer(`"git"`, `" git\u00a0"`, `"~/café"`, `"~/café "`, `"shell"`, `"shell "`).Replace(clean),
		} {
			got, err := parseAlone("/conf/"+name, content)
			if err != nil {
				t.Errorf("%s, %s: %v", name, form, err)
				continue
			}
			read := slices.Concat(new(Resolver).All(got.List(AllowedPaths)), got.Texts(AllowlistEnabled), got.Texts(AllowedCommands))
			if diff := cmp.Diff(want, read); diff != "" {
				t.Errorf("%s, %s:\n%s", name, form, diff)
			}
		}
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"p.json", "{\n// note\n}", "p.json:2: not valid JSON: invalid character '/'"},
		{"p.json", "{\"tools\": {},\n\n}", "p.json:3: not valid JSON: invalid character '}'"},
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
		{"p.toml", "policy_version = 3", "this shellguard reads versions 1 and 2, not 3"},
		{"p.toml", "policy_version = 2\n[[tools.shell.rules]]\ncommand = '!git push'\ndecision = 'deny'", "lifts nothing"},
		{"p.toml", "[[credentials]]\nprogram = 'aws'\npaths = ['.aws']", "begins with / or ~/"},
		{"p.toml", "[confine]\nallowed_domains = ['https://example.com']", "p.toml:2"},
		{"p.toml", "inherit = false", "needs policy_version = 2"},
		{"p.toml", "policy_version = 2\nlocked = []", "only the administrator's file"},
		{"p.toml", "policy_version = 2\n[tools.shell]\ninherit = false", "goes at the top level"},
		{"p.toml", "policy_version = 2\n[workspace]\ndeny = [\"a\"]", "p.toml:3: workspace.deny: a mode is needed"},
		{"p.toml", "# caf\xe9", "p.toml:1: this is not UTF-8"},
		{"p.toml", "a = " + strings.Repeat("[", 500_000), "nested too deeply"},
	} {
		if _, err := parseAlone("/conf/"+c.name, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func TestErrorsNameTheirOwnLine(t *testing.T) {
	const rules = `[tools.shell]
allowed_commands = ["ask"] # decision = "x"
[[tools.shell.rules]]
decision = "ask"
command = "a"
reason = """two "lines"
[[tools.shell.rules]]"""
[[tools.shell.rules]]
`
	for _, c := range []struct {
		name, content string
		line          int
	}{
		{"p.toml", rules + "decision = 1\ncommand = \"b\"", 9},
		{"p.toml", rules + "decision = \"as\"\ncommand = \"b\"", 9},
		{"p.toml", rules + "command = \"b\"\ndecision = \"ask\"\nmatch = [\n'b',\n2]", 13},
		{"p.toml", rules + "reason = \"a\"", 8},
		{"p.toml", "tools.'shell'.rules = [\n{command = 'a', decision = 'ask'},\n{command = 'a', decision = 'no'}]", 3},
		{"p.json", "{\"x\": {\"tools\": [1, \"]\"]},\n\"tools\": {\"shell\": {\"allowed_commands\":\n[\"a\",\n1]}}}", 4},
	} {
		_, err := parseAlone("/conf/"+c.name, c.content)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Line != c.line {
			t.Errorf("%q: got %v, want line %d", c.content, err, c.line)
		}
	}
}

func TestEntriesThatNeverMatch(t *testing.T) {
	for entry, idle := range map[string]bool{
		`denied_paths = ["$HOME/private"]`:     true,
		`denied_paths = ["/home/${USER}/x"]`:   true,
		`denied_paths = ["routes/$id.tsx"]`:    false,
		`denied_paths = ['keys\prod']`:         true,
		`denied_paths = ['keys/\[*']`:          false,
		`allowed_paths = ["{runtime.cwd}"]`:    true,
		`no_exec_files = ["%APPDATA%/x"]`:      true,
		`allowed_commands = ["python*"]`:       true,
		`allowed_commands = ["[", "g++", ":"]`: false,
	} {
		old, err := parseAlone("/p.toml", "[tools.shell]\n"+entry)
		if err != nil || (len(old.Problems) > 0) != idle {
			t.Errorf("%s in version 1: %v", entry, err)
		}
		_, err = parseAlone("/p.toml", "policy_version = 2\n[tools.shell]\n"+entry)
		if (err != nil) != idle || idle && !strings.Contains(err.Error(), "p.toml:3:") {
			t.Errorf("%s in version 2: %v", entry, err)
		}
	}
	old, err := parseAlone("/p.toml", "[tools.shell]\npreset = 'coding'\nallowed_commands = ['!gh']")
	if err != nil || len(old.Problems) != 1 {
		t.Errorf("a lift in version 1: %v", err)
	}
	_, err = parseAlone("/p.toml", "policy_version = 2\n[tools.shell]\nallowed_paths = ['.', '!secrets']")
	if err == nil || !strings.Contains(err.Error(), "use denied_paths") {
		t.Errorf("a lift of nothing: %v", err)
	}
}

func TestWhichFileGoesOnTop(t *testing.T) {
	root := fixture.Dir(t)
	const content = "[tools.shell]\nallowed_paths = [\"from\"]\n"
	for _, name := range []string{"home/.config/shellguard/policy.toml", "named.toml", "variable.toml", "ws/shellguard.toml"} {
		fixture.Write(t, root+"/"+name, content)
	}
	fixture.Write(t, root+"/confine.toml", "[confine]\nmode = \"auto\"\n")
	place := dirs.Place{Dir: root + "/ws/sub", Home: root + "/home"}
	withVariable := dirs.Place{Dir: place.Dir, Home: place.Home, Env: []string{"SHELLGUARD_POLICY=" + root + "/variable.toml"}}

	_, err := Load(Options{Place: place})
	if failure, ok := errors.AsType[*Error](err); !ok || failure.Kind != Untrusted {
		t.Fatalf("before trust: %v", err)
	}
	fixture.Must(t, trust.Accept(place, root+"/ws/shellguard.toml", []byte(content)))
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
		if len(got.Sources) != 2 || got.Sources[1].File != root+c.file || len(got.List(AllowedPaths)) != 1 || got.List(AllowedPaths)[0].Path != root+c.isFrom {
			t.Errorf("%+v: %v, %v", c.options, got.Sources, got.List(AllowedPaths))
		}
	}

	fixture.Write(t, root+"/big.toml", strings.Repeat("#", maxFileBytes+1))
	if _, err := Load(Options{Place: place, File: root + "/big.toml"}); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a large file: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(cleanTOML)
	f.Add(cleanJSON)
	f.Add("policy_version = 2\n[[tools.shell.rules]]\ncommand = '''!git push'''\n[gate.tools]\n\"a.b\" = [\"c\"]")
	f.Fuzz(func(t *testing.T, content string) {
		_, err := parseAlone("/p", content)
		if failure, ok := errors.AsType[*Error](err); err != nil && (!ok || failure.Line > len(content)+1) {
			t.Fatalf("%#v", err)
		}
	})
}
