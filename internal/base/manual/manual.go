// Package manual writes man pages and shell completions from a program's own
// command tree, so that they cannot fall behind its --help.
package manual

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// A command is the program or one of its subcommands.
type command struct {
	path                         string // "shellguard workspace new"
	usage, synopsis, description string
	flags                        []flag
	// words are what can follow: its subcommands, or the choices of its first operand.
	words []word
	// leaf says that it has no subcommands, so that its operands may be files.
	leaf bool
}

type word struct{ text, usage string }

type flag struct {
	spellings []string // "--limit", "-n"
	value     string   // the placeholder, or "" if it takes no value
	usage     string
	choices   []string
}

// Choices lists the values to offer for a flag, under "--name".
type Choices map[string][]string

// commands returns the visible ones, each before its subcommands.
func commands(app *cli.App, choices Choices) []command {
	root := &cli.Command{Usage: app.Usage, UsageText: app.UsageText, Description: app.Description, Subcommands: app.Commands}
	root.Flags = append(slices.Clone(app.Flags), cli.VersionFlag)
	return flatten(app.Name, root, choices)
}

func flatten(path string, from *cli.Command, choices Choices) []command {
	c := command{path: path, usage: from.Usage, synopsis: from.UsageText, description: from.Description, leaf: true}
	if c.synopsis == "" {
		c.synopsis = strings.TrimSpace(path + " [flags] " + from.ArgsUsage)
	}
	all := append(slices.Clone(from.Flags), cli.HelpFlag)
	for i, f := range all {
		// The library adds the help and version flags to a command once it runs.
		if visible, ok := f.(cli.VisibleFlag); ok && visible.IsVisible() && slices.Index(all, f) == i {
			c.flags = append(c.flags, newFlag(f, choices))
		}
	}
	if strings.Contains(from.ArgsUsage, "|") && !strings.Contains(from.ArgsUsage, " ") { // as in bash|zsh|fish
		for choice := range strings.SplitSeq(from.ArgsUsage, "|") {
			c.words = append(c.words, word{text: choice})
		}
	}
	var below []command
	for _, sub := range from.VisibleCommands() {
		c.words, c.leaf = append(c.words, word{sub.Name, sub.Usage}), false
		below = append(below, flatten(path+" "+sub.Name, sub, choices)...)
	}
	return append([]command{c}, below...)
}

func newFlag(from cli.Flag, choices Choices) (f flag) {
	for _, name := range from.Names() {
		f.spellings = append(f.spellings, strings.Repeat("-", min(len(name), 2))+name)
	}
	documented, ok := from.(cli.DocGenerationFlag)
	if !ok {
		return f
	}
	if f.usage = documented.GetUsage(); !documented.TakesValue() {
		return f
	}
	f.value, f.choices = "VALUE", choices[f.spellings[0]]
	if parts := strings.SplitN(f.usage, "`", 3); len(parts) == 3 {
		f.value, f.usage = parts[1], strings.Join(parts, "")
	}
	if preset := documented.GetDefaultText(); preset != "" {
		f.usage += " (default: " + preset + ")"
	}
	return f
}

func (f flag) takesDir() bool { return f.value == "DIR" || f.value == "BASE" }

func (f flag) takesFile() bool { return f.value == "FILE" || f.value == "PATH" || f.value == "GLOB" }
