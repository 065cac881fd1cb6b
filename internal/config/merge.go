package config

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// merge turns the layers into one policy:
//
//   - Lists and rules add up, grants and restrictions alike.
//   - Of a value that several files set, the strictest holds. Any file's value
//     beats a preset's, but a project's does not loosen the user's preset.
//   - "!entry" lifts an entry of a preset or of its own file, never one of another file.
//
// No restriction is left out. First, arrange marks whose grants are: those of a
// preset beneath another, the user's under inherit = false, and everyone's but
// the administrator's in a locked list.
func merge(s stack) *Config {
	m := merger{Config: &Config{admin: s.admin}, arrangement: s.arrange()}
	for _, p := range m.parts() {
		m.Problems = append(m.Problems, p.problems...)
		if p.source.Role != FromCommandLine {
			m.Sources = append(m.Sources, p.source)
		}
	}
	for key := range keyCount {
		if key.IsList() {
			m.mergeList(key)
		} else if value := m.mergeValue(key); value.Origin.Source != nil {
			m.entries[key] = []*Entry{value}
		}
	}
	m.keepWhereItRestricts(m.withheldReadOnly)
	return m.Config
}

// A merger is one call of merge.
type merger struct {
	*Config
	arrangement
	withheldReadOnly []*Entry
	resolver         Resolver
}

// mergeValue takes the strictest file's value, or else the highest preset's. Then it lets the limits tighten that.
func (m *merger) mergeValue(key Key) *Entry {
	value := m.Value(key) // the default
	var limits []*Entry
	for _, preset := range m.presets {
		for _, own := range preset.entries[key] {
			if m.isFloor(preset, key) {
				limits = append(limits, own)
			}
			if !preset.restrictsOnly[key] || own.laxity() < value.laxity() {
				value = own
			}
		}
	}
	isFromFile := false
	for _, file := range m.files {
		for _, own := range file.entries[key] {
			switch {
			case file.restrictsOnly[key] && key.isRanked():
				limits = append(limits, own)
			case isFromFile:
				value = stricter(own, value)
			default:
				value, isFromFile = own, true
			}
		}
	}
	for _, limit := range limits {
		value = stricter(value, limit)
	}
	return value
}

// isFloor reports whether nothing may loosen a preset's value. That is so if the
// preset is the user's or lies beneath another, and no file but the project's sets the key.
func (m *merger) isFloor(preset *part, key Key) bool {
	setsKey := func(file *part) bool { return file != m.project && len(file.entries[key]) > 0 }
	return (preset.isDisplaced || preset.isNamedBy(m.user)) && !slices.ContainsFunc(m.files, setsKey)
}

func (k Key) isRanked() bool { return specs[k].strictestFirst != nil || specs[k].form == duration }

func (m *merger) mergeList(key Key) {
	// Most files remove nothing, and a preset's lists are long.
	removers := slices.DeleteFunc(m.parts(), func(p *part) bool {
		return key != Rules && !slices.ContainsFunc(p.entries[key], func(e *Entry) bool { return e.lifts })
	})
	for _, p := range m.parts() {
		exceptions := m.exceptionsTo(p, key)
		for _, e := range p.entries[key] {
			removed := slices.ContainsFunc(removers, func(by *part) bool { return m.removes(by, e, p) })
			switch {
			case e.lifts && key == HiddenVariables:
				m.passedOn = append(m.passedOn, e)
			case e.lifts, removed: // a lift is no entry of the merged list
			case !p.restrictsOnly[key], e.direction() == restricts:
				m.entries[key] = append(m.entries[key], withExceptions(e, exceptions))
			case e.direction() == grantsAndRestricts:
				m.withheldReadOnly = append(m.withheldReadOnly, e)
			case m.IsLocked(key) && !p.isPreset():
				m.Problems = append(m.Problems, e.fault("%q does nothing, as the administrator has locked this list", e))
			}
		}
	}
	if len(m.presets) > 1 {
		m.entries[key] = withoutTwins(m.entries[key])
	}
}

