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
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/history"
	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/pathcheck"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name:  "log",
		Usage: "show what was allowed and refused",
		Description: "Shows the latest entries that match every filter, oldest first. In a guarded folder it\n" +
			"shows that folder's entries and runs; --dir / shows the entries of all.\n\n" +
			"Examples:\n" +
			"  shellguard log --decision deny --since 2h\n" +
			"  shellguard log --dir . --grep 'git push' --json",
		Flags: policyFlags(
			&cli.StringFlag{Name: "decision", Usage: "only this `DECISION`: allow, deny or ask"},
			&cli.StringFlag{Name: "via", Usage: "only calls through `NAME`: run, mcp, hook, guard, proxy, credentials, or a harness such as claude"},
			&cli.StringFlag{Name: "since", Usage: "only entries after `WHEN`: an age such as 30m or 7d, a date, or an RFC 3339 time"},
			&cli.StringFlag{Name: "dir", Usage: "only calls in `DIR` or beneath it"},
			&cli.StringFlag{Name: "grep", Usage: "only entries with `TEXT` in the command, a path, a finding or the session"},
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 50, Usage: "show the last `N` entries; 0 for all"},
			boolFlag("json", "print one JSON line an entry"),
		),
		Action: showLog,
	}
}

func showLog(c *cli.Context) error {
	q, err := logQuery(c)
	if err != nil {
		return err
	}
	loaded, err := logConfig(c)
	if err != nil {
		return err
	}
	store := call.Store(loaded.Place)
	if c.IsSet("dir") {
		q.Dir, err = pathcheck.Resolve(loaded.Dir, c.String("dir"))
	} else if root := store.Find(loaded.Dir); store.Knows(root) {
		q.Dir = root
		if !c.Bool("json") {
			warn("showing only the guarded folder " + root + "; --dir / shows the entries of all")
		}
	}
	if err != nil {
		return err
	}
	items, warnings, err := history.Search(loaded, store, q)
	warn(strings.Join(warnings, "\n"))
	if err != nil {
		return err
	}
	if c.IsSet("limit") {
		items = history.Latest(items, q.Limit)
	}
	return printLog(items, c.Bool("json"))
}

func printLog(items []history.Item, asJSON bool) (err error) {
	if len(items) == 0 && !asJSON {
		warn("no entries")
	}
	out := bufio.NewWriter(os.Stdout)
	for _, item := range items {
		if asJSON {
			err = errors.Join(err, printJSON(out, item.Value()))
			continue
		}
		prefix := item.Time.Local().Format(time.DateTime) + "  "
		for _, line := range item.Lines() {
			fmt.Fprintln(out, prefix+report.Escape(line))
			prefix = "    "
		}
	}
	return errors.Join(err, out.Flush())
}

func logQuery(c *cli.Context) (q history.Query, err error) {
	q = history.Query{Decision: c.String("decision"), Via: c.String("via"), Text: c.String("grep"), Limit: c.Int("limit")}
	switch {
	case c.NArg() > 0:
		return q, noOperands(c)
	case c.IsSet("decision") && !slices.Contains([]string{"allow", "deny", "ask"}, q.Decision):
		return q, fmt.Errorf("--decision %q is not one of allow, deny, ask", q.Decision)
	case c.IsSet("via") && !isVia(q.Via):
		return q, fmt.Errorf("--via %q is not one of %s, %s", q.Via, strings.Join(entryPoints, ", "), harness.Names())
	case q.Limit < 0:
		return q, errors.New("--limit cannot be negative; 0 shows every entry")
	case !c.IsSet("since"):
		return q, nil
	}
	q.Since, err = history.ParseTime(c.String("since"), time.Now())
	if err != nil {
		return q, fmt.Errorf("--since %w", err)
	}
	return q, nil
}

var entryPoints = []string{"run", "mcp", "hook", "guard", "undo", "new", "proxy", "credentials"}

func isVia(name string) bool {
	_, unknown := harness.Named(name)
	return unknown == nil || slices.Contains(entryPoints, name)
}

// logConfig falls back on the defaults if a policy that was not named does
// not load: that is just when calls are refused, and the log is wanted.
func logConfig(c *cli.Context) (*config.Config, error) {
	setup, failure := load(c)
	if failure == nil || namesPolicy(c) {
		return setup.Config, failure
	}
	place, err := state.NewPlace("", nil)
	if err == nil {
		warn(failure.Error() + "\nshowing the log in its default place")
	}
	return config.Empty(place), err
}
