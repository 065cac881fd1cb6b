package importer

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// Merge adds the user's own permissions for a harness to content, the policy in a file.
// Only lists and rules carry over, and only those that it lacks: its preset and values stay.
func Merge(place dirs.Place, format Format, file string, content []byte) (Result, error) {
	if !format.IsKnown() {
		return Result{Policy: content}, nil
	}
	format.Project = nil // a project's grants must not come to hold everywhere
	files, err := format.found(place)
	if err != nil {
		return Result{}, err
	}
	d, result, err := format.settle(place, files)
	if err != nil {
		return Result{}, err
	}
	current, err := config.LoadAlone(place, file, content)
	if err != nil {
		return Result{}, err
	}
	result.Lifts = d.questionsLifted(policy.NewEngine(current))
	result.Policy, err = d.addTo(current, file, content)
	return result, err
}

// questionsLifted returns the allow rules that meet one of the policy's ask rules.
func (d *Draft) questionsLifted(p *policy.Engine) (commands []string) {
	isQuestion := func(f policy.Finding) bool { return f.Code == policy.RuleMatched && f.Decision == policy.Ask }
	for _, r := range d.rules {
		if r.decision == policy.Allow && slices.ContainsFunc(p.Check(policy.Request{Command: r.example()}).Findings, isQuestion) {
			commands = append(commands, r.String())
		}
	}
	return commands
}

func (d *Draft) addTo(current *config.Config, file string, content []byte) (_ []byte, err error) {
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
	if _, err := config.LoadAlone(d.Place, file, content); err != nil {
		return nil, fmt.Errorf("they cannot be added to %s as it is written: %w", file, err)
	}
	return content, nil
}

func isWorthAdding(c *config.Config, key config.Key, member string) bool {
	switch {
	case member == Project && (key == config.AllowedPaths || key == config.ReadOnlyPaths):
		return false // the policy has its own word on the project
	case key == config.DeniedDomains && member == "*":
		return false // it is about the harness's fetch tool, and would close the listed hosts to every command
	case c.IsLocked(key):
		return false
	case key == config.AllowedDomains && !c.Limits(key):
		return false // the first listed host would close all others
	}
	return !slices.ContainsFunc(c.Flat(key), func(e *config.Entry) bool { return e.String() == member })
}

func (r rule) isSameAs(e *config.Entry) bool {
	return e.Text == r.String() && e.Rule.Decision == r.decision.String() && e.Rule.Exact == r.exact
}
