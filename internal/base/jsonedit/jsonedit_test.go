package jsonedit

import (
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestSetFollowsTheLayoutAndRemoveUndoesIt(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{"{}\n", "{\n  \"new\": [\n    \"<>\"\n  ]\n}\n"},
		{`{"z":1.50,"a":"\u00e9"}`, `{"z":1.50,"a":"\u00e9","new":["<>"]}`},
		{"{\n\t\"z\": 1\n}", "{\n\t\"z\": 1,\n\t\"new\": [\n\t\t\"<>\"\n\t]\n}"},
		{"{\r\n \"z\": 1\r\n}\r\n", "{\r\n \"z\": 1,\r\n \"new\": [\r\n  \"<>\"\r\n ]\r\n}\r\n"},
		{"// top\n{\n \"z\": 1 // one\n}", "// top\n{\n \"z\": 1, // one\n \"new\": [\n  \"<>\"\n ]\n}"},
		{"{ // none\n}", "{ // none\n  \"new\": [\n    \"<>\"\n  ]\n}"},
		{"{\"z\":1 // one\n}", "{\"z\":1, // one\n\"new\":[\"<>\"]\n}"},
	} {
		root, err := Parse([]byte(c.before), true)
		fixture.Must(t, err)
		fixture.Must(t, root.Set("new", []string{"<>"}))
		if got := string(root.Bytes()); got != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
		root, err = Parse(root.Bytes(), true)
		fixture.Must(t, err)
		if root.Remove(root.Field("new")); string(root.Bytes()) != c.before {
			t.Errorf("%q came back as %q", c.before, root.Bytes())
		}
	}
}

func TestRemoveLeavesValidJSON(t *testing.T) {
	for before, after := range map[string]string{
		`{"a":1 ,"x":2 }`:                  `{"a":1  }`,
		`{"x":2,"a":1}`:                    `{"a":1}`,
		"{\"a\":1, // a\n\"x\":2,\"b\":3}": "{\"a\":1, // a\n\"b\":3}",
	} {
		root, err := Parse([]byte(before), true)
		fixture.Must(t, err)
		if root.Remove(root.Field("x")); string(root.Bytes()) != after {
			t.Errorf("%q became %q, want %q", before, root.Bytes(), after)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": }":                  "line 2",
		"{\"a\": [1,\n2,]}":            "line 2: JSON has no comma",
		"{\n// c\n\"a\": 1}":           "no comments",
		`{"a": [ /* c */ ]}`:           "no comments",
		`{"a": {"b": 1, "\u0062": 2}}`: `"b" is repeated`,
		"[]":                           "not a JSON object",
		"\uFEFF{}":                     "byte order mark",
		strings.Repeat("[", 1<<20):     "too many",
	} {
		if _, err := Parse([]byte(text), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
	_, err := Parse([]byte(`{"a": ["b", "b", "// c"], "b": {"a": 1}}`), false)
	fixture.Must(t, err)
}
