package config

import (
	"slices"

	"github.com/shellguard/shellguard/pathcheck"
)

// merge turns the layers into one policy:
//
//   - The preset is the one that the highest file names.
//   - Lists and rules add up, grants and restrictions alike.
//   - Of a value that several files set, the strictest holds. Any file's value beats a preset's.
//   - "!entry" lifts an entry of the preset or of its own file, never one of another file.
//
// First, arrange takes out the user's sections that a version 1 project file
// replaces, and marks what may only restrict: the user's file under
// inherit = false, and every other layer in a list that the administrator locks.
func merge(s stack) *Config {
	parts, replaced := s.arrange()
	m := merger{Config: &Config{admin: s.admin}, parts: parts}
	for _, p := range parts {
		m.Problems = append(m.Problems, p.problems...)
		if p.source.Role != FromCommandLine && !slices.Contains(m.Sources, p.source) {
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
	m.Dropped = without(replaced, func(e *Entry) bool { return !m.wouldRestrict(e) })
	return m.Config
}

// A merger is one call of merge.
type merger struct {
	*Config
	parts            []*part
	withheldReadOnly []*Entry
	resolver         Resolver
}

func (m *merger) mergeValue(key Key) *Entry {
	value := m.Value(key) // the default
	setByFile := false
	var tightenings []*Entry
	for _, p := range m.parts {
		if len(p.entries[key]) == 0 {
			continue
		}
		switch own := p.entries[key][0]; {
		case p.restrictsOnly[key] && p.isPreset():
			value = stricter(value, own)
		case p.restrictsOnly[key] && key.isRanked():
			tightenings = append(tightenings, own)
		case setByFile:
			value = stricter(own, value)
		default:
			value, setByFile = own, !p.isPreset()
		}
	}
	for _, own := range tightenings {
		value = stricter(value, own)
	}
	return value
}

func (k Key) isRanked() bool { return specs[k].strictestFirst != nil || specs[k].form == duration }

func (m *merger) mergeList(key Key) {
	// Most files remove nothing, and a preset's lists are long.
	removers := slices.DeleteFunc(slices.Clone(m.parts), func(p *part) bool {
		return key != Rules && !slices.ContainsFunc(p.entries[key], func(e *Entry) bool { return e.lifts })
	})
	for _, p := range m.parts {
		exceptions := m.exceptionsTo(p, key)
		for _, e := range p.entries[key] {
			removed := slices.ContainsFunc(removers, func(by *part) bool { return by.removes(e, p) })
			switch {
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
}

// IsLocked reports whether the administrator lets no other file loosen a list.
func (c *Config) IsLocked(key Key) bool {
	return c.admin != nil && slices.Contains(c.admin.locked, key)
}

// mayOverrule reports whether an entry of p may lift, replace or make an exception to one of owner.
// It may if both are of one file, or if owner is the preset:
//
//   - The project's "!.env" opens what the preset denies, and not what the user denies.
//   - The preset's "!**/.env.test" does not open what a file denies.
//   - A file that may only restrict can say "!gh", which takes a grant away, and not "!.env".
func (p *part) mayOverrule(by *Entry, owner *part) bool {
	if p == owner {
		return true
	}
	if !owner.isPreset() || p.isPreset() || owner.closedTo == p.source {
		return false
	}
	takesGrantAway := by.lifts && by.direction() == restricts
	return takesGrantAway || !p.restrictsOnly[by.Key]
}

// removes reports whether p takes an entry of owner out of its list.
func (p *part) removes(e *Entry, owner *part) bool {
	if specs[e.Key].hasExceptions || e.limits {
		return false
	}
	// In version 1, a rule replaces the preset's rule that has the same command.
	replacesRules := e.Key == Rules && p.source.Version == 1 && p != owner
	return slices.ContainsFunc(p.entries[e.Key], func(by *Entry) bool {
		return (by.lifts || replacesRules) && by.namesSame(e) && p.mayOverrule(by, owner)
	})
}

// exceptionsTo returns all that may overrule owner's entries in a list.
func (m *merger) exceptionsTo(owner *part, key Key) (exceptions []*Entry) {
	if !specs[key].hasExceptions && key != Rules {
		return nil
	}
	for _, p := range m.parts {
		for _, candidate := range p.entries[key] {
			if p.makesException(candidate, owner) {
				exceptions = append(exceptions, candidate)
			}
		}
	}
	return slices.Clip(exceptions)
}

// withExceptions returns an entry with its exceptions. Of the rules, only an ask has any.
func withExceptions(e *Entry, exceptions []*Entry) *Entry {
	if len(exceptions) == 0 || e.Key == Rules && !e.decides("ask") {
		return e
	}
	merged := *e
	merged.Exceptions = exceptions
	return &merged
}

// makesException reports whether an entry of p is an exception to those of owner:
// a "!" pattern, or an allow rule that may beat an ask.
func (p *part) makesException(candidate *Entry, owner *part) bool {
	switch {
	case candidate.Key != Rules:
		return candidate.lifts && p.mayOverrule(candidate, owner)
	case candidate.lifts, !candidate.decides("allow"), p.source.Version == 1: // there the strictest rule wins
		return false
	case p.isPreset() && p != owner: // readonly's allow of "git log", against a file's ask about "git"
		return owner.source.Version > 1 && owner.presetName() == p.source.Preset
	}
	return p.mayOverrule(candidate, owner)
}

// keepWhereItRestricts adds the read-only roots that lie in what is granted anyway.
func (m *merger) keepWhereItRestricts(readOnly []*Entry) {
	for _, e := range readOnly {
		if m.wouldRestrict(e) {
			m.entries[ReadOnlyPaths] = append(m.entries[ReadOnlyPaths], e)
		}
	}
}

// wouldRestrict reports whether an entry that is not in force would make the policy stricter.
func (m *merger) wouldRestrict(e *Entry) bool {
	switch {
	case e.Key == Preset:
		return e.Text != m.Text(Preset)
	case e.lifts:
		return e.direction() == restricts && slices.ContainsFunc(m.entries[e.Key], e.namesSame)
	case !e.Key.IsList():
		return e.laxity() < m.Value(e.Key).laxity()
	case e.direction() == grantsAndRestricts:
		return m.resolver.access(m.resolver.roots(&m.entries), e) == pathcheck.Writable
	}
	return e.direction() == restricts && !e.isAmong(m.entries[e.Key])
}
