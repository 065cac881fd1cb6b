// Package logsearch answers "shellguard log": the audit log's calls and the
// workspace guard's runs, filtered and merged by time.
package logsearch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Query selects items. A zero field matches everything.
type Query struct {
	Decision, Via, Text string
	Session             string // or its start
	Dir                 string // resolved
	// Since is included, and Until is not.
	Since, Until time.Time
	// Limit keeps only the latest of each kind, so that an agent's many calls do not push its run out of sight.
	Limit int
	// LimitsBoth has Limit count calls and runs together.
	LimitsBoth bool
}

// An Item is either a call or a run.
type Item struct {
	Time time.Time
	Call *LoggedCall
	Run  *snapshot.Run
}

// Calls visits each call that began at or after since, oldest first, and holds none in memory.
// An error from visit ends it, and is returned. The warnings say what could not be read.
func Calls(c *config.Config, since time.Time, visit func(*LoggedCall) error) (warnings []string, err error) {
	path, err := audit.Path(c)
	if err != nil {
		return nil, err
	}
	if !c.Bool(config.AuditEnabled) {
		warnings = append(warnings, "the policy's [audit] turns the log off, so nothing is being added")
	}
	var stopped error
	unread, err := audit.ReadCalls(path, func(lines []audit.Line) error {
		if !lines[0].Time.Before(since) {
			stopped = visit(join(lines))
		}
		return stopped
	})
	if stopped != nil {
		return warnings, stopped
	}
	if err != nil {
		return warnings, fmt.Errorf("cannot read the audit log: %w", err)
	}
	if unread.Damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: damaged lines left out: %d", path, unread.Damaged))
	}
	if unread.Newer > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: lines from a newer shellguard left out: %d", path, unread.Newer))
	}
	return warnings, nil
}

// Search visits the calls and runs that match, oldest first, in the manner of [Calls].
func Search(c *config.Config, store *snapshot.Store, q Query, visit func(Item) error) (warnings []string, err error) {
	return search(c, store, q, func(*LoggedCall) {}, visit)
}

// search is Search, and shows each call to see, whether or not it matches.
func search(c *config.Config, store *snapshot.Store, q Query, see func(*LoggedCall), visit func(Item) error) (warnings []string, err error) {
	runs, damaged := q.runs(store, cmp.Or(q.Dir, c.Dir))
	var held []Item // with a limit, no call is known to be among the latest until the log ends
	warnings, err = Calls(c, q.Since, func(call *LoggedCall) error {
		see(call)
		item := Item{Time: call.Time, Call: call}
		if !q.matchesCall(call) {
			return nil
		}
		if q.Limit > 0 {
			held = latest(append(held, item), q.Limit)
			return nil
		}
		for ; len(runs) > 0 && runs[0].Time.Before(call.Time); runs = runs[1:] {
			if err := visit(runs[0]); err != nil {
				return err
			}
		}
		return visit(item)
	})
	if damaged != nil {
		warnings = append(warnings, damaged.Error())
	}
	if err != nil {
		return warnings, err
	}
	held = append(held, latest(runs, q.Limit)...)
	slices.SortStableFunc(held, byTime)
	if q.LimitsBoth {
		held = latest(held, q.Limit)
	}
	for _, item := range held {
		if err := visit(item); err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

func byTime(a, b Item) int { return a.Time.Compare(b.Time) }

// latest returns the last limit items, or all for 0.
func latest(items []Item, limit int) []Item {
	if limit == 0 {
		return items
	}
	return items[max(0, len(items)-limit):]
}

func (q Query) covers(when time.Time) bool {
	return !when.Before(q.Since) && (q.Until.IsZero() || when.Before(q.Until))
}

func (q Query) matchesCall(call *LoggedCall) bool {
	cameVia := func(e audit.Line) bool { return q.Via == e.Via || q.Via == e.Harness }
	mentions := func(e audit.Line) bool { return q.isMentionedIn(callTexts(e)) }
	switch {
	case !q.covers(call.Time):
	case q.Decision != "" && q.Decision != call.Decision.String():
	case q.Via != "" && !slices.ContainsFunc(call.Lines, cameVia):
	case !strings.HasPrefix(call.Session, q.Session):
	case q.Dir != "" && !pathcheck.Within(filepath.Clean(call.Dir), q.Dir):
	default:
		return q.Text == "" || slices.ContainsFunc(call.Lines, mentions)
	}
	return false
}

func callTexts(e audit.Line) []string {
	texts := []string{e.Command, e.Session, e.CallID}
	for _, file := range e.Files {
		texts = append(texts, file.Path)
	}
	for _, finding := range e.Findings {
		texts = append(texts, findingLine(finding))
	}
	return texts
}

func (q Query) isMentionedIn(texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, q.Text) })
}

// runs returns those of the guarded folder that holds dir.
func (q Query) runs(store *snapshot.Store, dir string) (items []Item, damaged error) {
	if q.Decision != "" || q.Session != "" { // a run has neither
		return nil, nil
	}
	runs, damaged := store.Runs(store.Find(dir))
	for _, run := range runs {
		texts := []string{strings.Join(run.Program, " "), run.Prompt}
		for _, change := range run.Changes {
			texts = append(texts, change.Line())
		}
		isVia := q.Via == "" || q.Via == run.Via
		if isVia && q.covers(run.Started) && q.isMentionedIn(texts) {
			items = append(items, Item{Time: run.Started, Run: run})
		}
	}
	slices.SortStableFunc(items, byTime)
	return items, damaged
}
