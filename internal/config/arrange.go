package config

import (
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

	// The rest is for a preset.

	// namedBy are the files that name it.
	namedBy []*part
	// isDisplaced says that a higher file names another preset.
	isDisplaced bool
}

func (p *part) isPreset() bool { return p.source.Role == FromPreset }

func (p *part) isNamedBy(file *part) bool { return slices.Contains(p.namedBy, file) }

func (p *part) withholdGrants(keys ...Key) {
	for _, key := range keys {
		p.restrictsOnly[key] = true
	}
}

func partOf(l *layer) *part {
	if l == nil {
		return nil
	}
	return &part{layer: *l}
}

func present(parts ...*part) []*part {
	return slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
}

// An arrangement is the parts of a merge. Each list has the lowest first.
type arrangement struct {
	presets, files []*part
	// user and project are among the files, or nil.
	user, project *part
}

// arrange returns the layers, each marked with the keys in which it may only restrict.
func (s stack) arrange() arrangement {
	a := arrangement{user: partOf(s.user), project: partOf(s.project)}
	a.files = present(a.user, a.project, partOf(s.local), partOf(s.admin))
	a.presets = s.presetsOf(a.files)
	for _, preset := range a.presets {
		if highest := a.presets[len(a.presets)-1]; preset != highest {
			preset.withholdGrants(withoutOpenLists(keysIn(highest.tables), highest)...)
		}
	}
	if a.user != nil && a.project != nil {
		a.withholdUsersGrants()
		a.keepUsersSafeguards(s.values)
	}
	if s.admin != nil {
		s.applyLocks(a.parts())
	}
	return a
}

// withholdUsersGrants marks those that the project does not take.
func (a arrangement) withholdUsersGrants() {
	keys := withoutOpenLists(a.project.ownGrantsIn, present(a.project, a.presetOf(a.project))...)
	if a.project.inheritsNothing {
		keys = Keys()
	}
	a.user.withholdGrants(keys...)
	if preset := a.presetOf(a.user); preset != nil && len(preset.namedBy) == 1 {
		preset.withholdGrants(keys...)
	}
}

func (a arrangement) parts() []*part { return slices.Concat(a.presets, a.files) }

// presetOf returns the preset that a file names, or nil.
func (a arrangement) presetOf(file *part) *part {
	if i := slices.IndexFunc(a.presets, func(p *part) bool { return p.isNamedBy(file) }); i >= 0 {
		return a.presets[i]
	}
	return nil
}

// presetsOf returns each preset that the files name, once. The highest file's comes last.
func (s stack) presetsOf(files []*part) (presets []*part) {
	for _, file := range slices.Backward(files) {
		name := file.presetName()
		if name == "" {
			continue
		}
		i := slices.IndexFunc(presets, func(p *part) bool { return p.source.Preset == name })
		if i < 0 {
			i = len(presets)
			presets = append(presets, &part{layer: *presetLayer(name, s.values), isDisplaced: i > 0})
		}
		presets[i].namedBy = append(presets[i].namedBy, file)
	}
	slices.Reverse(presets)
	return presets
}

// presetName returns the preset that a layer names, or "". The layer may be nil.
func (l *layer) presetName() string {
	if l == nil || len(l.entries[Preset]) == 0 {
		return ""
	}
	return l.entries[Preset][0].Text
}

// applyLocks keeps all but the administrator, and a preset of their choice, from loosening a locked list.
func (s stack) applyLocks(parts []*part) {
	for _, p := range parts {
		chosenByAdmin := p.isPreset() && p.source.Preset == s.admin.presetName()
		switch {
		case chosenByAdmin:
			p.denyAccountsHomeToo(s.values)
		case p.source != s.admin.source:
			p.withholdGrants(s.admin.locked...)
		}
	}
}

// withReadonlyOnTop returns the stack as it would be if no file named a preset
// above the one that names readonly. That preset restricts by what it leaves
// out, which its entries alone would not show.
func (s stack) withReadonlyOnTop() (_ stack, isDisplaced bool) {
	isAbove := false
	for _, file := range []**layer{&s.user, &s.project, &s.local, &s.admin} {
		switch name := (*file).presetName(); {
		case name == readonly.Preset:
			isAbove = true
		case name != "" && isAbove:
			unnamed := **file
			unnamed.entries[Preset], unnamed.ownGrantsIn, unnamed.inheritsNothing = nil, nil, false
			*file, isDisplaced = &unnamed, true
		}
	}
	return s, isDisplaced
}
