package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/snapshot"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show what one call or guarded run changed",
		ArgsUsage: recordOperands,
		Description: "N is a number in the list of \"shellguard rewind\". Without one it shows what \"shellguard undo\"\n" +
			"would take back. Secrets are shown only at a terminal.\n\n" +
			"Examples:\n" +
			"  shellguard diff\n" +
			"  shellguard diff 12 src\n" +
			"  shellguard diff --root runs/exp1 --run 2 --json",
		Flags:  recordFlags(),
		Action: diffAction,
	}
}

const recordOperands = "[N|last [PATH...]]"

// recordFlags are those that chooseRecord reads.
func recordFlags(more ...cli.Flag) []cli.Flag {
	return slices.Concat(more, []cli.Flag{boolFlag("json", "print JSON")}, pastRunFlags(), policyFlags())
}

// A chosenRecord is what diff and undo work on: a guarded run if runRoot is set, and otherwise the request's call.
type chosenRecord struct {
	project *snapshot.Checkpoints
	request snapshot.RewindRequest
	store   *snapshot.Store
	runRoot string
	runID   int
	censor  snapshot.Censor
}

// censorOf keeps secrets out of a diff, unless a person reads it at a terminal.
func censorOf(setup call.Setup) snapshot.Censor {
	if isTerminal(os.Stdout) {
		return nil
	}
	reader := &call.Call{Setup: setup}
	return func(path string, lines []byte) ([]byte, error) {
		if setup.Policy.Denies(path) || setup.Policy.MayHoldSecrets(path) {
			return nil, errors.New("it may hold secrets, which are shown only at a terminal")
		}
		return []byte(reader.Secrets().String(string(lines))), nil
	}
}

func chooseRecord(c *cli.Context) (r chosenRecord, err error) {
	setup, project, err := openHistory(c)
	if err != nil {
		return r, err
	}
	if r.request, err = rewindRequest(c, setup.Config.Dir); err != nil {
		return r, err
	}
	r.project, r.request.Alone, r.censor = project, true, censorOf(setup)
	namesRun := c.IsSet("run") || c.IsSet("root")
	switch {
	case namesRun && c.NArg() > 0:
		return r, usageError(c, errors.New("--run and --root cannot be combined with a call's number"))
	case namesRun:
		r.runID = c.Int("run")
		r.store, r.runRoot, err = guardedFolder(c)
	case c.NArg() == 0:
		r.store = workspaceStore(setup.Config.Place)
		r.runRoot, r.runID, err = project.NewestRun(r.request)
	}
	return r, err
}

func diffAction(c *cli.Context) error {
	r, err := chooseRecord(c)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	show := r.diffOfCall
	if r.runRoot != "" {
		show = r.diffOfRun
	}
	return errors.Join(show(out, c.Bool("json")), out.Flush())
}

func (r chosenRecord) diffOfRun(out *bufio.Writer, asJSON bool) error {
	if r.store.CutShort(r.runRoot) {
		report.Warn("a run here was cut short; `shellguard recover` finishes it, and its changes can then be shown")
	}
	run, err := r.store.Run(r.runRoot, r.runID)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(out, run.Report())
	case len(run.Changes) == 0:
		report.Warn(fmt.Sprintf("run %d has no changes", run.ID))
	}
	return writeDiff(out, r.store.Diff(run), r.censor)
}

func (r chosenRecord) diffOfCall(out *bufio.Writer, asJSON bool) error {
	record, err := r.project.Record(r.request)
	if err != nil {
		return err
	}
	diff := r.project.Diff(record.Git, record.Changes)
	if asJSON {
		var text strings.Builder
		err := diff.Write(&text, r.censor)
		return errors.Join(err, printJSON(out, struct {
			*snapshot.Record
			Diff string `json:"diff"`
		}{record, text.String()}))
	}
	fmt.Fprintf(out, "Call %d  %s  %s%s\n", record.Number, record.Time.Local().Format(time.DateTime), firstLine(record.Command), marks(record))
	for _, path := range record.Lost {
		fmt.Fprintf(out, "%s (deleted or changed, and not saved)\n", path)
	}
	err = writeDiff(out, diff, r.censor)
	for _, line := range record.Git {
		if words := strings.Fields(line); words[0] == "commit" {
			fmt.Fprintln(out, "To see the commit: git show", words[1])
		}
	}
	return err
}

// writeDiff writes to a buffer for stdout.
func writeDiff(out *bufio.Writer, diff snapshot.Diff, censor snapshot.Censor) error {
	if isTerminal(os.Stdout) {
		return diff.Write(escapingWriter{out}, censor)
	}
	return diff.Write(out, censor)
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
