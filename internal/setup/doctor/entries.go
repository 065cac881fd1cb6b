package doctor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// A text is lines for a person, still to be escaped.
type text struct{ lines []string }

func (t *text) heading(title string) { t.lines = append(t.lines, title) }

func (t *text) say(format string, args ...any) {
	t.lines = append(t.lines, "  "+fmt.Sprintf(format, args...))
}

// describeEntries lists the entries that are wanted, key by key.
func (t *text) describeEntries(c *config.Config, wanted func(*config.Entry) bool) {
	var values []string
	for _, key := range config.Keys() {
		entries := slices.DeleteFunc(slices.Clone(entriesOf(c, key)), func(e *config.Entry) bool { return !wanted(e) })
		switch {
		case len(entries) == 0:
		case !key.IsList():
			values = append(values, key.ShortName()+"="+shown(entries)[0])
		case key == config.Rules:
			for _, e := range entries {
				t.say("%s rule: %s", e.Rule.Decision, strings.TrimPrefix(e.String(), e.Rule.Decision+" "))
			}
		default:
			t.describeList(key, entries)
		}
	}
	t.list("values", values)
}

func (t *text) describeList(key config.Key, entries []*config.Entry) {
	var present, idle []*config.Entry
	for _, e := range entries {
		if _, err := os.Stat(e.Path); err != nil && key.HoldsPaths() {
			idle = append(idle, e)
		} else {
			present = append(present, e)
		}
		if e.Glob != "" && strings.HasPrefix(e.Text, "*.") {
			t.say("%s: %s matches in one directory only; **/%[2]s matches anywhere", key.ShortName(), e.Text)
		}
	}
	t.list(key.ShortName(), shown(present))
	t.list(key.ShortName()+" that match nothing now", shown(idle))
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

func (t *text) describeAllowlist(c *config.Config, wanted func(*config.Entry) bool) {
	listed := c.List(config.AllowedCommands)
	var open []string
	for _, e := range listed {
		if wanted(e) && programs.TraitsOf(e.Text).Has(programs.RunsAnything|programs.IsShell) {
			open = append(open, e.Text)
		}
	}
	switch enabled := c.Bool(config.AllowlistEnabled); {
	case !enabled && len(listed) > 0:
		t.say("any program may run: allowed_commands does nothing while allowlist_enabled is false")
	case !enabled:
		t.say("any program may run (allowlist_enabled is false)")
	case len(listed) == 0:
		t.say("allowed_commands is empty")
	case len(open) > 0:
		t.list("listed programs that can run anything", open)
		t.say("  The check sees their arguments, not their scripts. Only confinement holds those to the policy's paths.")
	}
}

// list says the items, wrapped to a terminal's width.
func (t *text) list(title string, items []string) {
	const width = 110
	line := title + ":"
	for i, item := range items {
		if strings.Contains(item, " ") && !strings.HasSuffix(item, ")") {
			item = strconv.Quote(item)
		}
		if i > 0 && len(line)+len(item) > width {
			t.say("%s", line)
			line = " "
		}
		line += " " + item
	}
	if len(items) > 0 {
		t.say("%s", line)
	}
}
