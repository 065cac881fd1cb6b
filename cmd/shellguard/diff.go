package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call/report"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:  "diff",
		Usage: "show what the last guarded run changed",
		Description: "Lists each change as kept or reverted, with a unified diff for text.\n\n" +
			"Examples:\n" +
			"  shellguard diff\n" +
			"  shellguard diff --root runs/exp1 --run 2 --json",
		Flags:  pastRunFlags(boolFlag("json", "print the run's report")),
		Action: diffAction,
	}
}

func diffAction(c *cli.Context) error {
	store, root, err := guardedFolder(c)
	if err != nil {
		return err
	}
	if store.CutShort(root) {
		report.Warn("a run here was cut short; `shellguard recover` finishes it, and its changes can then be shown")
	}
	run, err := store.Run(root, c.Int("run"))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(os.Stdout, run.Report())
	case len(run.Changes) == 0:
		report.Warn(fmt.Sprintf("run %d has no changes", run.ID))
	}
	out := bufio.NewWriter(os.Stdout)
	if isTerminal(os.Stdout) {
		return errors.Join(store.WriteDiff(escapingWriter{out}, run), out.Flush())
	}
	return errors.Join(store.WriteDiff(out, run), out.Flush())
}

// An escapingWriter keeps a file's control characters, but for tabs and line
// breaks, from reaching a terminal.
type escapingWriter struct{ to *bufio.Writer }

func (w escapingWriter) Write(text []byte) (int, error) {
	for rest := string(text); rest != ""; {
		end := strings.IndexAny(rest, "\t\n")
		if end < 0 {
			end = len(rest)
		}
		next := min(end+1, len(rest))
		if _, err := w.to.WriteString(report.Escape(rest[:end]) + rest[end:next]); err != nil {
			return 0, err
		}
		rest = rest[next:]
	}
	return len(text), nil
}
