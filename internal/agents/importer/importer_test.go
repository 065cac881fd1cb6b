package importer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

func newPlace(t testing.TB) dirs.Place {
	home := fixture.Dir(t)
	fixture.Must(t, os.Mkdir(home+"/project", 0o755))
	place, err := dirs.NewPlace(home+"/project", []string{"HOME=" + home, "PATH=/usr/bin:/bin"})
	fixture.Must(t, err)
	return place
}

func formatOf(t testing.TB, name string) importer.Format {
	h, err := harness.Named(name)
	fixture.Must(t, err)
	return h.Permissions
}

// Each archive in testdata is a home directory, named after its harness. Its
// comment has a line for each expectation:
//
//	allow|ask|deny COMMAND, or read PATH, write PATH, fetch URL in the command's place
//	note TEXT     some note has this text
//	policy TEXT   the policy has this text
func TestImportedPolicies(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	fixture.Must(t, err)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			fixture.Must(t, err)
			place := newPlace(t)
			for _, f := range archive.Files {
				fixture.Write(t, filepath.Join(place.Home, f.Name), string(f.Data))
			}
			prefix, _, _ := strings.Cut(filepath.Base(name), "-")
			result, err := importer.Import(place, formatOf(t, prefix), "")
			fixture.Must(t, err)
			expect(t, place, result, string(archive.Comment))
		})
	}
}

func expect(t *testing.T, place dirs.Place, result importer.Result, expectations string) {
	p, err := policy.LoadBytes(result.Policy, policy.Options{Dir: place.Dir, Env: place.Env})
	fixture.Must(t, err)
	var notes string
	for _, note := range result.Notes {
		notes += note.String() + "\n"
	}
	texts := map[string]string{"note": notes, "policy": string(result.Policy)}
	for line := range strings.Lines(expectations) {
		want, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch want {
		case "", "#":
		case "note", "policy":
			if !strings.Contains(texts[want], subject) {
				t.Errorf("no %s has %q", want, subject)
			}
		default:
			if v := p.Check(requestFor(strings.TrimSpace(subject), place.Home)); v.Decision.String() != want {
				t.Errorf("%s: got %s, want %s: %v", subject, v.Decision, want, v.Findings)
			}
		}
	}
	if t.Failed() {
		t.Log(notes, string(result.Policy))
	}
}

func requestFor(subject, home string) policy.Request {
	switch verb, object, _ := strings.Cut(subject, " "); verb {
	case "read", "write":
		file := policy.File{Path: strings.Replace(object, "~", home, 1), Write: verb == "write"}
		return policy.Request{Files: []policy.File{file}}
	case "fetch":
		return policy.Request{URLs: []string{object}}
	}
	return policy.Request{Command: subject}
}

func importText(t testing.TB, place dirs.Place, harnessName, name, text string) (importer.Result, error) {
	fixture.Write(t, place.Abs(name), text)
	return importer.Import(place, formatOf(t, harnessName), name)
}

func TestEncodingsMakeNoDifference(t *testing.T) {
	inUTF16 := func(text string) string {
		out := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(text)) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
	for _, sample := range [][3]string{
		{"claude", "s.json", "{\n// mine\n\"permissions\": {\"deny\": [\"Bash(rm *)\",]}\n}\n// end"},
		{"codex", "a.rules", "# mine\nprefix_rule(\n  pattern = ['rm'],\n  decision = 'forbidden',\n)\n"},
		{"gemini", "p.toml", "[[rule]]\ncommandPrefix = 'rm'\ndecision = 'deny'\n"},
		{"gemini", "settings.json.bak", "{\n\"tools\": {\"exclude\": [\"run_shell_command(rm)\"]}\n}\n"},
		{"opencode", "o.jsonc", "{\n\"permission\": {\"bash\": {\"rm *\": \"deny\"}}\n}\n"},
	} {
		place, text := newPlace(t), sample[2]
		for _, variant := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), inUTF16(text)} {
			result, err := importText(t, place, sample[0], sample[1], variant)
			fixture.Must(t, err)
			expect(t, place, result, "deny rm x\nask rmdir x")
		}
	}
}

