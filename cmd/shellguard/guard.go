package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
)

func guardCommand() *cli.Command {
	list := func(name, usage string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
	}
	return &cli.Command{
		Name:      "guard",
		Usage:     "run a program in a folder, and revert the changes that were not permitted",
		ArgsUsage: "-- PROGRAM [ARGS...]",
		Description: "Exits with the program's status, or 123 if anything was reverted, 124 if it timed out,\n" +
			"and 125 if shellguard failed. Without --mode, the flags add to the policy's [workspace].\n" +
			"Globs and no-exec files are relative to the root.\n\n" +
			"Examples:\n" +
			"  shellguard guard --mode restricted --allow strategy.py --no-exec strategy.py -- my-agent\n" +
			"  shellguard guard --mode strict --report /tmp/report.json -- make lint",
		Flags: policyFlags(
			&cli.StringFlag{Name: "root", Usage: "guard `DIR`, and run the program there (default: the current directory)"},
			&cli.StringFlag{Name: "mode", Usage: "`MODE` is strict (nothing may change), restricted (see --allow and --deny) or open"},
			list("allow", "permit changes only to `GLOB`"),
			list("deny", "permit no change to `GLOB`, even if it is ignored"),
			boolFlag("allow-new-files", "keep new files that are not denied"),
			list("ignore", "neither save, compare nor delete `GLOB`"),
			boolFlag("no-default-ignore", "do not ignore "+strings.Join(snapshot.DefaultIgnore, ", ")),
			list("no-exec", "keep `FILE` from being run"),
			boolFlag("lock-parent", "clear the write bit of the root's parent for the run"),
			confineFlag(), timeoutFlag(),
			&cli.StringFlag{Name: "report", Usage: "write the run and its changes to `FILE` as JSON"},
			boolFlag("prompt", "print the rules as text for the agent's system prompt, and run nothing"),
		),
		Action: guardAction,
	}
}

func guardAction(c *cli.Context) error {
	setup, err := load(c)
	if err != nil {
		return err
	}
	flags, err := workspaceFlags(c)
	if err != nil {
		return usageError(c, err)
	}
	guarded, err := setup.Config.WithGuardFlags(flags...)
	if err != nil {
		return usageError(c, err)
	}
	setup = call.NewSetup(guarded)
	report.Warn(strings.Join(guarded.Notices, "\n"))
	if c.Bool("prompt") {
		_, err := fmt.Print(setup.WorkspaceRules().Prompt())
		return err
	}
	if c.NArg() == 0 {
		return usageError(c, errors.New("expected a program after --"))
	}
	result, err := setup.Guard(workspaceStore(guarded.Place), c.Args().Slice())
	report.Warn(strings.Join(result.Notes, "\n"))
	if err != nil {
		return err
	}
	return exit(result.ExitCode)
}

// workspaceFlags returns guard's flags as keys of [workspace], which have the same names.
func workspaceFlags(c *cli.Context) (flags []config.Flag, err error) {
	for _, key := range config.Keys() {
		name, ok := strings.CutPrefix(key.String(), "workspace.")
		name = strings.ReplaceAll(name, "_", "-")
		if !ok || !c.IsSet(name) {
			continue
		}
		texts := []string{c.String(name)}
		switch {
		case key.IsList():
			texts = c.StringSlice(name)
		case texts[0] == "":
			return nil, fmt.Errorf("--%s is empty", name)
		case key == config.WorkspaceTimeout:
			limit, err := timeout(c)
			if err != nil {
				return nil, err
			}
			texts[0] = limit.String()
		}
		for _, text := range texts {
			flags = append(flags, config.Flag{Name: "--" + name, Key: key, Text: text})
		}
	}
	return flags, nil
}
