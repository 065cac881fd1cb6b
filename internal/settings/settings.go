// Package settings finds, reads and merges policy files. It holds what they
// say; package policy decides what follows from it.
package settings

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/templates"
)

// FormatVersion is the version of the policy format, which a file may state as policy_version.
const FormatVersion = 1

// Settings is the policy in force.
type Settings struct {
	Shell     Shell
	Confine   Confine
	Audit     Audit
	Workspace *Workspace // nil without the section
	Gate      Gate

	// Sources are the files and presets that it came from, the user's first.
	Sources []Source
	Place
}

// A Source is a policy file or a preset.
type Source struct {
	File   string // absolute
	Preset string
	Role   string // how it came to apply
}

// Shell is [tools.shell]. A field's tag is its key; "oneof" lists its values.
type Shell struct {
	Preset                string    `key:"preset"`
	AllowedPaths          []Path    `key:"allowed_paths"`
	AllowlistEnabled      bool      `key:"allowlist_enabled"`
	AllowedCommands       []Command `key:"allowed_commands"`
	AllowEnvPrefix        bool      `key:"allow_env_prefix"`
	ExpandPaths           bool      `key:"expand_paths"`
	ReadOnlyPaths         []Path    `key:"read_only_paths"`
	DeniedPaths           []Pattern `key:"denied_paths"`
	ExecutablePaths       []Path    `key:"executable_paths"`
	NoExecFiles           []Path    `key:"no_exec_files"`
	AllowUnquotedHeredocs bool      `key:"allow_unquoted_heredocs"`
	OnUnlisted            string    `key:"on_unlisted" oneof:"deny ask"`
	OnUnresolved          string    `key:"on_unresolved" oneof:"deny ask allow confine"`
	Rules                 []Rule    `key:"rules"`
}

// A Rule is one [[tools.shell.rules]].
type Rule struct {
	Command  string   `key:"command"`
	Decision string   `key:"decision" oneof:"deny ask allow"`
	Reason   string   `key:"reason"`
	Match    []string `key:"match"`
	NotMatch []string `key:"not_match"`
}

func (r *Rule) validate() error {
	words := strings.Fields(r.Command)
	switch r.Command = strings.Join(words, " "); {
	case len(words) == 0 || r.Decision == "":
		return fmt.Errorf("a rule needs a command and a decision")
	case strings.Contains(words[0], "/") || strings.HasPrefix(words[0], "-"):
		return fmt.Errorf("the command %q must begin with a program's name, without a path", r.Command)
	case strings.ContainsAny(words[0], "()^$") || strings.Contains(r.Command, ":*") ||
		strings.ContainsFunc(r.Command, func(c rune) bool { return !unicode.IsPrint(c) || c != '-' && unicode.Is(unicode.Pd, c) }):
		return fmt.Errorf("the command %q would never match; write plain words and flags, as in \"git push -f|--force\"", r.Command)
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains(strings.Split(word, "|"), "") }):
		return fmt.Errorf("the command %q has an empty spelling; write | without spaces round it", r.Command)
	}
	return nil
}

// A Command is an entry of allowed_commands.
type Command string

func (c *Command) set(text string, _ templates.Values) error {
	if text == "" || strings.ContainsAny(text, "/ \t") {
		return fmt.Errorf("%q is not a program's name; a path goes in executable_paths, a subcommand in an allow rule", text)
	}
	*c = Command(text)
	return nil
}

// A Path is an entry of a path list, with its template expanded.
type Path struct {
	Entry string // as written
	// Name is absolute, with its links still to be resolved; "" grants nothing.
	Name string
}

func (p *Path) set(text string, values templates.Values) error {
	base, rest, err := values.Expand(text)
	if err != nil {
		return fmt.Errorf("%q: %w", text, err)
	}
	if strings.Contains(rest, "*") {
		return fmt.Errorf("%q: only denied_paths takes globs; name a directory, which includes all beneath it", text)
	}
	if *p = (Path{Entry: text}); base != "" {
		p.Name = strings.TrimSuffix(base, "/") + "/" + rest
	}
	return nil
}

// A Pattern is an entry of denied_paths.
type Pattern struct {
	Path          // the part before any wildcard
	Glob   string // the rest, relative to Path; "" for a plain path
	Except bool
	// Group sets one file's entries apart: an exception counts only in its own group.
	Group int
}

func (p *Pattern) set(text string, values templates.Values) error {
	entry, except := strings.CutPrefix(text, "!")
	if entry = strings.TrimSpace(entry); strings.HasPrefix(entry, "**/") {
		entry = "/" + entry
	}
	base, rest, err := values.Expand(entry)
	if err != nil {
		return fmt.Errorf("%q: %w", text, err)
	}
	*p = Pattern{Path: Path{Entry: text}, Except: except}
	if rest = strings.TrimRight(rest, "/"); strings.ContainsAny(rest, "*?[{") {
		fixed := strings.LastIndexByte(rest[:strings.IndexAny(rest, `*?[{\`)], '/') + 1
		rest, p.Glob = rest[:fixed], rest[fixed:]
		if !doublestar.ValidatePattern(p.Glob) || strings.Contains("/"+p.Glob+"/", "/../") || strings.Contains("/"+p.Glob, "/./") || strings.Contains(p.Glob, "//") {
			return fmt.Errorf("%q is not a glob that can match a path", text)
		}
	}
	if base != "" {
		p.Name = strings.TrimSuffix(base, "/") + "/" + rest
	}
	return nil
}

func defaults() *Settings {
	return &Settings{
		Shell:   Shell{AllowEnvPrefix: true, ExpandPaths: true, OnUnlisted: "deny", OnUnresolved: "deny"},
		Confine: defaultConfine(),
		Audit:   defaultAudit(),
	}
}
