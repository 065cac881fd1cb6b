package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	fixture.Must(t, err)
	return string(content)
}

func TestLayoutSurvives(t *testing.T) {
	for _, name := range []string{"agents", "hybrid"} {
		got, _ := gated(t, read(t, "testdata/"+name+".yaml"), options(t, researchTopic))
		if got != read(t, "testdata/"+name+".gated") {
			t.Errorf("%s became\n%s", name, got)
		}
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	text := read(t, "testdata/agents.yaml")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, input := range map[string]string{
		"Windows":         "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"old Mac":         strings.ReplaceAll(text, "\n", "\r"),
		"no last newline": strings.TrimSuffix(text, "\n"),
		"markers":         "---\n" + text + "...\n",
		"directive":       "%YAML 1.2\n---\n" + text,
		"stray marker":    text + "---\n",
		"fence":           " ```yaml\n" + text + "```",
		"fence in talk":   "Sure! Here it is:\n\n```\n" + text + "```\nNote: enjoy.\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := gated(t, input, options(t, researchTopic))
			sameYAML(t, got, read(t, "testdata/agents.gated"))
		})
	}
}

func TestValuesSurvive(t *testing.T) {
	runRows(t, options(t, researchTopic), []row{
		{input: "a: |\n  ```sh\n  ls\n  ```\n"},
		{input: "a: >\n  one\n    two\n\n  three\nb: |+\n  kept\n\n\nc: |2\n\n   indented\n"},
		{input: "a: {b: , c: ~, d: [2020-01-01T00:00:00Z, '1', 010, yes, !!str 2]}"},
		{input: "a: # one\n  &x # two\n  b: c\nd: # three\n  *x\n"},
		{input: "{\n\t\"topic\": \"\\u00e9 😀\"\n}"},
	})
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range [][2]string{
		{"tools: []\n'tools': [x]", "line 2: duplicate key 'tools', first on line 1"},
		{"```\na: 1\na: 2\n```", "line 3: duplicate key"},
		{"a: {<<: {}, <<: {}}", "duplicate key '<<'"},
		{`a: {"<<": {}}`, "loaders disagree"},
		{"a: {<<: 1}", "must be a mapping"},
		{"tools: execute_command", "tools must be a list of names, not the value 'execute_command'"},
		{"tools: {execute_command: 1}", "not a mapping"},
		{"tools: [[execute_command]]", "each entry of tools must be a name"},
		{"roles: x", "roles must be a mapping or a list"},
		{"agents: {tools: [x]}", "each entry of agents"},
		{"steps: {run: ls}", "steps must be a list"},
		{"steps: [{run: [ls]}]", "run must be text"},
		{"type: [job]", "type must be text"},
		{"a: {{x}}", "a key must be text"},
		{"- a", "the file must be a mapping"},
		{"I cannot help with that.", "the file must be a mapping"},
		{"# nothing\n", "no YAML"},
		{"a: [", "not valid YAML"},
		{"a:\n\tb: c", "line 2: found character that cannot start any token (note that a tab"},
		{"a:\u00a0b\nc: d", "line 2: mapping values are not allowed"},
		{"a: 1\n---\nb: 2", "line 2: a second YAML document"},
		{"```\na: 1\n```\n```\nb: 2\n```", "second code fence"},
		{"```yaml\na: 1\n", "never closed"},
		{"a: !!python/object/apply:os.system [id]", "tag !!python/object/apply:os.system is refused"},
		{"!!binary dG9vbHM=: [x]", "tag !!binary is refused"},
		{"a: !!str {=: x}", "tag !!str is refused"},
		{"a: 1\nb: caf\xe9", "line 2: this is not UTF-8"},
		{"a\x00:\x00 \x001\x00", "line 1: this is not UTF-8"},
		{"a: &a [*a]", "contains itself"},
		{bomb, "aliases expand past"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a, *a]", "aliases expand past"},
		{"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "100 levels"},
		{"a: " + strings.Repeat("x", maxBytes), "4 MiB"},
	} {
		if _, _, err := gateOnce(c[0], options(t, researchTopic)); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: got %v, want %q", c[0], err, c[1])
		}
	}
}

