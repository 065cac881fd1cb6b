package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/pathcheck"
)

func init() { register(subcommand{"log", 65, statusUsage, logCommand}) }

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
			&cli.StringFlag{Name: "via", Usage: "only calls through `NAME`: run, mcp, hook, guard, or a harness such as claude"},
			&cli.StringFlag{Name: "since", Usage: "only entries after `WHEN`: an age such as 30m or 7d, a date, or an RFC 3339 time"},
			&cli.StringFlag{Name: "dir", Usage: "only calls in `DIR` or beneath it"},
			&cli.StringFlag{Name: "grep", Usage: "only entries with `TEXT` in the command, a path, a finding or the session"},
			&cli.IntFlag{Name: "limit", Aliases: []string{"n"}, Value: 50, Usage: "show the last `N` entries; 0 for all"},
			boolFlag("json", "print one JSON line an entry"),
		),
		Action: showLog,
	}
}

// A logSource returns its entries that match a query, oldest first. It may
// leave out all but the last q.limit. Each is added by its own file.
type logSource func(q logQuery) ([]logItem, error)

var logSources []logSource

// A logItem is one entry of any source. The entries of all are merged by time.
type logItem struct {
	time  time.Time
	value any // what --json prints
	// lines are the text, still to be escaped. The first follows the time, and the rest are indented.
	lines []string
}

// A logQuery is the flags of "shellguard log". A zero field matches everything.
type logQuery struct {
	settings *settings.Settings

	decision, via, text string
	dir                 string // resolved
	since               time.Time
	limit               int
}

func showLog(c *cli.Context) error {
	q, err := newLogQuery(c)
	if err != nil {
		return err
	}
	var items []logItem
	for _, source := range logSources {
		found, err := source(q)
		if err != nil {
			return err
		}
		items = append(items, latest(found, q.limit)...)
	}
	if !c.IsSet("limit") { // an agent's many calls must not push its run out of sight
		q.limit = 0
	}
	slices.SortStableFunc(items, func(a, b logItem) int { return a.time.Compare(b.time) })
	if len(items) == 0 && !c.Bool("json") {
		warn("no entries")
	}
	out := bufio.NewWriter(os.Stdout)
	for _, item := range latest(items, q.limit) {
		if c.Bool("json") {
			err = errors.Join(err, printJSON(out, item.value))
		} else {
			item.print(out)
		}
	}
	return errors.Join(err, out.Flush())
}

func latest[T any](items []T, limit int) []T {
	if limit == 0 {
		return items
	}
	return items[max(0, len(items)-limit):]
}

func (item logItem) print(out io.Writer) {
	prefix := item.time.Local().Format(time.DateTime) + "  "
	for _, line := range item.lines {
		fmt.Fprintln(out, prefix+report.Escape(line))
		prefix = "    "
	}
}

func newLogQuery(c *cli.Context) (q logQuery, err error) {
	q = logQuery{decision: c.String("decision"), via: c.String("via"), text: c.String("grep"), limit: c.Int("limit")}
	switch {
	case c.NArg() > 0:
		return q, usageError(c, fmt.Errorf("unexpected argument %q", c.Args().First()), false)
	case c.IsSet("decision") && !slices.Contains([]string{"allow", "deny", "ask"}, q.decision):
		return q, fmt.Errorf("--decision %q is not one of allow, deny, ask", q.decision)
	case c.IsSet("via") && !isVia(q.via):
		return q, fmt.Errorf("--via %q is not one of %s, %s", q.via, strings.Join(entryPoints, ", "), harness.Names())
	case q.limit < 0:
		return q, errors.New("--limit cannot be negative; 0 shows every entry")
	}
	if c.IsSet("since") {
		if q.since, err = parseSince(c.String("since"), time.Now()); err != nil {
			return q, err
		}
	}
	if q.settings, err = logSettings(c); err == nil && c.IsSet("dir") {
		q.dir, err = pathcheck.Resolve(q.settings.Dir, c.String("dir"))
	} else if err == nil {
		if q.dir = guardedRoot(q.settings); q.dir != "" && !c.Bool("json") {
			warn("showing only the guarded folder " + q.dir + "; --dir / shows the entries of all")
		}
	}
	return q, err
}

var entryPoints = []string{"run", "mcp", "hook", "guard", "undo", "new"}

func isVia(name string) bool {
	_, unknown := harness.Named(name)
	return unknown == nil || slices.Contains(entryPoints, name)
}

// logSettings falls back on the defaults if a policy that was not named does
// not load: that is just when calls are refused, and the log is wanted.
func logSettings(c *cli.Context) (*settings.Settings, error) {
	p, err := loadPolicy(c)
	if err == nil {
		return p.Settings(), nil
	}
	if c.IsSet("policy") || c.IsSet("preset") || c.IsSet("flow") {
		return nil, err
	}
	warn(err.Error() + "\nshowing the log in its default place")
	place, err := settings.NewPlace("", nil)
	return audit.DefaultSettings(place), err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if when, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is neither an age such as 30m or 7d, nor a date such as 2026-01-31", text)
}
