package logsearch

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// Totals count calls, but for Runs, which are the workspace guard's.
type Totals struct {
	First       time.Time `json:"first,omitzero"`
	Last        time.Time `json:"last,omitzero"`
	Calls       int       `json:"calls"`
	Allow       int       `json:"allow"`
	Ask         int       `json:"ask"`
	Deny        int       `json:"deny"`
	Approved    int       `json:"approved"`
	NotEnforced int       `json:"not_enforced"`
	// Ended have a known exit status, and Failed one that is not 0.
	Ended  int `json:"ended"`
	Failed int `json:"failed"`
	Runs   int `json:"runs"`
}

// A Summary says what many items amount to. Its lists have the most frequent first.
type Summary struct {
	Totals
	Sessions    []Count `json:"sessions"`
	Directories []Count `json:"directories"`
	Programs    []Count `json:"programs"`
	Files       []Count `json:"files"` // that a file tool was let change
	Findings    []Count `json:"findings"`
}

// A Count is the number of calls that have something.
type Count struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
}

// A Tally builds a [Summary]. The zero value is ready.
type Tally struct {
	totals                                           Totals
	sessions, directories, programs, files, findings counter
}

// Add counts an item. It never fails, and has the form that [Search] takes.
func (t *Tally) Add(item Item) error {
	if t.totals.First.IsZero() || item.Time.Before(t.totals.First) {
		t.totals.First = item.Time
	}
	if item.Time.After(t.totals.Last) {
		t.totals.Last = item.Time
	}
	if item.Run != nil {
		t.totals.Runs++
		return nil
	}
	call := item.Call
	t.totals.add(call)
	t.sessions.add(call.Session)
	t.directories.add(call.Dir)
	t.programs.add(programsIn(call.Command)...)
	t.files.add(changedFiles(call)...)
	var causes []string
	for _, finding := range call.Findings {
		causes = append(causes, strings.TrimSpace(string(finding.Code)+" "+finding.Subject))
	}
	t.findings.add(causes...)
	return nil
}

func (t *Totals) add(call *LoggedCall) {
	count := func(total *int, holds bool) {
		if holds {
			*total++
		}
	}
	t.Calls++
	count(&t.Allow, call.Decision == policy.Allow)
	count(&t.Ask, call.Decision == policy.Ask)
	count(&t.Deny, call.Decision == policy.Deny)
	count(&t.Approved, call.Approved)
	count(&t.NotEnforced, call.Decision != policy.Allow && call.isOnlyReported())
	count(&t.Ended, call.ExitCode != nil)
	count(&t.Failed, call.ExitCode != nil && *call.ExitCode != 0)
}

func programsIn(command string) (names []string) {
	script, err := parser.Parse(command, parser.Bash)
	if err != nil {
		return nil // what was refused or cut short is logged too
	}
	for _, simple := range script.Commands() {
		if len(simple.Words) > 0 && simple.Words[0].Literal {
			names = append(names, path.Base(simple.Words[0].Value))
		}
	}
	return names
}

func changedFiles(call *LoggedCall) (paths []string) {
	if call.Decision != policy.Allow && !call.Approved && !call.isOnlyReported() {
		return nil
	}
	for _, file := range call.Files {
		if file.Access != "read" {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Summary returns what has been added so far.
func (t *Tally) Summary() Summary {
	return Summary{
		Totals: t.totals, Sessions: t.sessions.ranked(), Directories: t.directories.ranked(),
		Programs: t.programs.ranked(), Files: t.files.ranked(), Findings: t.findings.ranked(),
	}
}

type counter map[string]int

// add counts one call, once for each distinct name.
func (c *counter) add(names ...string) {
	if *c == nil {
		*c = counter{}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			(*c)[strings.Clone(name)]++ // a part of a command would keep all of it in memory
		}
	}
}

func (c *counter) ranked() []Count {
	counts := []Count{}
	for _, name := range slices.Sorted(maps.Keys(*c)) {
		counts = append(counts, Count{name, (*c)[name]})
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Calls, a.Calls) })
	return counts
}

// Lines returns the summary as text, still to be escaped.
func (s Summary) Lines() []string {
	lines := []string{fmt.Sprintf("Calls: %d (%d allow, %d ask, %d deny)", s.Calls, s.Allow, s.Ask, s.Deny)}
	addIf := func(holds bool, format string, args ...any) {
		if holds {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	addIf(!s.First.IsZero(), "From %s to %s", s.First.Local().Format(time.DateTime), s.Last.Local().Format(time.DateTime))
	addIf(s.Approved > 0, "Approved: %d", s.Approved)
	addIf(s.NotEnforced > 0, "Reported, and not enforced: %d", s.NotEnforced)
	addIf(s.Ended > 0, "Failed: %d of the %d whose exit status is known", s.Failed, s.Ended)
	addIf(s.Runs > 0, "Guarded runs: %d", s.Runs)
	return slices.Concat(lines,
		section("Sessions", s.Sessions), section("Directories", s.Directories), section("Programs", s.Programs),
		section("Files that tools changed", s.Files), section("Findings", s.Findings))
}

func section(title string, counts []Count) []string {
	const most = 10
	if len(counts) == 0 {
		return nil
	}
	lines := []string{"", title}
	for _, count := range counts[:min(len(counts), most)] {
		lines = append(lines, fmt.Sprintf("%7d  %s", count.Calls, count.Name))
	}
	if len(counts) > most {
		lines = append(lines, fmt.Sprintf("  (%d in all; --json shows them)", len(counts)))
	}
	return lines
}
