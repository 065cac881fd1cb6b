package settings

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shellguard/shellguard/internal/fixture"
)

var update = flag.Bool("update", false, "write presets_generated.go from presets/*.toml")

// Each compiled preset loads exactly as its file would.
func TestPresetsAreCompiled(t *testing.T) {
	files, err := filepath.Glob("presets/*.toml")
	if err != nil || len(files) != len(presets) && !*update {
		t.Fatalf("%d files for %d presets (%v); run go generate", len(files), len(presets), err)
	}
	source := "// Code generated from presets/*.toml by go generate. DO NOT EDIT.\n\npackage settings\n\nvar presets = []preset{\n"
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".toml")
		content, err := os.ReadFile(file)
		fixture.Must(t, err)
		want, err := Parse(somewhere.Dir+"/"+name+".toml", content, somewhere)
		fixture.Must(t, err)
		source += fmt.Sprintf("{\nname: %q,\nshell: Shell%s,\nconfine: Confine%s,\n},\n", name, literal(reflect.ValueOf(want.Shell)), literal(reflect.ValueOf(want.Confine)))
		if *update {
			continue
		}
		got, err := Load(Options{Preset: name, Place: somewhere})
		fixture.Must(t, err)
		if got.Sources = want.Sources; !cmp.Equal(want, got) {
			t.Errorf("%s has changed; run go generate:\n%s", file, cmp.Diff(want, got))
		}
	}
	if *update {
		formatted, err := format.Source([]byte(source + "}\n"))
		fixture.Must(t, err)
		fixture.Must(t, os.WriteFile("presets_generated.go", formatted, 0o644))
	}
}

// literal writes a value as Go, without its outermost type, and a path as its entry alone.
func literal(v reflect.Value) string {
	var parts []string
	switch value := v.Interface().(type) {
	case Path:
		return fmt.Sprintf("{Entry: %q}", value.Entry)
	case Pattern:
		return fmt.Sprintf("{Path: Path{Entry: %q}}", value.Entry)
	case bool:
		return fmt.Sprint(value)
	}
	switch v.Kind() {
	case reflect.String:
		return fmt.Sprintf("%q", v)
	case reflect.Slice:
		for i := range v.Len() {
			separator := " "
			if v.Index(i).Kind() != reflect.String || i%12 == 0 {
				separator = "\n"
			}
			parts = append(parts, separator+literal(v.Index(i))+",")
		}
		return strings.ReplaceAll(v.Type().String(), "settings.", "") + "{" + strings.Join(parts, "") + "\n}"
	default:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				parts = append(parts, field.Name+": "+literal(value)+",\n")
			}
		}
		return "{\n" + strings.Join(parts, "") + "}"
	}
}
