package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/snapshot"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:  "undo",
		Usage: "take back all that the last guarded run changed",
		Description: "A path that has changed since is left as it is, and the status is then 1.\n\n" +
			"Examples:\n" +
			"  shellguard undo\n" +
			"  shellguard undo --root runs/exp1 --run 2",
		Flags:  pastRunFlags(),
		Action: undoAction,
	}
}

func undoAction(c *cli.Context) error {
	store, root, err := guardedFolder(c)
	if err != nil {
		return err
	}
	undo, err := store.Undo(root, c.Int("run"))
	for _, left := range undo.Left {
		if left.Why == snapshot.ChangedSince {
			report.Warn(fmt.Sprintf("refused to undo %s: there have been changes since run %d", left.Path, undo.Of.ID))
		} else {
			report.Warn(fmt.Sprintf("could not undo %s (%s)", left.Path, left.Why))
		}
	}
	report.Warn(strings.Join(undo.Notes, "\n"))
	switch {
	case undo.Run != nil:
		for _, line := range snapshot.Collapse(undo.Run.Changes, func(c snapshot.Change) string { return c.Path.String() }) {
			report.Warn("took back " + line)
		}
		report.Warn(fmt.Sprintf("to reverse this: shellguard undo --run %d", undo.Run.ID))
	case err == nil && len(undo.Left) == 0:
		report.Warn(fmt.Sprintf("run %d has nothing left to undo; --run N chooses another", undo.Of.ID))
	}
	if err == nil && len(undo.Left) > 0 {
		return exit(1)
	}
	return err
}
