package jsonobject

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

func TestCommand(t *testing.T) {
	for _, c := range []struct{ text, command, problem string }{
		{text: ` {"command": "ls"} `, command: "ls"},
		{text: `{"\u0063ommand": "ls"}`, command: "ls"},
		{text: `{"Command": "rm", "command": "ls", "COMMAND": "rm"}`, command: "ls"},
		{text: `{"Command": "rm"}`},
		{text: `{"command": null}`},
		{text: `{"command": "ls", "a": {"command": "rm"}}`, command: "ls"},
		{text: "{\"command\": \"caf\xe9 \\ud83d\"}", command: "caf\uFFFD \uFFFD"},
		{text: `{"command": "ls", "command": "rm"}`, problem: `it has the key "command" twice`},
		{text: `{"command": "ls", "\u0063ommand": "rm"}`, problem: `it has the key "command" twice`},
		{text: `{"a": [{"b": 1, "b": 2}]}`, problem: `it has the key "b" twice`},
		{text: `{"command": 7}`, problem: `"command" is not a string`},
		{text: `{"command": "ls"} {}`, problem: "it is not a JSON object"},
		{text: `null`, problem: "it is not a JSON object"},
		{text: `[]`, problem: "it is not a JSON object"},
		{text: ``, problem: "it is not a JSON object"},
	} {
		var command, problem string
		o, err := Parse([]byte(c.text))
		if err == nil {
			err = o.Text("command", &command)
		}
		if err != nil {
			problem = err.Error()
		}
		if command != c.command || problem != c.problem {
			t.Errorf("%s: got %q, %q", c.text, command, problem)
		}
	}
}

func TestList(t *testing.T) {
	for value, want := range map[string][]string{
		`"a"`: {"a"}, `["a", "", "b"]`: {"a", "b"}, `null`: {}, `[]`: {},
		`7`: nil, `["a", null]`: nil, `[["a"]]`: nil,
	} {
		got, err := Object{"paths": []byte(value)}.List("paths")
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v", value, got, err)
		}
	}
}

// largeCommand is a request for 4 MiB of short lines.
func largeCommand() (command string, request []byte) {
	command = strings.Repeat("echo \"é\"\t\\x\n\x01ab", 1<<18)
	return command, Marshal(map[string]string{"command": command})
}

func readCommand(t testing.TB, request []byte) (command string) {
	o, err := Parse(request)
	fixture.Must(t, err)
	fixture.Must(t, o.Text("command", &command))
	return command
}

func TestALargeCommandIsNotCopiedPieceByPiece(t *testing.T) {
	want, request := largeCommand()
	var got string
	if allocations := testing.AllocsPerRun(1, func() { got = readCommand(t, request) }); allocations > 100 || got != want {
		t.Errorf("got %d of %d bytes, in %v allocations", len(got), len(want), allocations)
	}
}

func BenchmarkLargeCommand(b *testing.B) {
	_, request := largeCommand()
	b.SetBytes(int64(len(request)))
	for b.Loop() {
		readCommand(b, request)
	}
}

// What is read and written again must mean the same to encoding/json.
func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{`{}`, ` { "a" : [1, {"b": "}\\"}] , "\u0062": "x\"," } `, `{"a":"\ud83d","b":1.0}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want, got any
		o, err := Parse(text)
		if err != nil || json.Unmarshal(text, &want) != nil {
			return
		}
		fixture.Must(t, json.Unmarshal(Marshal(o), &got))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %s", text, Marshal(o))
		}
	})
}
