package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/templates"
)

// The presets are written in presets/*.toml, and compiled to Go data because
// parsing one would cost more than the rest of a check.
//go:generate go test -run TestPresetsAreCompiled -update

// A preset is a decoded file whose paths are still to be expanded.
type preset struct {
	source  *Source
	entries []Entry
}

// PresetNames lists the built-in policies.
func PresetNames() (names []string) {
	for _, p := range presets {
		names = append(names, p.source.Preset)
	}
	return names
}

// CheckPreset returns an error unless there is a preset of that name.
func CheckPreset(name string) error {
	names := PresetNames()
	if slices.Contains(names, name) {
		return nil
	}
	last := len(names) - 1
	listed := strings.Join(names[:last], ", ") + " and " + names[last]
	return fmt.Errorf("there is no preset %q, only %s%s", name, listed, suggestion(name, names))
}

// presetNamed takes a name that CheckPreset has passed.
func presetNamed(name string) preset { return presets[slices.Index(PresetNames(), name)] }

// tables returns the root tables that the preset has.
func (p preset) tables() (tables []string) {
	for i := range p.entries {
		if table := p.entries[i].Key.table(); !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}

func presetLayer(name string, values templates.Values) *layer {
	p := presetNamed(name)
	l := &layer{source: p.source, tables: p.tables()}
	for i := range p.entries {
		e := &p.entries[i]
		if form := specs[e.Key].form; form == path || form == pathPattern {
			e = new(*e)
			if err := e.interpret(values); err != nil {
				panic(err) // the entry was read once already, to compile it
			}
		}
		l.add(e)
	}
	return l
}