func TestBadInput(t *testing.T) {
	place := newPlace(t)
	for _, c := range []struct{ harness, name, text, want string }{
		{"claude", "s.json", ``, "found no claude permissions in s.json"},
		{"claude", "s.json", `{"permission": "ask"}`, "found no claude permissions"},
		{"claude", "s.json", `[]`, "s.json:1: the file must be a table"},
		{"claude", "s.json", "{\n\"permissions\": {", "not valid JSON: line"},
		{"claude", "s.json", "{\"permissions\": {\n\"deny\": \"Bash\"}}", "s.json:2: permissions.deny must be a list"},
		{"claude", "s.json", `{"permissions": {"deny": [7]}}`, "permissions.deny must be a string"},
		{"claude", "s.json", `{"permissions": {"deny": ["Bash(rm"]}}`, "neither Tool nor Tool(specifier)"},
		{"claude", "s.json", `{"permissions": {"deny": ["Bash"], "deny": []}}`, "permissions.deny is given twice"},
		{"claude", "s.json", "{\"a\": \"\xe9\"}", "not UTF-8"},
		{"claude", "s.json", strings.Repeat("[", 5000), "nested too deeply"},
		{"codex", "a.rules", `prefix_rule(pattern = ["rm"], decison = "forbidden")`, "prefix_rule.decison is not known"},
		{"codex", "a.rules", `prefix_rule(pattern = ["rm"], decision = "never")`, `must be "allow", "prompt" or "forbidden"`},
		{"codex", "a.rules", `prefix_rule(pattern = "rm")`, "pattern must be a list"},
		{"codex", "a.rules", `prefix_rule(pattern = [])`, "needs a pattern"},
		{"codex", "a.rules", `prefix_rule(pattern = ["rm"], decision = choose())`, "write it out"},
		{"codex", "a.rules", "\nfor p in ['rm']:\n  prefix_rule(pattern = [p])", "a.rules:2: only calls and constants"},
		{"codex", "a.rules", `prefix_rule(`, "a.rules:1"},
		{"codex", "c.toml", "[permissions.work.filesystem]\n'~/a' = 'none'", "[permissions.work] is a permissions profile"},
		{"gemini", "p.toml", "[[rule]]\ncommandPrefix = 'ls'", "rule[1].decision must be"},
		{"gemini", "p.toml", "[[rule]]\ndecision = 'deny'\npriority = '9'", "priority must be a number"},
		{"gemini", "p.toml", "[[rule]]\ndecision = 'deny'\ncommandRegex = 'a(?!b)'", "cannot be imported"},
		{"gemini", "p.toml", "[rule]\ndecision = 'deny'", "rule must be a list"},
		{"gemini", "p.toml", "\n[[rule]]\ndecision = deny", "p.toml:3: not valid TOML"},
		{"gemini", "settings", `{"tools": {}}`, "read as JSON if it has .json in its name"},
		{"opencode", "o.json", `{"permission": {"bash": {"ls": true}}}`, "must be a string"},
		{"opencode", "o.json", `{"permission": {"bash": ["ls"]}}`, `permission.bash must be "allow"`},
		{"opencode", "o.json", `{"permission": "yes"}`, `must be "allow", "ask" or "deny"`},
	} {
		if _, err := importText(t, place, c.harness, c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %q", c.text, err, c.want)
		}
	}
}

// No entry may go without a word, whatever it holds, and the policy must load.
func FuzzEntries(f *testing.F) {
	for _, seed := range []string{"git push *", "*", "!x", "a|b", "\"\n[x]", "{{x}}/..", "~", "/", "-x", "A=1", "$X/y", "[", " "} {
		f.Add(seed)
	}
	place := newPlace(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, decision := range []string{"allow", "ask", "deny"} {
			for _, tool := range []string{"bash", "read", "edit", "external_directory"} {
				source := `{"permission": {"` + tool + `": {` + string(jsonobject.Marshal(text)) + `: "` + decision + `"}}}`
				result, err := importText(t, place, "opencode", "o.json", source)
				if err != nil && strings.Contains(err.Error(), "would not load") {
					t.Errorf("%s: %v", source, err)
				}
				if result.Skipped > 0 && len(result.Notes) == 0 {
					t.Errorf("%s was skipped without a note", source)
				}
			}
		}
	})
}
