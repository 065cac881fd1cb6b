package config

import (
	"cmp"
	"slices"
)

// translateVersion1 puts what a version 1 file meant in the terms that the merge knows.
func (l *layer) translateVersion1() {
	// Its rule took the place of the preset's, and otherwise the strictest rule won.
	for _, e := range l.entries[Rules] {
		e.standsAlone = true
	}
	if !l.source.Role.isProject() {
		return
	}
	l.keepsToOwnPreset = true
	// It took no grants from the user's file in a table that it had itself.
	tables := slices.Clone(l.tables)
	if name := l.presetName(); name != "" {
		tables = append(tables, presetNamed(name).tables()...)
	}
	if !l.isWholePolicy() {
		tables = slices.DeleteFunc(tables, func(table string) bool { return table == Preset.table() })
	}
	l.ownGrantsIn = keysIn(tables)
}

// isWholePolicy reports whether a file says where the agent may work or what it
// may run. One that does not, such as a file of rules, only adds to the user's.
func (l *layer) isWholePolicy() bool {
	hasAllowlist := (&Config{entries: l.entries}).Bool(AllowlistEnabled)
	return l.presetName() != "" || l.hasRoots || hasAllowlist
}

// olderRootKey is the name that allowed_paths had in Skiller's profiles, while it was one path.
const olderRootKey = "tools.shell.workspace"

// readOlderRoot reads that key. Skiller's default for it is "", which is the current directory.
func (d decoder) readOlderRoot(at address, value any) error {
	root, err := d.readString(at, value)
	if err != nil {
		return err
	}
	d.hasRoots = true
	return d.readEntry(Entry{Key: AllowedPaths}, at, cmp.Or(root, "{{runtime.cwd}}"))
}
