package config

import (
	"cmp"
	"slices"

	"github.com/shellguard/shellguard/templates"
)

// A stack is the files that apply, lowest first. Any may be nil.
type stack struct {
	user, project, local, admin *layer
	// values are what the presets' templates stand for.
	values templates.Values
}

// A part is a layer, with the terms on which it takes part in a merge.
type part struct {
	layer
	// restrictsOnly marks the keys in which it may tighten the policy, and not loosen it.
	restrictsOnly [keyCount]bool
	// closedTo is a file that may not lift this preset's entries.
	closedTo *Source
}

func (p *part) isPreset() bool { return p.source.Role == FromPreset }

func partOf(l *layer) *part {
	if l == nil {
		return nil
	}
	return &part{layer: *l}
}

func present(parts ...*part) []*part {
	return slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
}

// arrange returns the presets and then the files, lowest first, and the user's
// entries that were replaced on the way.
func (s stack) arrange() (parts []*part, replaced []*Entry) {
	user, project := partOf(s.user), partOf(s.project)
	higher := present(project, partOf(s.local), partOf(s.admin))
	usersPreset, preset := s.presetOf(present(user)), s.presetOf(higher)
	switch {
	case user != nil && project != nil && project.source.Version == 1:
		replaced = replaceSections(user, usersPreset, project, preset)
	case preset != nil:
		if usersPreset != nil && usersPreset.source != preset.source {
			replaced = user.entries[Preset]
		}
		usersPreset = nil
	}
	if project != nil && project.ownGrantsOnly {
		for _, p := range present(user, usersPreset) {
			p.withholdGrants(Keys())
		}
	}
	parts = append(present(usersPreset, preset, user), higher...)
	if s.admin != nil {
		s.applyLocks(parts)
	}
	return parts, replaced
}

// presetOf returns the preset that the highest of the files names, or nil.
func (s stack) presetOf(files []*part) *part {
	for _, file := range slices.Backward(files) {
		if name := file.presetName(); name != "" {
			return partOf(presetLayer(name, s.values))
		}
	}
	return nil
}

// presetName returns the preset that a layer names, or "". The layer may be nil.
func (l *layer) presetName() string {
	if l == nil || len(l.entries[Preset]) == 0 {
		return ""
	}
	return l.entries[Preset][0].Text
}

func (p *part) withholdGrants(keys []Key) {
	for _, key := range keys {
		p.restrictsOnly[key] = true
	}
}

// applyLocks keeps all but the administrator, and a preset of their choice, from loosening a locked list.
func (s stack) applyLocks(parts []*part) {
	for _, p := range parts {
		chosenByAdmin := p.isPreset() && p.source.Preset == s.admin.presetName()
		switch {
		case chosenByAdmin:
			p.denyAccountsHomeToo(s.values)
		case p.source != s.admin.source:
			p.withholdGrants(s.admin.locked)
		}
	}
}

// replaceSections is how a version 1 file or --preset goes on top: each of its
// sections, and of its preset's, replaces the user's. Denied paths and deny
// rules stay. It returns what it took out. Either preset may be nil.
func replaceSections(user, usersPreset, project, preset *part) (replaced []*Entry) {
	sections := project.sections
	if preset != nil {
		sections = slices.Concat(sections, preset.sections)
		preset.closedTo = user.source
	}
	if usersPreset != nil {
		usersPreset.closedTo = project.source
		// Now, since the user's rule that replaces one of the preset's may itself go.
		usersPreset.entries[Rules] = without(usersPreset.entries[Rules], func(e *Entry) bool { return user.removes(e, usersPreset) })
	}
	if usersPreset != nil && preset != nil && preset.source == usersPreset.source {
		// The same denials twice would cancel the project's exceptions to them.
		usersPreset.entries[DeniedPaths] = nil
	}
	for _, p := range present(usersPreset, user) {
		for key := range keyCount {
			if key == DeniedPaths || !slices.Contains(sections, key.section()) {
				continue
			}
			replaced = append(replaced, p.entries[key]...)
			p.entries[key] = without(p.entries[key], func(e *Entry) bool { return !e.decides("deny") })
		}
	}
	return replaced
}

// withReadonlyOnTop is for a user or a project that asks for the readonly preset
// beneath a higher file that names another. That is a restriction, and must not
// be lost. It returns the stack as it would be if the higher files named none.
func (s stack) withReadonlyOnTop() (_ stack, isOverruled bool) {
	if cmp.Or(s.project.presetName(), s.user.presetName()) != readonly.Preset {
		return s, false
	}
	for _, higher := range []**layer{&s.local, &s.admin} {
		if *higher != nil && (*higher).presetName() != "" {
			unnamed := **higher
			unnamed.entries[Preset] = nil
			*higher, isOverruled = &unnamed, true
		}
	}
	return s, isOverruled
}
