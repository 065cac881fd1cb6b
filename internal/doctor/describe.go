package doctor

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/internal/state"
)

// DescribeChange says what trusting content as the project file would change.
// The first time, that is all that the file says.
func DescribeChange(place state.Place, file string, content []byte) ([]string, error) {
	after, err := config.LoadAsTrusted(place, file, content)
	if err != nil {
		return nil, err
	}
	trust, err := place.TrustIn(file)
	if err != nil {
		return nil, err
	}
	if trust.Accepts(content) {
		return []string{file + " is trusted as it is."}, nil
	}
	r := &Report{}
	before, err := config.LoadAsTrusted(place, file, trust.Latest)
	if trust.Latest == nil || err != nil {
		r.heading(file + " grants:")
		r.describe(after, func(e *config.Entry) bool { return e.Origin.Source != nil && e.Origin.Source.File == file })
		return r.Lines, nil
	}
	changes := config.Differences(before, after)
	if len(changes) == 0 {
		return []string{file + " changes nothing in the policy that was trusted last."}, nil
	}
	r.heading(file + " has changed since it was trusted:")
	for _, key := range config.Keys() {
		var added, removed []*config.Entry
		for _, change := range changes {
			if change.Key == key && change.Added {
				added = append(added, change.Entry)
			} else if change.Key == key {
				removed = append(removed, change.Entry)
			}
		}
		r.list("- "+key.ShortName(), shown(removed))
		r.list("+ "+key.ShortName(), shown(added))
	}
	return r.Lines, nil
}

// describe lists the entries that are wanted, key by key, and what follows from them.
func (r *Report) describe(c *config.Config, wanted func(*config.Entry) bool) {
	var values []string
	for _, key := range config.Keys() {
		entries := c.Flat(key)
		if key == config.NoExecFiles {
			entries = c.AllNoExec()
		}
		entries = slices.DeleteFunc(slices.Clone(entries), func(e *config.Entry) bool { return !wanted(e) })
		switch {
		case len(entries) == 0:
		case strings.HasPrefix(key.String(), "workspace.") && !c.GuardsWorkspace():
		case !key.IsList():
			values = append(values, key.ShortName()+"="+shown(entries)[0])
		case key == config.Rules:
			for _, e := range entries {
				r.say("%s rule: %s", e.Rule.Decision, strings.TrimPrefix(e.String(), e.Rule.Decision+" "))
			}
		default:
			r.describeList(key, entries)
		}
	}
	r.list("values", values)
	r.describeAllowlist(c, wanted)
}

func (r *Report) describeList(key config.Key, entries []*config.Entry) {
	var present, idle []*config.Entry
	for _, e := range entries {
		if _, err := os.Stat(e.Path); err != nil && key.HoldsPaths() {
			idle = append(idle, e)
		} else {
			present = append(present, e)
		}
		if e.Glob != "" && strings.HasPrefix(e.Text, "*.") {
			r.say("%s: %s matches in one directory only; **/%[2]s matches anywhere", key.ShortName(), e.Text)
		}
	}
	r.list(key.ShortName(), shown(present))
	r.list(key.ShortName()+" that match nothing now", shown(idle))
}

// shown returns each entry once: a plain path resolved, and anything else as it is written.
func shown(entries []*config.Entry) (items []string) {
	var resolver config.Resolver
	for _, e := range entries {
		item := e.String()
		switch {
		case e.Path == "" && e.Key.HoldsPaths():
			item += " (not set here)"
		case e.Path != "" && e.Glob == "" && item == e.Text:
			item = resolver.Resolve(e.Path)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (r *Report) describeAllowlist(c *config.Config, wanted func(*config.Entry) bool) {
	listed := c.List(config.AllowedCommands)
	var open []string
	for _, e := range listed {
		if wanted(e) && programs.TraitsOf(e.Text).Has(programs.RunsAnything|programs.IsShell) {
			open = append(open, e.Text)
		}
	}
	switch enabled := c.Bool(config.AllowlistEnabled); {
	case !enabled && len(listed) > 0:
		r.say("any program may run: allowed_commands does nothing while allowlist_enabled is false")
	case !enabled:
		r.say("any program may run (allowlist_enabled is false)")
	case len(listed) == 0:
		r.say("allowed_commands is empty")
	case len(open) > 0:
		r.list("listed programs that can run anything", open)
		r.say("  The check sees their arguments, not their scripts. Only confinement holds those to the policy's paths.")
	}
}

// list says the items, wrapped to a terminal's width.
func (r *Report) list(title string, items []string) {
	const width = 110
	line := title + ":"
	for i, item := range items {
		if strings.Contains(item, " ") && !strings.HasSuffix(item, ")") {
			item = strconv.Quote(item)
		}
		if i > 0 && len(line)+len(item) > width {
			r.say("%s", line)
			line = " "
		}
		line += " " + item
	}
	if len(items) > 0 {
		r.say("%s", line)
	}
}
