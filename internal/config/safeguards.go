package config

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/templates"
)

// keepUsersSafeguards takes out of the project's file what would weaken a
// safeguard of the user's, rather than grant one more thing.
func (a arrangement) keepUsersSafeguards(values templates.Values) {
	project := a.project
	project.withholdGrants(ReportOnly, ExpandPaths, Namespaces, AuditEnabled)
	project.entries[CheckpointsMaxSize] = nil // all projects share the store

	if a.userHas(CheckpointsEnabled, isOn) {
		project.withholdGrants(CheckpointsIgnore)
	}
	if a.userHas(WorkspaceMode, func(e *Entry) bool { return e.Text != "open" }) {
		project.withholdGrants(WorkspaceIgnore)
		project.entries[WorkspaceRoot] = nil
	}
	if a.userHas(WorkspaceAllow, isLimit) {
		project.withholdGrants(WorkspaceAllow)
	}
	if a.userHas(AllowedDomains, isLimit) {
		project.entries[AllowedDomains] = without(project.entries[AllowedDomains], (*Entry).isEveryHost)
	}
	a.keepReadOnly(values.ProjectRoot)
}

// keepReadOnly makes the project's roots read-only where the user has made that
// part of the project so. Outside it, a read-only root is only a grant to read.
func (a arrangement) keepReadOnly(projectRoot string) {
	var r Resolver
	roots := a.project.entries[AllowedPaths]
	a.project.entries[AllowedPaths] = nil
	for _, root := range roots {
		covers := func(readOnly *Entry) bool {
			closed := r.Resolve(readOnly.Path)
			return !readOnly.lifts && pathcheck.Within(closed, projectRoot) && pathcheck.Within(r.Resolve(root.Path), closed)
		}
		if !root.lifts && a.userHas(ReadOnlyPaths, covers) {
			root = new(*root)
			root.Key = ReadOnlyPaths
		}
		a.project.entries[root.Key] = append(slices.Clip(a.project.entries[root.Key]), root)
	}
}

// userHas reports whether the user's file, or its preset, has such an entry.
func (a arrangement) userHas(key Key, such func(*Entry) bool) bool {
	return anyHas(present(a.user, a.presetOf(a.user)), key, such)
}

func anyHas(parts []*part, key Key, such func(*Entry) bool) bool {
	return slices.ContainsFunc(parts, func(p *part) bool { return slices.ContainsFunc(p.entries[key], such) })
}

func isLimit(e *Entry) bool { return e.limits }

func isOn(e *Entry) bool { return e.Text == "true" }

func (e *Entry) isEveryHost() bool {
	return !e.lifts && (e.Text == "*" || strings.HasPrefix(e.Text, "*:"))
}

// withoutOpenLists leaves out the keys of each list that the higher parts put no
// limit on. Where they permit every host, a lower part's limit on hosts holds,
// and the hosts in it are no grant. The same goes for programs and for writes.
func withoutOpenLists(keys []Key, higher ...*part) []Key {
	var open []Key
	if !anyHas(higher, AllowedDomains, isLimit) {
		open = append(open, AllowedDomains)
	}
	isStrict := func(mode *Entry) bool { return mode.Text == "strict" }
	if !anyHas(higher, WorkspaceAllow, isLimit) && !anyHas(higher, WorkspaceMode, isStrict) {
		open = append(open, WorkspaceAllow)
	}
	if !anyHas(higher, AllowlistEnabled, isOn) && !anyHas(higher, OnlyAllowedCommands, isOn) {
		open = append(open, AllowlistEnabled, AllowedCommands, OnUnlisted)
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { return slices.Contains(open, key) })
}