// FuzzApply holds that whatever is accepted can be written, and is then left alone.
func FuzzApply(f *testing.F) {
	seeds, err := filepath.Glob("testdata/*.yaml")
	fixture.Must(f, err)
	for _, seed := range seeds {
		f.Add(read(f, seed))
	}
	o := options(f, researchTopic)
	f.Fuzz(func(t *testing.T, input string) {
		if _, _, err := Apply([]byte(input), o); err == nil {
			gated(t, input, o)
		}
	})
}

func BenchmarkApply(b *testing.B) {
	input, o := read(b, "testdata/hybrid.yaml"), options(b, researchTopic)
	for b.Loop() {
		_, _, err := gateOnce(input, o)
		fixture.Must(b, err)
	}
}

func TestLimitsOnMemory(t *testing.T) {
	for _, c := range []struct{ refused, near, want string }{
		{"a: [" + strings.Repeat("1,", maxMarks) + "]", "a: " + strings.Repeat("x-", maxMarks), "punctuation marks"},
		{strings.Repeat("-\u0085", maxMarks+1), "a: 1" + strings.Repeat("\n", maxMarks+1), "punctuation marks"},
		{"a:\n" + strings.Repeat("- b:\n", maxValues/3), "a:\n" + strings.Repeat("- b:\n", maxValues/3-1), "300000 values"},
		{"%TAG !y! tag:yaml.org,2002:\n---\na: !y!str b", "a: use %TAG here", "%TAG directive"},
	} {
		if _, err := parse(c.refused); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.refused, err, c.want)
		}
		if _, err := parse(c.near); err != nil {
			t.Errorf("%.40q: %v", c.near, err)
		}
	}
}

// PyYAML, which PraisonAI uses, reads most of these as a number, a date or a boolean only if they are bare.
func TestQuotesAreNeitherGainedNorLost(t *testing.T) {
	for _, text := range []string{
		"12:30", "-1:30:00", "190:20:30.15", "2001-12-14 21:59:43.10 -5", "2001-12-14T21:59:43Z", "2002-12-14",
		"yes", "Off", "~", "010", "0o7", "1e3", "1_000", "+.inf", "http://host/a", "😀",
	} {
		for _, layout := range []string{"a: @\n", "a: [@]\n", "a: {@: @}\n", "@:\n  - @\n", "a: [!!str @]\n", "!!str @: a\n"} {
			for _, spelled := range []string{text, "'" + text + "'", `"` + text + `"`} {
				input := strings.ReplaceAll(layout, "@", spelled)
				if got, _ := gated(t, input, options(t, researchTopic)); got != input {
					t.Errorf("%q became %q", input, got)
				}
			}
		}
	}
}

func TestSpelling(t *testing.T) {
	long := strings.Repeat("k", 1100)
	for input, want := range map[string]string{
		// The alias means the second anchor, which is not the first one's text.
		"a: &x '12:30'\nb: &x 12:30\nc: *x\n": "a: &x '12:30'\nb: 12:30\nc: 12:30\n",
		"a: &x 1\nb: &x p, q\nc: [*x]\n":      "a: &x 1\nb: p, q\nc: ['p, q']\n",
		"a: [b:, 'c:', d:e]\n":                "a: [{b: null}, 'c:', d:e]\n",
		"a: {b:, c:: 1, d:}\n":                "a: {b: null, 'c:': 1, d: null}\n",
		"a: [b, # why\n  c]\n":                "a:\n  - b # why\n  - c\n",
		"a:\n- - b: 1\n    c:\n  -\n":         "a:\n  - - b: 1\n      c:\n    -\n",
		"a: |+\n  b\n\nc: >-\n  d\n  e\n":     "a: |+\n  b\n\nc: |-\n  d e\n",
		"? " + long + "\n: {? " + long + "}":  "? " + long + "\n: {? " + long + ": null}\n",
		"a: \"\\e[2J\\x9b\"\n":                "a: \"\\u001b[2J\\u009b\"\n",
		"a: b\u202ec # d\u202ee\n":            "a: \"b\\u202ec\" # d\\u202ee\n",
	} {
		if got, _ := gated(t, input, options(t, researchTopic)); got != want {
			t.Errorf("%.80q became %q, want %q", input, got, want)
		}
	}
}
