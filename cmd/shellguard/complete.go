package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/config"
)

// These statuses have a completion script offer names from the file system.
const (
	offerFiles       exit = 3
	offerDirectories exit = 4
)

// completeCommand takes the words of a line, up to the cursor.
func completeCommand() *cli.Command {
	return &cli.Command{
		Name:        "complete",
		Hidden:      true,
		Usage:       "print what the last word could become, for a completion script",
		Description: "Example:\n  shellguard complete -- run --preset co",
		Action: func(c *cli.Context) error {
			words := c.Args().Slice()
			if len(words) == 0 {
				return offerFiles
			}
			return complete(words[:len(words)-1], words[len(words)-1])
		},
	}
}

func complete(before []string, current string) error {
	if slices.Contains(before, "--") {
		return offerFiles
	}
	command, previous := &cli.Command{Subcommands: commands(), Flags: []cli.Flag{cli.VersionFlag}}, ""
	for _, word := range before {
		if sub := command.Command(word); sub != nil {
			command = sub
		}
		if word != "=" { // bash splits --flag=value into three words
			previous = word
		}
	}
	if name, _, joined := strings.Cut(current, "="); joined && valueFlag(command, name) != nil {
		return completeValue(valueFlag(command, name), name+"=", current)
	}
	if flag := valueFlag(command, previous); flag != nil {
		return completeValue(flag, "", current)
	}
	hasOperandChoices := strings.Contains(command.ArgsUsage, "|") && !strings.Contains(command.ArgsUsage, " ")
	wantsKindOfGrant := command.HasName(previous) && (previous == "allow" || previous == "revoke")
	switch {
	case strings.HasPrefix(current, "-"):
		for _, flag := range append(command.VisibleFlags(), cli.HelpFlag) {
			for _, spelling := range spellings(flag) {
				offer(current, spelling, flag.(cli.DocGenerationFlag).GetUsage())
			}
		}
	case len(command.Subcommands) > 0:
		for _, sub := range command.VisibleCommands() {
			offer(current, sub.Name, sub.Usage)
		}
	case hasOperandChoices:
		for choice := range strings.SplitSeq(strings.Trim(command.ArgsUsage, "[]."), "|") {
			offer(current, choice, "")
		}
	case wantsKindOfGrant:
		for form := range strings.SplitSeq(command.ArgsUsage, " | ") {
			offer(current, strings.Fields(form)[0], "")
		}
	default:
		return offerFiles
	}
	return nil
}

// completeValue goes by the placeholder in the flag's usage, such as `FILE`.
func completeValue(flag cli.DocGenerationFlag, prefix, current string) error {
	_, rest, _ := strings.Cut(flag.GetUsage(), "`")
	switch placeholder, _, _ := strings.Cut(rest, "`"); placeholder {
	case "DIR", "BASE":
		return offerDirectories
	case "FILE", "PATH", "GLOB":
		return offerFiles
	}
	for _, choice := range flagChoices()[flag.Names()[0]] {
		offer(current, prefix+choice, "")
	}
	return nil
}

// offer prints a word, a tab and its description, if the word begins with current.
func offer(current, word, description string) {
	if strings.HasPrefix(word, current) {
		fmt.Println(strings.TrimSpace(word + "\t" + strings.ReplaceAll(description, "`", "")))
	}
}

// valueFlag returns the flag that is spelled as word and takes a value, or nil.
func valueFlag(command *cli.Command, word string) cli.DocGenerationFlag {
	for _, flag := range command.Flags {
		if valued, ok := flag.(cli.DocGenerationFlag); ok && valued.TakesValue() && slices.Contains(spellings(flag), word) {
			return valued
		}
	}
	return nil
}

// spellings returns a flag's names with their dashes: "--limit", "-n".
func spellings(flag cli.Flag) (all []string) {
	for _, name := range flag.Names() {
		all = append(all, strings.Repeat("-", min(len(name), 2))+name)
	}
	return all
}

// flagChoices returns the values that flags take, by the flag's name.
func flagChoices() map[string][]string {
	return map[string][]string{
		"preset":         config.PresetNames(),
		"confine":        config.ConfineMode.Choices(),
		"decision":       {"allow", "deny", "ask"},
		"mode":           config.WorkspaceMode.Choices(),
		"code-execution": config.GateCodeExecution.Choices(),
		"via":            entryPoints(),
	}
}
