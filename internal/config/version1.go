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
	if !l.source.Role.IsProject() {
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

// isWholePolicy reports whether a file's [tools.shell] has more than rules and
// lists that restrict. One that has not only adds to the user's.
func (l *layer) isWholePolicy() bool {
	return slices.ContainsFunc(l.keys, func(key Key) bool { return key.table() == Preset.table() && specs[key].list != restricts })
}

// olderRootKey is the name that allowed_paths had in Skiller's profiles, while it was one path.
const olderRootKey = "tools.shell.workspace"

// readOlderRoot reads that key. Skiller's default for it is "", which is the current directory.
func (d decoder) readOlderRoot(at address, value any) error {
	root, err := d.readString(at, value)
	if err != nil {
		return err
	}
	d.keys = append(d.keys, AllowedPaths)
	return d.readEntry(Entry{Key: AllowedPaths}, at, cmp.Or(root, "{{runtime.cwd}}"))
}
