package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call/report"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "print a policy made from a harness's own permissions",
		ArgsUsage: strings.Join(importable(), "|") + " [FILE]",
		Description: "Without FILE it reads your own files for that harness, and the project's. It writes no\n" +
			"file. What was skipped or changed goes to stderr.\n\n" +
			"Examples:\n" +
			"  shellguard import claude > shellguard.toml\n" +
			"  shellguard import codex ~/.codex/rules/default.rules",
		Action: importPolicy,
	}
}

// importable lists the harnesses whose permissions can be read.
func importable() []string {
	return harness.NamesWhere(func(h *harness.Harness) bool { return h.Permissions.IsKnown() })
}

const matchingCaveat = "rules match what runs, not its text: allowing `git log` also allows " +
	"`git -C lib log`, `./git log` and `git log > out`, inside the roots"

func importPolicy(c *cli.Context) error {
	if c.NArg() < 1 || c.NArg() > 2 {
		return usageError(c, errors.New("expected one of "+strings.Join(importable(), ", ")+", and at most one file"))
	}
	h, err := harness.Named(c.Args().First())
	if err != nil || !h.Permissions.IsKnown() {
		return fmt.Errorf("%q is not one of %s", c.Args().First(), strings.Join(importable(), ", "))
	}
	place, err := dirs.NewPlace("", nil)
	if err != nil {
		return err
	}
	result, err := importer.Import(place, h.Permissions, c.Args().Get(1))
	if err != nil {
		return err
	}
	if _, err := os.Stdout.Write(result.Policy); err != nil {
		return err
	}
	for _, note := range result.Notes {
		report.Warn(strings.ReplaceAll(note.String(), "\n", `\n`))
	}
	if result.AllowsCommands {
		report.Warn(matchingCaveat)
	}
	report.Warn(fmt.Sprintf("%s: %d kept, %d changed, %d skipped",
		strings.Join(result.Files, ", "), result.Kept, result.Changed, result.Skipped))
	return nil
}
