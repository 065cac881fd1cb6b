package importer

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/state"
)

// Merge adds the user's own permissions for a harness to content, the policy in a file.
// Only lists and rules carry over, and only those that it lacks: its preset and values stay.
func Merge(place state.Place, harness, file string, content []byte) (Result, error) {
	format, known := formatOf(harness)
	if !known {
		return Result{Policy: content}, nil
	}
	format.project = nil // a project's grants must not come to hold everywhere
	files, err := format.found(place)
	if err != nil {
		return Result{}, err
	}
	d, result, err := format.settle(place, files)
	if err != nil {
		return Result{}, err
	}
	result.Policy, err = d.addTo(file, content)
	return result, err
}

func (d *draft) addTo(file string, content []byte) ([]byte, error) {
	current, err := config.LoadAlone(d.place, file, content)
	if err != nil {
		return nil, err
	}
	for _, key := range config.Keys() {
		for _, member := range d.lists[key] {
			if !isWorthAdding(current, key, member) {
				continue
			}
			if content, err = config.WithEntry(file, content, key, member); err != nil {
				return nil, err
			}
		}
	}
	for _, r := range d.rules {
		if !slices.ContainsFunc(current.List(config.Rules), r.isSameAs) {
			content = slices.Concat(content, []byte("\n"+r.toml()))
		}
	}
	if _, err := config.LoadAlone(d.place, file, content); err != nil {
		return nil, fmt.Errorf("they cannot be added to %s as it is written: %w", file, err)
	}
	return content, nil
}

func isWorthAdding(c *config.Config, key config.Key, member string) bool {
	switch {
	case member == project && (key == config.AllowedPaths || key == config.ReadOnlyPaths):
		return false // the policy has its own word on the project
	case key == config.AllowedDomains && !c.Limits(key):
		return false // the first listed host would close all others
	}
	return !slices.ContainsFunc(c.Flat(key), func(e *config.Entry) bool { return e.String() == member })
}

func (r rule) isSameAs(e *config.Entry) bool {
	return e.Text == r.String() && e.Rule.Decision == r.decision.String() && e.Rule.Exact == r.exact
}
