package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call/report"
)

func recoverCommand() *cli.Command {
	return &cli.Command{
		Name:  "recover",
		Usage: "finish a guarded run that was killed, or copy out what a run reverted",
		Description: "Examples:\n" +
			"  shellguard recover\n" +
			"  shellguard recover --run 3 --to ../reverted",
		Flags: pastRunFlags(
			&cli.StringFlag{Name: "to", Usage: "copy what the run's reverts removed or overwrote into the new directory `DIR`"},
			boolFlag("abandon", "give the modes back, but revert nothing more"),
		),
		Action: recoverAction,
	}
}

func recoverAction(c *cli.Context) error {
	store, root, err := guardedFolder(c)
	switch to := c.String("to"); {
	case err != nil:
		return err
	case to == "" && (c.IsSet("to") || c.IsSet("run")):
		return usageError(c, errors.New("expected --to and a new directory"))
	case to != "" && c.Bool("abandon"):
		return usageError(c, errors.New("--to and --abandon cannot be combined"))
	case to != "":
		run, err := store.Run(root, c.Int("run"))
		if err != nil {
			return err
		}
		count, err := store.CopyReverted(run, to)
		if count > 0 {
			report.Warn(fmt.Sprintf("paths copied from run %d to %s: %d", run.ID, to, count))
		}
		return err
	}
	runs, err := store.Recover(root, c.Bool("abandon"))
	if err == nil && len(runs) == 0 {
		report.Warn("nothing to recover in " + root)
	}
	return err
}
