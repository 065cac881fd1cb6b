package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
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
			"  shellguard log --follow --dir .\n" +
			"  shellguard log --since yesterday --until today --summary\n" +
			"  shellguard log --dir . --grep 'git push' --json",
		Flags: policyFlags(
			&cli.StringFlag{Name: "decision", Usage: "only this `DECISION`: allow, deny or ask"},
			&cli.StringFlag{Name: "via", Usage: "only calls through `NAME`: " + strings.Join(entryPoints(), ", ")},
			&cli.StringFlag{Name: "since", Usage: "only entries after `WHEN`: an age such as 30m or 7d, today, yesterday, a date or a time"},
			&cli.StringFlag{Name: "until", Usage: "only entries before `WHEN`; a day stands for its start"},
			&cli.StringFlag{Name: "session", Usage: "only calls of the session whose `ID` begins so"},
			&cli.StringFlag{Name: "dir", Usage: "only calls in `DIR` or beneath it"},
			&cli.StringFlag{Name: "grep", Usage: "only entries with `TEXT` in the command, a path, a finding or the session"},
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 50, Usage: "show the last `N` entries; 0 for all"},
			boolFlag("follow", "go on showing entries as they come, and a call again when there is more to it", "f"),
			boolFlag("summary", "count the entries that match, and list none"),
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
	if loaded.Text(config.AuditPath) == "" {
		if err := refuseInSandbox(loaded.Place, "the log"); err != nil {
			return err
		}
	}
	store := call.Store(loaded.Place)
	if c.IsSet("dir") {
		q.Dir, err = pathcheck.Resolve(loaded.Dir, c.String("dir"))
	} else if root := store.Find(loaded.Dir); store.Knows(root) {
		q.Dir = root
		if !c.Bool("json") {
			report.Warn("showing only the guarded folder " + root + "; --dir / shows the entries of all")
		}
	}
	if err != nil {
		return err
	}
	if c.Bool("follow") {
		return followLog(loaded, store, q, c.Bool("json"))
	}
	search := func(visit func(logsearch.Item) error) error {
		warnings, err := logsearch.Search(loaded, store, q, visit)
		report.Warn(strings.Join(warnings, "\n"))
		return err
	}
	if c.Bool("summary") {
		return printSummary(search, c.Bool("json"))
	}
	return printLog(search, c.Bool("json"))
}

type logSearch func(visit func(logsearch.Item) error) error

func printLog(search logSearch, asJSON bool) error {
	out, found := bufio.NewWriter(os.Stdout), false
	err := search(func(item logsearch.Item) error {
		found = true
		return printItem(out, item, asJSON)
	})
	if err == nil && !found && !asJSON {
		report.Warn("no entries")
	}
	return cmp.Or(out.Flush(), err)
}

func printItem(out io.Writer, item logsearch.Item, asJSON bool) error {
	if asJSON {
		return printJSON(out, item.Value())
	}
	prefix := item.Time.Local().Format(time.DateTime) + "  "
	for _, line := range item.Lines() {
		if _, err := fmt.Fprintln(out, prefix+report.Escape(line)); err != nil {
			return err
		}
		prefix = "    "
	}
	return nil
}

// followLog prints until it is interrupted, or cannot read or write.
func followLog(loaded *config.Config, store *snapshot.Store, q logsearch.Query, asJSON bool) error {
	const interval = 200 * time.Millisecond
	follower, err := logsearch.NewFollower(loaded, store, q)
	if err != nil {
		return err
	}
	defer follower.Close()
	show := func(item logsearch.Item) error { return printItem(os.Stdout, item, asJSON) }
	warnings, err := follower.Past(show)
	report.Warn(strings.Join(warnings, "\n"))
	for err == nil {
		time.Sleep(interval)
		err = follower.Next(show)
	}
	return err
}

func printSummary(search logSearch, asJSON bool) error {
	var tally logsearch.Tally
	if err := search(tally.Add); err != nil {
		return err
	}
	summary := tally.Summary()
	if asJSON {
		return printJSON(os.Stdout, summary)
	}
	for _, line := range summary.Lines() {
		fmt.Println(report.Escape(line))
	}
	return nil
}

func logQuery(c *cli.Context) (q logsearch.Query, err error) {
	q = logsearch.Query{
		Decision: c.String("decision"), Via: c.String("via"), Text: c.String("grep"), Session: c.String("session"),
		Limit: c.Int("limit"), LimitsBoth: c.IsSet("limit"),
	}
	if c.Bool("summary") && !c.IsSet("limit") {
		q.Limit = 0
	}
	switch {
	case c.NArg() > 0:
		return q, noOperands(c)
	case c.IsSet("decision") && !slices.Contains([]string{"allow", "deny", "ask"}, q.Decision):
		return q, fmt.Errorf("--decision %q is not one of allow, deny, ask", q.Decision)
	case c.IsSet("via") && !slices.Contains(entryPoints(), q.Via):
		return q, fmt.Errorf("--via %q is not one of %s", q.Via, strings.Join(entryPoints(), ", "))
	case c.IsSet("session") && q.Session == "":
		return q, errors.New("--session is empty; --summary lists the sessions")
	case c.Bool("follow") && (c.Bool("summary") || c.IsSet("until")):
		return q, errors.New("--follow has no end, so it goes with neither --summary nor --until")
	case q.Limit < 0:
		return q, errors.New("--limit cannot be negative; 0 shows every entry")
	}
	if q.Since, err = logTime(c, "since"); err != nil {
		return q, err
	}
	if q.Until, err = logTime(c, "until"); err != nil {
		return q, err
	}
	if c.IsSet("until") && !q.Until.After(q.Since) {
		return q, errors.New("--until is not after --since; a day stands for its start, so yesterday ends at --until today")
	}
	return q, nil
}

func logTime(c *cli.Context, flag string) (time.Time, error) {
	if !c.IsSet(flag) {
		return time.Time{}, nil
	}
	when, err := logsearch.ParseTime(c.String(flag), time.Now())
	if err != nil {
		return when, fmt.Errorf("--%s %w", flag, err)
	}
	return when, nil
}

// entryPoints returns what --via takes.
func entryPoints() []string {
	return slices.Concat([]string{"run", "mcp", "hook", "guard", "undo", "new"}, audit.Supervised, strings.Split(harness.Names(), "|"))
}

// logConfig falls back on the defaults if a policy that was not named does
// not load: that is just when calls are refused, and the log is wanted.
func logConfig(c *cli.Context) (*config.Config, error) {
	setup, failure := load(c)
	if failure == nil || namesPolicy(c) {
		return setup.Config, failure
	}
	place, err := dirs.NewPlace("", nil)
	if err == nil {
		report.Warn(failure.Error() + "\nshowing the log in its default place")
	}
	return config.Empty(place), err
}
