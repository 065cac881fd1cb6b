package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/manual"
	"github.com/shellguard/shellguard/internal/settings"
)

func init() {
	register(subcommand{"completion", 900, statusUsage, completionCommand})
	register(subcommand{"manual", 910, statusUsage, manualCommand})
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for a shell",
		ArgsUsage: "bash|zsh|fish",
		Description: "Examples:\n" +
			"  source <(shellguard completion bash)\n" +
			"  shellguard completion fish > ~/.config/fish/completions/shellguard.fish",
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usageError(c, errors.New("expected one of bash, zsh, fish"), false)
			}
			return manual.Completion(os.Stdout, c.Args().First(), wholeApp(), choices())
		},
	}
}

// manualCommand is for the release build.
func manualCommand() *cli.Command {
	return &cli.Command{
		Name:        "manual",
		Hidden:      true,
		Usage:       "print the man page",
		Description: "Example:\n  shellguard manual > shellguard.1",
		Action:      func(*cli.Context) error { return manual.Page(os.Stdout, wholeApp()) },
	}
}

// wholeApp has every subcommand; the app that is running has only the one that was called.
func wholeApp() *cli.App { return newApp(slices.Clone(subcommands)) }

func choices() manual.Choices {
	return manual.Choices{
		"--preset":         settings.PresetNames(),
		"--confine":        {"off", "auto", "required"},
		"--decision":       {"allow", "deny", "ask"},
		"--mode":           {"strict", "restricted", "open"},
		"--code-execution": {"never", "always", "topic"},
		"--via":            append([]string{"run", "mcp", "hook"}, strings.Split(harness.Names(), "|")...),
	}
}
