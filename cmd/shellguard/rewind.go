package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
)

func rewindCommand() *cli.Command {
	return &cli.Command{
		Name:      "rewind",
		Usage:     "list the calls that changed the project, or go back to before one",
		ArgsUsage: "[N|last [PATH...]]",
		Description: "A path that you have changed since is left as it is, and the status is then 1.\n" +
			"A rewind is listed too, and can be taken back by its number.\n\n" +
			"Examples:\n" +
			"  shellguard rewind --since 2h\n" +
			"  shellguard rewind last\n" +
			"  shellguard rewind 12 src --dry-run",
		Flags: policyFlags(
			boolFlag("dry-run", "show the difference, and change nothing"),
			boolFlag("force", "also overwrite what you have changed since; that is saved first"),
			&cli.StringFlag{Name: "since", Usage: "list only calls after `WHEN`: an age such as 30m or 7d, today, yesterday, a date or a time"},
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Usage: "list the last `N` calls; 0 for all", DefaultText: "20, and all with --json"},
			boolFlag("json", "print JSON"),
		),
		Action: rewind,
	}
}

func rewind(c *cli.Context) error {
	setup, project, err := openHistory(c)
	switch {
	case err != nil:
		return err
	case c.NArg() == 0:
		return listCalls(c, project)
	case c.IsSet("since") || c.IsSet("limit"):
		return usageError(c, errors.New("--since and --limit are for the list, and cannot be combined with a call"))
	}
	request, err := rewindRequest(c, setup.Config.Dir)
	if err != nil {
		return err
	}
	return takeBack(c, project, request, censorOf(setup))
}

// openHistory returns the checkpoints of the project at the current directory, on the terms of policyFlags.
func openHistory(c *cli.Context) (call.Setup, *snapshot.Checkpoints, error) {
	setup, err := loadForRewind(c)
	if err == nil {
		err = refuseInSandbox(setup.Config.Place, "the checkpoints")
	}
	if err != nil {
		return setup, nil, err
	}
	store := call.Store(setup.Config.Place)
	store.Notify = report.Warn
	root, found := store.FindProject(setup.Config.Dir)
	if !found {
		root = cmp.Or(setup.Config.ProjectRoot, setup.Config.Dir)
	}
	project, err := setup.Checkpoints(store, root)
	return setup, project, err
}

// loadForRewind does without a policy that does not load: a call may have broken or deleted it.
// So may it the current directory, which the shell still knows by name.
func loadForRewind(c *cli.Context) (call.Setup, error) {
	options, err := policyOptions(c)
	if err != nil {
		return call.Setup{}, err
	}
	if _, err := os.Getwd(); err != nil {
		options.Dir = os.Getenv("PWD")
	}
	setup, err := call.Load(options)
	if err == nil || namesPolicy(c) {
		return setup, err
	}
	place, err := dirs.NewPlace(options.Dir, nil)
	return call.NewSetup(config.Empty(place)), err
}

func rewindRequest(c *cli.Context, dir string) (r snapshot.RewindRequest, err error) {
	r = snapshot.RewindRequest{To: snapshot.Last, Dir: dir, DryRun: c.Bool("dry-run"), Force: c.Bool("force")}
	if first := c.Args().First(); c.NArg() > 0 && first != "last" {
		if r.To, err = strconv.Atoi(first); err != nil || r.To < 1 {
			return r, usageError(c, fmt.Errorf("%q is neither a call's number nor last; paths come after one of those", first))
		}
	}
	for _, name := range c.Args().Tail() {
		// The last name is not followed: it may be a link that a call made.
		parent, base := filepath.Split(filepath.Clean(name))
		resolved, err := pathcheck.Resolve(dir, cmp.Or(parent, "."))
		if err != nil {
			return r, err
		}
		r.Paths = append(r.Paths, filepath.Join(resolved, base))
	}
	return r, nil
}

// listedCalls is how many fit on a screen or two.
const listedCalls = 20

func listCalls(c *cli.Context, project *snapshot.Checkpoints) error {
	if c.Bool("force") || c.Bool("dry-run") {
		return usageError(c, errors.New("name a call, by its number or as last"))
	}
	since, err := logTime(c, "since")
	if err != nil {
		return err
	}
	limit := c.Int("limit")
	if limit < 0 {
		return errors.New("--limit is negative")
	}
	if !c.IsSet("limit") && !c.Bool("json") {
		limit = listedCalls
	}
	records, more, err := project.Recent(since, limit)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(os.Stdout, records)
	case len(records) == 0 && c.IsSet("since"):
		report.Warn("no call has changed this project since " + since.Local().Format(time.DateTime))
	case len(records) == 0:
		report.Warn("no call that changed this project is on record; `shellguard doctor` says whether checkpoints are on")
	}
	out := bufio.NewWriter(os.Stdout)
	for _, r := range records {
		fmt.Fprintf(out, "%4d  %s  %s%s\n      %s\n", r.Number, r.Time.Local().Format(time.DateTime), firstLine(r.Command), marks(r), r.Summary())
	}
	if more > 0 {
		fmt.Fprintf(out, "And %d more; --limit 0 lists them all.\n", more)
	}
	return out.Flush()
}

func firstLine(command string) string {
	const longest = 100
	line, _, _ := strings.Cut(command, "\n")
	if line = strings.ToValidUTF8(line[:min(len(line), longest)], ""); line != command {
		line += " …"
	}
	return report.Escape(line)
}

func marks(r *snapshot.Record) (text string) {
	if r.Rewound {
		text += "  (rewound)"
	}
	if r.Worktree != "" {
		text += "  (in the worktree " + r.Worktree.String() + ")"
	}
	if r.Interim {
		text += "  (versions that came and went during the call)"
	}
	if r.Unconfirmed {
		text += "  (its end was not seen, so some changes may be yours)"
	}
	return text
}
