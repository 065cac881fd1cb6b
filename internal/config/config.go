// Package config finds and reads policy files, and merges them. It says what is
// written and where; package policy decides what follows from it.
//
// One file becomes one layer (decode.go), a list of entries that each know their
// file and line. merge (merge.go) turns the layers into a [Config]. The table in
// keys.go says how each key merges.
package config

import (
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// FormatVersion is the latest version of the policy format, which a file states as policy_version.
const FormatVersion = 2

// A Config is the policy in force. Nothing changes it, or its entries, once it is made.
type Config struct {
	dirs.Place
	// ProjectRoot is {{project.root}}, or "" in and above the home directory.
	// Repository is the zero value unless that is its top.
	ProjectRoot string
	Repository  gitlayout.Repository
	// Worktrees are the tops of the repository's work trees, this one first.
	Worktrees []string
	// LocalFile is where the local layer is, or would be.
	LocalFile string
	// Sources are the files and presets that it came from, lowest first.
	Sources []*Source
	// Notices are for the user, such as that a trusted file has changed.
	Notices []string
	// Problems are the entries that do nothing, each with the reason.
	Problems []*Error

	entries table
	admin   *layer // which no flag may lift
	// passedOn are the exceptions to the hidden variables, even those that no entry has.
	passedOn []*Entry
	// ungranted is the policy before any grant was added, or nil.
	ungranted *Config
}

// A table holds the entries of each key. A key that is not a list has at most one.
type table [keyCount][]*Entry

// List returns the entries of a key.
func (c *Config) List(key Key) []*Entry {
	if !c.Limits(key) {
		return slices.Clip(c.entries[key])
	}
	return without(c.entries[key], func(e *Entry) bool { return e.limits })
}

// Limits reports whether a list is the only thing of its kind that is
// permitted, even if it is empty. That is so of allowed_domains and of workspace.allow, once a file has them.
func (c *Config) Limits(key Key) bool { return c.Limit(key) != nil }

// Limit returns the entry that says where a list became such a limit, or nil.
func (c *Config) Limit(key Key) *Entry {
	if i := slices.IndexFunc(c.entries[key], func(e *Entry) bool { return e.limits }); i >= 0 {
		return c.entries[key][i]
	}
	return nil
}

// Texts returns the entries of a key as they are written.
func (c *Config) Texts(key Key) (texts []string) {
	for _, e := range c.List(key) {
		texts = append(texts, e.Text)
	}
	return texts
}

// Value returns the entry that sets a key, or one with its default.
func (c *Config) Value(key Key) *Entry {
	if len(c.entries[key]) == 0 {
		return &Entry{Key: key, Text: specs[key].fallback}
	}
	return c.entries[key][0]
}

// Text returns the value of a key.
func (c *Config) Text(key Key) string { return c.Value(key).Text }

// Bool returns the value of a key that is true or false.
func (c *Config) Bool(key Key) bool { return c.Text(key) == "true" }

// Source returns the source that has a role, or nil.
func (c *Config) Source(role Role) *Source {
	if i := slices.IndexFunc(c.Sources, func(s *Source) bool { return s.Role == role }); i >= 0 {
		return c.Sources[i]
	}
	return nil
}

// Fingerprint identifies the files and presets that the policy came from, so
// that one process can tell whether it has found the same ones as another.
func (c *Config) Fingerprint() string {
	var names []byte
	for _, source := range c.Sources {
		names = append(names, source.File+"\x00"+source.Preset+"\x00"...)
	}
	return files.Digest(names)[:12]
}

// RotatedSuffix is added to the name of an audit log that is full.
const RotatedSuffix = ".1"

// AuditFile returns where the audit log is, whether or not it is enabled. It
// returns "" if the policy's path names nothing here.
func (c *Config) AuditFile() string {
	if named := c.Value(AuditPath); named.Text != "" {
		return named.cleanPath()
	}
	return c.StateDir() + "/audit.jsonl"
}

// Empty returns the configuration of no file at all.
func Empty(place dirs.Place) *Config { return &Config{Place: place} }

func without(entries []*Entry, unwanted func(*Entry) bool) []*Entry {
	return slices.DeleteFunc(slices.Clone(entries), unwanted)
}

// ByCategory returns the entries of a key that is a table of lists.
func (c *Config) ByCategory(key Key) map[string][]string {
	lists := map[string][]string{}
	for _, e := range c.List(key) {
		lists[e.Category] = append(lists[e.Category], e.Text)
	}
	return lists
}