// IsLocked reports whether the administrator lets no other file loosen a list.
func (c *Config) IsLocked(key Key) bool {
	return c.admin != nil && slices.Contains(c.admin.locked, key)
}

// mayOverrule reports whether an entry of p may lift, replace or make an exception to one of owner.
// It may if both are of one file, or if owner is a preset:
//
//   - The project's "!.env" opens what the preset denies, and not what the user denies.
//   - The preset's "!**/.env.test" does not open what a file denies.
//   - A file that may only restrict can say "!gh", which takes a grant away, and not "!.env".
//
// The local layer may also pass on one variable that the user's or the project's file hides, as "allow env" does.
func (m *merger) mayOverrule(p *part, by *Entry, owner *part) bool {
	switch {
	case p == owner:
		return true
	case p.source.Role == FromLocal && by.Key == HiddenVariables && !strings.Contains(by.Text, "*"):
		return owner.source.Role != FromAdmin && !p.restrictsOnly[by.Key]
	case !owner.isPreset(), p.isPreset():
		return false
	case p.keepsToOwnPreset && !owner.isNamedBy(p) && owner.isNamedBy(m.user):
		return false
	case p == m.user && owner.isNamedBy(p) && owner.restrictsOnly[by.Key] && !m.IsLocked(by.Key):
		return true // what the user has lifted is no restriction of theirs
	}
	takesGrantAway := by.lifts && by.direction() == restricts
	return takesGrantAway || !p.restrictsOnly[by.Key]
}

// removes reports whether p takes an entry of owner out of its list.
func (m *merger) removes(p *part, e *Entry, owner *part) bool {
	if specs[e.Key].hasExceptions || e.limits {
		return false
	}
	isProjectOverUser := p == m.project && owner.isNamedBy(m.user)
	mayReplace := p != owner && !isProjectOverUser
	return slices.ContainsFunc(p.entries[e.Key], func(by *Entry) bool {
		return (by.lifts || by.standsAlone && mayReplace) && by.namesSame(e) && m.mayOverrule(p, by, owner)
	})
}

// exceptionsTo returns all that may overrule owner's entries in a list.
func (m *merger) exceptionsTo(owner *part, key Key) (exceptions []*Entry) {
	if !specs[key].hasExceptions && key != Rules {
		return nil
	}
	for _, p := range m.parts() {
		for _, candidate := range p.entries[key] {
			if m.makesException(p, candidate, owner) {
				exceptions = append(exceptions, candidate)
			}
		}
	}
	return slices.Clip(exceptions)
}

// withExceptions returns an entry with its exceptions. Of the rules, only an ask has any.
func withExceptions(e *Entry, exceptions []*Entry) *Entry {
	takesExceptions := e.Key != Rules || e.decides("ask") && !e.standsAlone
	if len(exceptions) == 0 || !takesExceptions {
		return e
	}
	merged := *e
	merged.Exceptions = exceptions
	return &merged
}

// makesException reports whether an entry of p is an exception to those of owner:
// a "!" pattern, or an allow rule that may beat an ask.
func (m *merger) makesException(p *part, candidate *Entry, owner *part) bool {
	switch {
	case candidate.Key != Rules:
		return candidate.lifts && m.mayOverrule(p, candidate, owner)
	case candidate.lifts, !candidate.decides("allow"), candidate.standsAlone:
		return false
	case p.isPreset() && p != owner: // readonly's allow of "git log", against a file's ask about "git"
		return p.isNamedBy(owner)
	}
	return m.mayOverrule(p, candidate, owner)
}

// keepWhereItRestricts adds the read-only roots that lie in what is granted anyway.
func (m *merger) keepWhereItRestricts(readOnly []*Entry) {
	for _, e := range readOnly {
		if m.resolver.access(m.resolver.roots(&m.entries), e) == pathcheck.Writable {
			m.entries[ReadOnlyPaths] = append(m.entries[ReadOnlyPaths], e)
		}
	}
}
