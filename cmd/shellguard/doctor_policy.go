package main

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/policy"
)

func init() { examinations = append(examinations, examination{10, "Policy", examinePolicy}) }

func examinePolicy(d *checkup) {
	if d.policy == nil {
		d.problem("it does not load, so every call is refused; the cause is at the end")
		return
	}
	s := d.policy.Settings()
	if len(s.Sources) == 0 {
		d.problem("there is none, so nothing is granted; `shellguard init` writes one")
		return
	}
	for _, source := range s.Sources {
		d.say("from %s (%s)", cmp.Or(source.File, source.Preset), source.Role)
	}
	describe(d, s)
	if v := d.policy.Check(policy.Request{Command: "x=1"}); v.Decision != policy.Allow {
		d.problem("%s", v.Findings[0].Message)
	}
	examples, wrong := d.policy.VerifyExamples()
	for _, problem := range wrong {
		d.problem("%s", problem)
	}
	d.say("rule examples: %d of %d hold", examples-len(wrong), examples)
}

// describe lists what the settings grant and refuse.
func describe(d *checkup, s *settings.Settings) {
	shell := &s.Shell
	for _, list := range []struct {
		key     string
		entries []settings.Path
	}{
		{"allowed_paths", shell.AllowedPaths}, {"read_only_paths", shell.ReadOnlyPaths}, {"executable_paths", shell.ExecutablePaths},
		{"no_exec_files", s.NoExecFiles()}, {"confine.readable", s.Confine.Readable}, {"confine.writable", s.Confine.Writable},
	} {
		describePaths(d, list.key, list.entries)
	}
	var denied []string
	for _, pattern := range shell.DeniedPaths {
		if strings.ContainsAny(pattern.Entry, `$\`) || strings.HasPrefix(pattern.Entry, "{runtime.") {
			d.problem("denied_paths takes %s as it is written; use ~, {{name}} and /", pattern.Entry)
		} else if strings.HasPrefix(pattern.Entry, "*.") {
			d.say("denied_paths: %s matches in one directory only; **/%[1]s matches anywhere", pattern.Entry)
		}
		if entry := pattern.Entry; pattern.Glob == "" && !pattern.Except && pattern.Name != "" {
			denied = append(denied, new(settings.Resolver).Resolve(pattern.Name))
		} else {
			denied = append(denied, entry)
		}
	}
	d.list("denied_paths", denied)
	describeCommands(d, shell)
	for _, rule := range shell.Rules {
		d.say("%s rule: %s", rule.Decision, rule.Command)
	}
	d.say("on_unlisted = %s, on_unresolved = %s, allow_env_prefix = %t, expand_paths = %t, allow_unquoted_heredocs = %t",
		shell.OnUnlisted, shell.OnUnresolved, shell.AllowEnvPrefix, shell.ExpandPaths, shell.AllowUnquotedHeredocs)
	d.say("confine: mode = %s, namespaces = %t, network = %t, only_allowed_commands = %t",
		s.Confine.Mode, s.Confine.Namespaces, s.Confine.Network, s.Confine.OnlyAllowedCommands)
	for _, section := range []struct {
		name     string
		settings any
	}{{"audit", s.Audit}, {"workspace", s.Workspace}, {"gate", s.Gate}} {
		if shown := settings.Summary(section.settings); shown != "" {
			d.say("%s: %s", section.name, shown)
		}
	}
}

func describePaths(d *checkup, key string, entries []settings.Path) {
	var resolver settings.Resolver
	var present, idle []string
	for _, entry := range entries {
		resolved := resolver.Resolve(entry.Name)
		switch _, err := os.Stat(resolved); {
		case resolved == "":
			idle = append(idle, entry.Entry+" (not set here)")
		case err != nil && strings.HasPrefix(entry.Entry, "$"):
			idle = append(idle, entry.Entry+" (variables are not expanded)")
		case slices.Contains(idle, resolved):
		case err != nil:
			idle = append(idle, resolved)
		case !slices.Contains(present, resolved):
			present = append(present, resolved)
		}
	}
	d.list(key, present)
	d.list(key+" that match nothing now", idle)
}

func describeCommands(d *checkup, shell *settings.Shell) {
	var names, open []string
	for _, name := range shell.AllowedCommands {
		if names = append(names, string(name)); programs.TraitsOf(string(name)).Has(programs.RunsAnything | programs.IsShell) {
			open = append(open, string(name))
		}
	}
	switch {
	case !shell.AllowlistEnabled && len(names) > 0:
		d.say("any program may run: allowed_commands does nothing while allowlist_enabled is false")
	case !shell.AllowlistEnabled:
		d.say("any program may run (allowlist_enabled is false)")
	case len(names) == 0:
		d.say("allowed_commands is empty")
	default:
		d.list("allowed_commands", names)
	}
	if shell.AllowlistEnabled && len(open) > 0 {
		d.list("listed programs that can run anything", open)
		d.say("  The check sees their arguments, not their scripts. Only confinement holds those to the policy's paths.")
	}
}

// list says the items, wrapped to a terminal's width.
func (d *checkup) list(title string, items []string) {
	line := title + ":"
	for i, item := range items {
		if strings.Contains(item, " ") && !strings.HasSuffix(item, ")") {
			item = strconv.Quote(item)
		}
		if i > 0 && len(line)+len(item) > 110 {
			d.say("%s", line)
			line = " "
		}
		line += " " + item
	}
	if len(items) > 0 {
		d.say("%s", line)
	}
}
