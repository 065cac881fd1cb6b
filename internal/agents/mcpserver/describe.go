package mcpserver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/config"
)

// Clients cut a long description, and every word of it is paid for on every
// turn. So the lists are bounded, and the longest comes last.
const (
	maxListBytes     = 240
	maxCommandsBytes = 500
)

// describe tells a model how the shell tool works, and what the policy permits.
func describe(c *config.Config, timeout time.Duration) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Runs a bash command if the policy permits all of it. Each call is a new shell in %s (or cwd), "+
		"with no stdin and a default timeout of %g seconds. A refusal runs nothing, and its hint says what to do instead.\n", c.Dir, timeout.Seconds())
	if len(c.Sources) == 0 {
		return b.String() + "There is no policy yet, so every command is refused. The user can make one with `shellguard init`."
	}
	if !c.Bool(config.AllowUnquotedHeredocs) {
		b.WriteString("Quote a heredoc's delimiter: <<'EOF'.\n")
	}
	if !c.Bool(config.AllowEnvPrefix) {
		b.WriteString("Pass variables in env, not as NAME=value before a command.\n")
	}
	if c.GuardsWorkspace() {
		b.WriteString("After each call, changes that the workspace's rules do not permit are reverted.\n")
	}
	list := func(title string, items []string, most int) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "%s: %s\n", title, abridge(items, most))
		}
	}
	list("Writable", orNone(names(c.List(config.AllowedPaths))), maxListBytes)
	list("Read-only", names(c.List(config.ReadOnlyPaths)), maxListBytes)
	list("Denied paths", c.Texts(config.DeniedPaths), maxListBytes)
	list("Not to be run", names(c.AllNoExec()), maxListBytes)
	list("Refused commands", ruled(c.List(config.Rules), "deny", "ask"), maxListBytes)
	if c.Bool(config.AllowlistEnabled) {
		allowed := append(ruled(c.List(config.Rules), "allow"), c.Texts(config.AllowedCommands)...)
		list("Allowed commands", orNone(allowed), maxCommandsBytes)
		list("Also allowed, any program in", names(c.List(config.ExecutablePaths)), maxListBytes)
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

func names(paths []*config.Entry) (list []string) {
	var r config.Resolver
	for _, name := range r.All(paths) {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func ruled(rules []*config.Entry, decisions ...string) (commands []string) {
	for _, rule := range rules {
		if slices.Contains(decisions, rule.Rule.Decision) {
			commands = append(commands, rule.Text)
		}
	}
	return commands
}
