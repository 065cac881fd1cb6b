package main

import (
	"errors"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/base/manual"
	"github.com/shellguard/shellguard/internal/config"
)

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
				return usageError(c, errors.New("expected one of bash, zsh, fish"))
			}
			return manual.Completion(os.Stdout, c.Args().First(), newApp(), choices())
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
		Action:      func(*cli.Context) error { return manual.Page(os.Stdout, newApp()) },
	}
}

func choices() manual.Choices {
	return manual.Choices{
		"--preset":         config.PresetNames(),
		"--confine":        config.ConfineMode.Choices(),
		"--decision":       {"allow", "deny", "ask"},
		"--mode":           config.WorkspaceMode.Choices(),
		"--code-execution": config.GateCodeExecution.Choices(),
		"--via":            append([]string{"run", "mcp", "hook", "proxy", "credentials"}, strings.Split(hook.Names(), "|")...),
	}
}
