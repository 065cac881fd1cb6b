package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/templates"
)

// The presets are written in presets/*.toml, and compiled to Go data because
// parsing one would cost more than the rest of a check.
//go:generate go test -run TestPresetsAreCompiled -update

// A preset is a decoded file whose path entries are still to be expanded.
type preset struct {
	name    string
	shell   Shell
	confine Confine
}

// PresetNames lists the built-in policies.
func PresetNames() (names []string) {
	for i := range presets {
		names = append(names, presets[i].name)
	}
	return names
}

// CheckPreset returns an error unless there is a preset of that name.
func CheckPreset(name string) error {
	_, err := findPreset(name)
	return err
}

func findPreset(name string) (*preset, error) {
	for i := range presets {
		if presets[i].name == name {
			return &presets[i], nil
		}
	}
	names := PresetNames()
	return nil, fmt.Errorf("there is no preset %q, only %s%s", name, strings.Join(names, " and "), suggestion(name, names))
}

func presetLayer(name string, values templates.Values) (layer, error) {
	found, err := findPreset(name)
	if err != nil {
		return layer{}, err
	}
	s := defaults()
	s.Shell, s.Confine, s.Sources = found.shell, found.confine, []Source{{Preset: name, Role: "preset"}}
	for _, list := range s.pathLists() {
		*list = slices.Clone(*list)
		for i := 0; i < len(*list) && err == nil; i++ {
			err = (*list)[i].set((*list)[i].Entry, values)
		}
	}
	denied := slices.Clone(s.Shell.DeniedPaths)
	for i := 0; i < len(denied) && err == nil; i++ {
		err = denied[i].set(denied[i].Entry, values)
	}
	s.Shell.DeniedPaths = denied
	return layer{s, []string{"confine", "tools"}}, err
}

func (s *Settings) pathLists() []*[]Path {
	return []*[]Path{
		&s.Shell.AllowedPaths, &s.Shell.ReadOnlyPaths, &s.Shell.ExecutablePaths, &s.Shell.NoExecFiles,
		&s.Confine.Readable, &s.Confine.Writable,
	}
}
