package config

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/templates"
)

var update = flag.Bool("update", false, "write presets_generated.go from presets/*.toml")

func TestPresetsAreCompiled(t *testing.T) {
	files, err := filepath.Glob("presets/*.toml")
	fixture.Must(t, err)
	var sources, list string
	decoded := map[string]*layer{}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".toml")
		content, err := os.ReadFile(file)
		fixture.Must(t, err)
		l, err := decode(Source{File: file}, content, templates.Values{FlowDir: "/", RuntimeDir: "/", ProjectRoot: "/p", Getenv: somewhere.Getenv})
		fixture.Must(t, err)
		if base := l.presetName(); base != "" {
			l = flatten(decoded[base], l)
		}
		decoded[name] = l
		sources += fmt.Sprintf("%s = &Source{Preset: %q, Role: FromPreset}\n", name, name)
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

// flatten makes one preset of a base and another that builds on it. There "!entry"
// removes the base's entry from any list, and a value replaces the base's.
func flatten(base, own *layer) *layer {
	flat := &layer{}
	for key := range keyCount {
		removed := func(e *Entry) bool { return slices.ContainsFunc(own.entries[key], e.namesSame) }
		onlyRemoves := func(e *Entry) bool { return e.lifts && slices.ContainsFunc(base.entries[key], e.namesSame) }
		switch {
		case key == Preset:
		case key.IsList():
			flat.entries[key] = slices.Concat(without(base.entries[key], removed), without(own.entries[key], onlyRemoves))
		case own.entries[key] != nil:
			flat.entries[key] = own.entries[key]
		default:
			flat.entries[key] = base.entries[key]
		}
	}
	return flat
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
			if e.Credential != nil {
				text += ", Credential: " + strings.Replace(fmt.Sprintf("%#v", e.Credential), "config.", "", 1)
			}
			text += "},\n"
		}
	}
	return text
}
