package config

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/fixture"
	"github.com/shellguard/shellguard/templates"
)

var update = flag.Bool("update", false, "write presets_generated.go from presets/*.toml")

func TestPresetsAreCompiled(t *testing.T) {
	files, err := filepath.Glob("presets/*.toml")
	fixture.Must(t, err)
	var sources, list string
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".toml")
		content, err := os.ReadFile(file)
		fixture.Must(t, err)
		l, err := decode(Source{File: file}, content, templates.Values{FlowDir: "/", RuntimeDir: "/", Getenv: somewhere.Getenv})
		fixture.Must(t, err)
		sources += fmt.Sprintf("%s = &Source{Preset: %q, Role: FromPreset, Version: FormatVersion}\n", name, name)
		list += fmt.Sprintf("{%s, []Entry{\n%s}},\n", name, compile(t, l, name))
	}
	want, err := format.Source([]byte("// Code generated from presets/*.toml by go generate. DO NOT EDIT.\n\npackage config\n\n" +
		"var (\n" + sources + ")\n\nvar presets = []preset{\n" + list + "}\n"))
	fixture.Must(t, err)
	if *update {
		fixture.Must(t, os.WriteFile("presets_generated.go", want, 0o644))
	}
	if got, _ := os.ReadFile("presets_generated.go"); string(got) != string(want) {
		t.Error("a preset has changed; run go generate")
	}
}

// compile writes a layer's entries as Go.
func compile(t *testing.T, l *layer, source string) (text string) {
	keys, err := os.ReadFile("keys.go")
	fixture.Must(t, err)
	for key := range keyCount {
		constant := regexp.MustCompile(`(\w+): +\{name: "` + key.String() + `"`).FindSubmatch(keys)[1]
		for _, e := range l.entries[key] {
			text += fmt.Sprintf("{Key: %s, Text: %q, Origin: Origin{Source: %s}", constant, e.Text, source)
			if e.lifts {
				text += ", lifts: true"
			}
			if e.limits {
				text += ", limits: true"
			}
			if e.Rule != nil {
				text += ", Rule: " + strings.Replace(fmt.Sprintf("%#v", e.Rule), "config.", "", 1)
			}
			text += "},\n"
		}
	}
	return text
}
