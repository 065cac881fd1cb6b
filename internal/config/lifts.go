package config

import "slices"

// checkLifts looks at each "!entry" that is to remove an entry, and finds none
// that it may remove. If another file or a preset has that entry, it is a
// problem. If none has, it is an error: allowed_paths = [".", "!secrets"] must
// not pass for a restriction.
func (s stack) checkLifts() (problems []*Error, err error) {
	files := present(partOf(s.user), partOf(s.project), partOf(s.local), partOf(s.admin))
	for _, file := range files {
		for key := range keyCount {
			for _, e := range file.entries[key] {
				if !e.lifts || specs[key].hasExceptions || file.has(e) || s.anyPresetHas(e) {
					continue
				}
				i := slices.IndexFunc(files, func(other *part) bool { return other.has(e) })
				if i < 0 {
					return nil, e.fault("%q lifts nothing: no preset or file has that entry%s", e, liftHint(key))
				}
				problems = append(problems, e.fault("%q does nothing, as only %s can lift its own entry", e, files[i].source.File))
			}
		}
	}
	return problems, nil
}

// has reports whether the layer has the entry that lift names.
func (l *layer) has(lift *Entry) bool {
	return slices.ContainsFunc(l.entries[lift.Key], func(e *Entry) bool {
		// {command = "!git push", decision = "deny"} must not pass for a denial.
		otherDecision := lift.Rule != nil && lift.Rule.Decision != "" && !e.decides(lift.Rule.Decision)
		return !e.lifts && e.namesSame(lift) && !otherDecision
	})
}

func (s stack) anyPresetHas(lift *Entry) bool {
	return slices.ContainsFunc(PresetNames(), func(name string) bool { return presetLayer(name, s.values).has(lift) })
}

func liftHint(key Key) string {
	switch key {
	case AllowedPaths, ReadOnlyPaths, Readable, Writable:
		return "; to close part of a root, use denied_paths"
	case AllowedDomains:
		return "; to close part of a domain, use denied_domains"
	case Rules:
		return "; give the rule's whole command, as doctor shows it, and no decision"
	case AllowedCommands:
		return "; to stop a program, use a deny rule"
	}
	return ""
}
