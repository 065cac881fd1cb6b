package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Grant is one thing that a person can allow: an entry of one of [GrantKeys].
// A path is absolute and resolved. For [HiddenVariables], it is an exception to the list.
type Grant struct {
	Key  Key    `json:"key"`
	Text string `json:"text"`

	// The rest is set in a grant that holds for a while.

	Expires time.Time `json:"expires,omitzero"`
	// Project is empty in a grant for all of them, and Session in one for all sessions.
	Project string `json:"project,omitempty"`
	Session string `json:"session,omitempty"`
}

// GrantKeys are the lists that "shellguard allow" adds to.
var GrantKeys = []Key{AllowedCommands, AllowedPaths, ReadOnlyPaths, AllowedDomains, HiddenVariables, AllowedPushes, OpenSockets}

// Kind is the grant's word in "shellguard allow".
func (g Grant) Kind() string {
	switch g.Key {
	case AllowedCommands:
		return "command"
	case AllowedDomains:
		return "domain"
	case HiddenVariables:
		return "env"
	case AllowedPushes:
		return "push"
	case OpenSockets:
		return "socket"
	}
	return "path"
}

// Named returns the grant's operand in "shellguard allow". That of a push has no address.
func (g Grant) Named() string {
	if pattern, _, _ := strings.Cut(g.Text, " "); g.Key == AllowedPushes {
		return pattern
	}
	return g.Text
}

// Written returns the grant as a policy file has it.
func (g Grant) Written() string {
	if g.Key == HiddenVariables {
		return "!" + g.Text
	}
	return g.Text
}

// Line returns the command that makes the grant for good.
func (g Grant) Line() string {
	line := "shellguard allow " + g.Kind() + " " + shellquote.Word(g.Named())
	if g.Key == ReadOnlyPaths {
		line += " --read-only"
	}
	return line
}

// String says what is granted.
func (g Grant) String() string {
	switch g.Key {
	case AllowedCommands:
		return "the program " + g.Text
	case AllowedDomains:
		return "the host " + g.Text
	case HiddenVariables:
		return "the variable " + g.Text
	case OpenSockets:
		program, socket := CutSocketProgram(g.Text)
		return "the socket " + socket + " for " + cmp.Or(program, "every command")
	case AllowedPushes:
		return "unforced pushes to " + strings.Replace(g.Text, " ", " at ", 1)
	case ReadOnlyPaths:
		return "reading " + g.Text
	}
	return "reading and writing " + g.Text
}

// CheckGrant returns why a grant could not be an entry of this policy, or nil.
func (c *Config) CheckGrant(g Grant) error {
	isOdd := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	switch {
	case !slices.Contains(GrantKeys, g.Key):
		return fmt.Errorf("%s cannot be granted", g.Key)
	case g.Text == "", strings.ContainsAny(g.Text[:1], "!-"), strings.ContainsFunc(g.Text, isOdd):
		return fmt.Errorf("%q cannot be an entry", g.Text)
	case g.Key.HoldsPaths() && (!filepath.IsAbs(g.Text) || strings.Contains(g.Text, "{{") || strings.Contains(g.Text, "<<")):
		return fmt.Errorf("%q is not a plain path", g.Text)
	case g.Key.HoldsPaths() && strings.Contains(g.Text, "*"):
		return fmt.Errorf("%q has a *, which a policy would take for a wildcard; name the folder above it", g.Text)
	case c.IsLocked(g.Key):
		return fmt.Errorf("%s locks %s", AdminFile, g.Key)
	case g.Key == HiddenVariables:
		return checkVariable(g.Text, g.Text)
	}
	e, err := c.flagEntry(Flag{Key: g.Key, Text: g.Text})
	if err != nil {
		return err
	}
	if why := e.neverMatches(); why != "" {
		return errors.New(why)
	}
	return nil
}

var approved = &Source{Role: FromApproval}

// WithGrants returns the policy with a person's grants added. One that could
// not be an entry is left out, and so is a host where none is limited.
func (c *Config) WithGrants(grants []Grant) *Config {
	changed := *c
	changed.ungranted = c.WithoutGrants()
	for _, g := range grants {
		// A link that has been put there since would lead the grant elsewhere.
		isRedirected := g.Key.HoldsPaths() && new(Resolver).Resolve(g.Text) != g.Text
		if c.CheckGrant(g) != nil || isRedirected || g.Key == AllowedDomains && !c.Limits(g.Key) {
			continue
		}
		if g.Key == HiddenVariables {
			changed.passOn(g.Text)
			continue
		}
		e, _ := c.flagEntry(Flag{Key: g.Key, Text: g.Text}) // CheckGrant has tried it
		e.Origin.Source, e.asksToWrite = approved, g.Key == ReadOnlyPaths
		changed.entries[g.Key] = append(slices.Clip(changed.entries[g.Key]), e)
		changed.entries[ReadOnlyPaths] = without(changed.entries[ReadOnlyPaths], g.upgrades)
	}
	// A yes to reading must not take writing away, as read_only_paths otherwise does.
	writable := new(Resolver).All(changed.entries[AllowedPaths])
	changed.entries[ReadOnlyPaths] = without(changed.entries[ReadOnlyPaths], func(e *Entry) bool {
		return e.asksToWrite && slices.ContainsFunc(writable, func(root string) bool { return pathcheck.Within(e.Path, root) })
	})
	return &changed
}

// passOn excepts a variable from each entry that hides it, but for the administrator's.
func (c *Config) passOn(name string) {
	exception := &Entry{Key: HiddenVariables, Text: name, Origin: Origin{Source: approved}, lifts: true}
	hidden := slices.Clone(c.entries[HiddenVariables])
	for i, e := range hidden {
		if e.Origin.Source.Role != FromAdmin {
			hidden[i] = withExceptions(e, append(slices.Clip(e.Exceptions), exception))
		}
	}
	c.entries[HiddenVariables] = hidden
}

// Granted returns the entries of the files and presets that stand for grants of one key.
func (c *Config) Granted(key Key) []*Entry {
	if key == HiddenVariables {
		return c.passedOn
	}
	return c.WithoutGrants().List(key)
}

// WithoutGrants returns the policy as its files have it. A grant may hide one of their entries.
func (c *Config) WithoutGrants() *Config { return cmp.Or(c.ungranted, c) }

// upgrades reports whether a grant is for writing to the very path that the user's own entry makes read-only.
func (g Grant) upgrades(readOnly *Entry) bool {
	source := readOnly.Origin.Source
	isUsersOwn := source != nil && (source.Role == FromLocal || source.Role == FromUser)
	return g.Key == AllowedPaths && isUsersOwn && new(Resolver).Resolve(readOnly.Path) == g.Text
}

// IsReportOnly is false under an administrator's file that does not itself say report_only.
func (c *Config) IsReportOnly() bool {
	return c.Bool(ReportOnly) && (c.admin == nil || len(c.admin.entries[ReportOnly]) > 0)
}

// WithoutRoots returns the policy with every path granted but the denied ones, and enforced.
func (c *Config) WithoutRoots() *Config {
	open := *c
	open.entries[AllowedPaths] = []*Entry{{Key: AllowedPaths, Text: "/", Path: "/"}}
	open.entries[ReadOnlyPaths], open.entries[ReportOnly] = nil, nil
	return &open
}
