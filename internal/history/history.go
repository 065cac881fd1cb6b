// Package history answers "shellguard log": the audit log's calls and the
// workspace guard's runs, filtered and merged by time.
package history

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/workspace"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Query selects items. A zero field matches everything.
type Query struct {
	Decision, Via, Text string
	Dir                 string // resolved
	Since               time.Time
	// Limit keeps only the latest of each kind, so that an agent's many calls do not push its run out of sight.
	Limit int
}

// An Item is either a call or a run.
type Item struct {
	Time time.Time
	Call *audit.Entry
	Run  *workspace.Run
}

// Search returns the items that match, oldest first, and warnings about what could not be read.
func Search(c *config.Config, store *workspace.Store, q Query) (items []Item, warnings []string, err error) {
	items, warnings, err = q.calls(c)
	if err != nil {
		return nil, warnings, err
	}
	if q.Decision == "" { // a run has no decision
		runs, damaged := q.runs(store, cmp.Or(q.Dir, c.Dir))
		items = append(items, Latest(runs, q.Limit)...)
		if damaged != nil {
			warnings = append(warnings, damaged.Error())
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return a.Time.Compare(b.Time) })
	return items, warnings, nil
}

// Latest returns the last limit items, or all for 0.
func Latest(items []Item, limit int) []Item {
	if limit == 0 {
		return items
	}
	return items[max(0, len(items)-limit):]
}

func (q Query) calls(c *config.Config) (items []Item, warnings []string, err error) {
	path, err := audit.Path(c)
	if err != nil {
		return nil, nil, err
	}
	if !c.Bool(config.AuditEnabled) {
		warnings = append(warnings, "the policy's [audit] turns the log off, so nothing is being added")
	}
	unread, err := audit.Read(path, func(e audit.Entry) {
		if q.matchesCall(e) {
			items = Latest(append(items, Item{Time: e.Time, Call: &e}), q.Limit)
		}
	})
	if err != nil {
		return nil, warnings, fmt.Errorf("cannot read the audit log: %w", err)
	}
	if unread.Damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: damaged lines left out: %d", path, unread.Damaged))
	}
	if unread.Newer > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: lines from a newer shellguard left out: %d", path, unread.Newer))
	}
	return items, warnings, nil
}

func (q Query) matchesCall(e audit.Entry) bool {
	switch {
	case e.Time.Before(q.Since):
	case q.Decision != "" && q.Decision != e.Decision.String():
	case q.Via != "" && q.Via != e.Via && q.Via != e.Harness:
	case q.Dir != "" && !pathcheck.Within(filepath.Clean(e.Dir), q.Dir):
	default:
		return q.isMentionedIn(callTexts(e))
	}
	return false
}

func callTexts(e audit.Entry) []string {
	texts := []string{e.Command, e.Session}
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
func (q Query) runs(store *workspace.Store, dir string) (items []Item, damaged error) {
	runs, damaged := store.Runs(store.Find(dir))
	for _, run := range runs {
		texts := []string{strings.Join(run.Program, " "), run.Prompt}
		for _, change := range run.Changes {
			texts = append(texts, change.Line())
		}
		isVia := q.Via == "" || q.Via == run.Via
		if isVia && !run.Started.Before(q.Since) && q.isMentionedIn(texts) {
			items = append(items, Item{Time: run.Started, Run: run})
		}
	}
	return items, damaged
}

// ParseTime reads an age such as 30m or 7d, a date, or an RFC 3339 time.
func ParseTime(text string, now time.Time) (time.Time, error) {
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
	return time.Time{}, fmt.Errorf("%q is neither an age such as 30m or 7d, nor a date such as 2026-01-31", text)
}
