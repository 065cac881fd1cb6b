package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/setup/status"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show what needs you, what changed, what was refused and what still runs",
		Description: "It covers this repository and its worktrees. Each line ends with the command to run next.\n\n" +
			"Examples:\n" +
			"  shellguard status\n" +
			"  shellguard status --since 12h --json",
		Flags: policyFlags(
			&cli.StringFlag{Name: "since", Usage: "look back to `WHEN`: an age such as 12h or 7d, or a date", DefaultText: "24h, or when you went away"},
			boolFlag("json", "print JSON, with nothing left out"),
		),
		Action: showStatus,
	}
}

func showStatus(c *cli.Context) error {
	since, err := logTime(c, "since")
	if err = errors.Join(err, noOperands(c)); err != nil {
		return err
	}
	setup, err := loadForRewind(c)
	if err == nil {
		err = refuseInSandbox(setup.Config.Place, "the log and the checkpoints")
	}
	if err != nil {
		return err
	}
	store := call.Store(setup.Config.Place)
	root, found := store.FindProject(setup.Config.Dir)
	if !found {
		root = cmp.Or(setup.Config.ProjectRoot, setup.Config.Dir)
	}
	options, _ := policyOptions(c) // they have been read once
	if setup.Config.Repository.Top == "" {
		options.Dir = root // without a repository, only the history knows where the project's top is
	}
	atTop, unloaded := call.Load(options)
	if unloaded == nil {
		setup = atTop
	}
	if since.IsZero() {
		since = status.DefaultSince(setup)
	}
	happened := status.Gather(setup, store, root, since)
	if unloaded != nil {
		happened.AddProblem("the policy does not load, so every call is refused: " + unloaded.Error())
	}
	if c.Bool("json") {
		return printJSON(os.Stdout, happened)
	}
	_, err = fmt.Print(happened.Page(screenOf(os.Stdout)))
	return err
}

// screenOf leaves a line for the prompt. A pipe counts as a large screen.
func screenOf(out *os.File) status.Screen {
	const leastLines, mostLines, columnsInPipe = 16, 35, 120
	screen := status.Screen{Printer: report.PrinterFor(out), Columns: columnsInPipe, Lines: mostLines}
	if columns, lines, err := term.GetSize(int(out.Fd())); err == nil && columns > 0 {
		screen.Columns, screen.Lines = columns, min(max(lines-1, leastLines), mostLines)
	}
	return screen
}
