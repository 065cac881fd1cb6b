package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/snapshot"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:      "undo",
		Usage:     "take back one call or guarded run, and keep what came after it",
		ArgsUsage: recordOperands,
		Description: "N is a number in the list of \"shellguard rewind\". Without one it takes the newest, and\n" +
			"when repeated the one before. Later edits of the same file are merged, as by git revert.\n" +
			"On a conflict nothing changes, and the status is 1. An undo can be undone by its number.\n\n" +
			"Examples:\n" +
			"  shellguard undo\n" +
			"  shellguard undo 12 src --dry-run\n" +
			"  shellguard undo --root runs/exp1 --run 2",
		Flags: recordFlags(
			boolFlag("dry-run", "show the difference, and change nothing"),
			boolFlag("force", "overwrite what conflicts or is uncertain; that is saved first"),
		),
		Action: undoAction,
	}
}

func undoAction(c *cli.Context) error {
	r, err := chooseRecord(c)
	switch {
	case err != nil:
		return err
	case r.runRoot == "":
		return takeBack(c, r.project, r.request, r.censor)
	}
	undo, err := r.store.Undo(r.runRoot, r.runID, r.request)
	switch {
	case undo.Of == nil:
	case c.Bool("json"):
		err = errors.Join(err, printJSON(os.Stdout, undo))
	case r.request.DryRun:
		out := bufio.NewWriter(os.Stdout)
		err = errors.Join(err, writeDiff(out, undo.Diff, r.censor), out.Flush())
		fallthrough
	default:
		showUndoneRun(undo, err == nil)
	}
	if err == nil && len(undo.Left) > 0 {
		return exit(1)
	}
	return err
}

func showUndoneRun(undo snapshot.Undo, succeeded bool) {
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
		files := snapshot.Collapse(snapshot.OutsideGit(undo.Changes), func(c snapshot.Change) string { return c.Path.String() })
		for i := range files {
			files[i] = "took back " + files[i]
		}
		report.Warn(strings.Join(slices.Concat(undo.Git, files), "\n"))
		report.Warn(fmt.Sprintf("to reverse this: shellguard undo --run %d", undo.Run.ID))
	case succeeded && len(undo.Left) == 0 && len(undo.Changes) == 0:
		report.Warn(fmt.Sprintf("run %d has nothing left to undo; --run N chooses another, and `shellguard rewind` lists the calls", undo.Of.ID))
	}
}
