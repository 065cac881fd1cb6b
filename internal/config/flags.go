package config

import (
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/templates"
)

// A Flag is a command line's value for a key, such as --confine off.
type Flag struct {
	Name string // with its dashes
	Key  Key
	Text string
}

var commandLine = &Source{Role: FromCommandLine}

// WithFlags returns the policy with flags laid over it. A value replaces the
// files', and an entry adds to their list, but none loosens the administrator's.
func (c *Config) WithFlags(flags ...Flag) (*Config, error) {
	changed := *c
	for _, flag := range flags {
		e, err := c.flagEntry(flag)
		if err != nil {
			return nil, &Error{Kind: BadOptions, Err: fmt.Errorf("%s %w", flag.Name, err)}
		}
		if c.adminForbids(e) {
			notice := fmt.Sprintf("%s %s does nothing, as %s decides %s", flag.Name, flag.Text, AdminFile, e.Key)
			changed.Notices = append(slices.Clip(changed.Notices), notice)
			changed.keepAdminsValue(e.Key)
			continue
		}
		if !e.Key.IsList() {
			changed.entries[e.Key] = nil
		}
		if e.Key == WorkspaceAllow && !changed.Limits(e.Key) {
			changed.entries[e.Key] = append(slices.Clip(changed.entries[e.Key]), &Entry{Key: e.Key, limits: true, Origin: e.Origin})
		}
		changed.entries[e.Key] = append(slices.Clip(changed.entries[e.Key]), e)
	}
	return &changed, nil
}

func (c *Config) flagEntry(flag Flag) (*Entry, error) {
	e := &Entry{Key: flag.Key, Text: flag.Text, Origin: Origin{Source: commandLine}}
	if specs[flag.Key].form == path { // the shell has expanded it
		e.Path = c.Abs(flag.Text)
		return e, nil
	}
	return e, e.interpret(templates.Values{})
}

func (c *Config) adminForbids(e *Entry) bool {
	switch {
	case c.admin == nil:
		return false
	case e.Key.IsList():
		return c.IsLocked(e.Key) && e.direction() != restricts
	case len(c.admin.entries[e.Key]) == 0:
		return false
	}
	return !e.Key.isRanked() || e.laxity() > c.admin.entries[e.Key][0].laxity()
}

func (c *Config) keepAdminsValue(key Key) {
	if !key.IsList() {
		c.entries[key] = c.admin.entries[key]
	}
}

// WithGuardFlags is WithFlags for "shellguard guard". Its --mode starts
// [workspace] afresh, from what the administrator has set.
func (c *Config) WithGuardFlags(flags ...Flag) (*Config, error) {
	base := *c
	i := slices.IndexFunc(flags, func(f Flag) bool { return f.Key == WorkspaceMode })
	if i >= 0 {
		base.resetWorkspace()
	}
	changed, err := base.WithFlags(flags...)
	if err != nil {
		return nil, err
	}
	// The files were each checked when read, so only the flags are held to the mode.
	mode, own := changed.Text(WorkspaceMode), &Config{}
	for _, key := range []Key{WorkspaceAllow, WorkspaceDeny} {
		own.entries[key] = without(changed.entries[key], func(e *Entry) bool { return e.Origin.Source != commandLine })
	}
	if i >= 0 {
		mode = flags[i].Text
	} else if mode == "restricted" {
		return changed, nil
	}
	return changed, checkWorkspaceMode(mode, own)
}

func (c *Config) resetWorkspace() {
	for key := range keyCount {
		if key.table() != "workspace" {
			continue
		}
		c.entries[key] = without(c.entries[key], func(e *Entry) bool { return e.Origin.Source.Role != FromAdmin })
		if c.admin != nil {
			c.keepAdminsValue(key)
		}
	}
	if len(c.entries[WorkspaceRoot]) == 0 {
		c.entries[WorkspaceRoot] = []*Entry{{Key: WorkspaceRoot, Text: ".", Path: c.Dir, Origin: Origin{Source: commandLine}}}
	}
}
