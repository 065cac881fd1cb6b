package main

import (
	"embed"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/manual"
)

// The scripts ask [completeCommand] what to offer. Those of urfave/cli complete
// no values, and its script for bash runs any $(...) in the line at each Tab.
//
//go:embed completions
var completionScripts embed.FS

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the completion script for a shell",
		ArgsUsage: "bash|zsh|fish",
		Description: "Examples:\n" +
			"  source <(shellguard completion bash)\n" +
			"  shellguard completion fish > ~/.config/fish/completions/shellguard.fish",
		Action: func(c *cli.Context) error {
			script, err := completionScripts.ReadFile("completions/shellguard." + c.Args().First())
			if err != nil || c.NArg() != 1 {
				return usageError(c, errors.New("expected one shell; the shells are bash, zsh, fish"))
			}
			_, err = os.Stdout.Write(script)
			return err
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
