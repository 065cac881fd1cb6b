package gate

import (
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const (
	researchTopic = "Research papers on sleep"
	codeTopic     = "Write a Python script"
)

func options(t testing.TB, topic string) Options {
	t.Helper()
	scope, err := NewScope(topic, Section{})
	fixture.Must(t, err)
	return Options{Scope: scope, Dir: fixture.Dir(t)}
}

// gateOnce is Apply without the check of the file's shape, so that a case can be a fragment.
func gateOnce(input string, o Options) (output, log string, err error) {
	doc, err := parseAnswer([]byte(input))
	if err != nil {
		return "", "", err
	}
	events, err := doc.narrow(o)
	if err != nil {
		return "", "", err
	}
	content, err := doc.Bytes()
	return string(content), logText(events), err
}

func logText(events []Event) string {
	var log strings.Builder
	for _, event := range events {
		log.WriteString(string(event.Level) + " " + event.Message + "\n")
	}
	return log.String()
}

// gated gates input, and checks that a second time changes nothing.
func gated(t rapid.TB, input string, o Options) (output, log string) {
	t.Helper()
	output, log, err := gateOnce(input, o)
	if err != nil {
		t.Fatalf("%v\n%s", err, input)
	}
	if again, more, err := gateOnce(output, o); again != output || strings.Contains(more, "WARNING") || err != nil {
		t.Fatalf("gating twice changed\n%s\nto\n%s\n%s%v", output, again, more, err)
	}
	return output, log
}

// load leaves aliases and merge keys to the library, so that it is a second opinion.
func load(t rapid.TB, text string) (value any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return value
}

func sameYAML(t rapid.TB, got, want string) {
	t.Helper()
	if !reflect.DeepEqual(load(t, got), load(t, want)) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// A row is a file, what is left of it, and a part of the warning. With no want, all of it stays.
type row struct{ input, want, warning string }

func runRows(t *testing.T, o Options, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.input, func(t *testing.T) {
			got, log := gated(t, r.input, o)
			if strings.Contains(log, "WARNING") != (r.want != "") || !strings.Contains(log, r.warning) {
				t.Errorf("log:\n%swant %q", log, r.warning)
			}
			if r.want == "" {
				r.want = r.input
			}
			sameYAML(t, got, r.want)
		})
	}
}
