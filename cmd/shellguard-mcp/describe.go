package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/settings"
)

// Clients cut a long description, and every word of it is paid for on every
// turn. So the lists are bounded, and the longest comes last.
const (
	maxListBytes     = 240
	maxCommandsBytes = 500
)

// describe tells a model how the shell tool works, and what the policy permits.
func describe(s *settings.Settings, timeout time.Duration) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Runs a bash command if the policy permits all of it. Each call is a new shell in %s (or cwd), "+
		"with no stdin and a default timeout of %g seconds. A refusal runs nothing, and its hint says what to do instead.\n", s.Dir, timeout.Seconds())
	if len(s.Sources) == 0 {
		return b.String() + "There is no policy yet, so every command is refused. The user can make one with `shellguard init`."
	}
	if !s.Shell.AllowUnquotedHeredocs {
		b.WriteString("Quote a heredoc's delimiter: <<'EOF'.\n")
	}
	if !s.Shell.AllowEnvPrefix {
		b.WriteString("Pass variables in env, not as NAME=value before a command.\n")
	}
	if s.Workspace != nil {
		b.WriteString("After each call, changes that the workspace's rules do not permit are reverted.\n")
	}
	list := func(title string, items []string, most int) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "%s: %s\n", title, abridge(items, most))
		}
	}
	list("Writable", orNone(names(s.Shell.AllowedPaths)), maxListBytes)
	list("Read-only", names(s.Shell.ReadOnlyPaths), maxListBytes)
	list("Denied paths", entries(s.Shell.DeniedPaths), maxListBytes)
	list("Not to be run", names(s.NoExecFiles()), maxListBytes)
	list("Refused commands", ruled(s.Shell.Rules, "deny", "ask"), maxListBytes)
	if s.Shell.AllowlistEnabled {
		allowed := ruled(s.Shell.Rules, "allow")
		for _, name := range s.Shell.AllowedCommands {
			allowed = append(allowed, string(name))
		}
		list("Allowed commands", orNone(allowed), maxCommandsBytes)
		list("Also allowed, any program in", names(s.Shell.ExecutablePaths), maxListBytes)
	}
	return b.String() + "The check tool tries a command without running it."
}

func abridge(items []string, most int) string {
	shown := 0
	for size := 0; shown < len(items); shown++ {
		if size += len(items[shown]) + len(", "); size > most && shown > 0 {
			return fmt.Sprintf("%s, and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
		}
	}
	return strings.Join(items, ", ")
}

func orNone(items []string) []string {
	if len(items) == 0 {
		return []string{"none"}
	}
	return items
}

func names(paths []settings.Path) (list []string) {
	var r settings.Resolver
	for _, name := range r.All(paths) {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func entries(patterns []settings.Pattern) (list []string) {
	for _, pattern := range patterns {
		if !pattern.Except {
			list = append(list, pattern.Entry)
		}
	}
	return list
}

func ruled(rules []settings.Rule, decisions ...string) (commands []string) {
	for _, rule := range rules {
		if slices.Contains(decisions, rule.Decision) {
			commands = append(commands, rule.Command)
		}
	}
	return commands
}
