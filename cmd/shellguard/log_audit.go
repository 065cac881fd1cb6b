package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/audit"
)

func init() { logSources = append(logSources, auditItems) }

func auditItems(q logQuery) ([]logItem, error) {
	path, err := audit.Path(q.settings)
	if err != nil {
		return nil, err
	}
	if !q.settings.Audit.Enabled {
		warn("the policy's [audit] turns the log off, so nothing is being added")
	}
	var entries []audit.Entry
	unread, err := audit.Read(path, func(e audit.Entry) {
		if q.matches(e) {
			entries = latest(append(entries, e), q.limit)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the audit log: %w", err)
	}
	if unread.Damaged > 0 {
		warn(fmt.Sprintf("%s: damaged lines left out: %d", path, unread.Damaged))
	}
	if unread.Newer > 0 {
		warn(fmt.Sprintf("%s: lines from a newer shellguard left out: %d", path, unread.Newer))
	}
	items := make([]logItem, len(entries))
	for i, e := range entries {
		items[i] = logItem{e.Time, e, entryLines(e)}
	}
	return items, nil
}

func (q logQuery) matches(e audit.Entry) bool {
	return !e.Time.Before(q.since) &&
		(q.decision == "" || q.decision == e.Decision.String()) &&
		(q.via == "" || q.via == e.Via || q.via == e.Harness) &&
		(q.dir == "" || strings.HasPrefix(filepath.Clean(e.Dir)+"/", strings.TrimSuffix(q.dir, "/")+"/")) &&
		(q.text == "" || mentions(e, q.text))
}

func mentions(e audit.Entry, text string) bool {
	return strings.Contains(e.Command, text) || strings.Contains(e.Session, text) ||
		slices.ContainsFunc(e.Files, func(f audit.File) bool { return strings.Contains(f.Path, text) }) ||
		slices.ContainsFunc(e.Findings, func(f audit.Finding) bool { return strings.Contains(f.Message+" ["+string(f.Code)+"]", text) })
}

func entryLines(e audit.Entry) []string {
	const mostLines = 5
	lines := []string{fmt.Sprintf("%-5s  %-6s  %s", e.Decision, cmp.Or(e.Harness, e.Via), e.Dir)}
	if e.Approved {
		lines[0] += "  (approved)"
	}
	if e.Command != "" {
		command := strings.Split(strings.TrimRight(e.Command, "\n"), "\n")
		prompt := "$ "
		for _, line := range command[:min(len(command), mostLines)] {
			lines, prompt = append(lines, prompt+line), "> "
		}
		if len(command) > mostLines {
			lines = append(lines, fmt.Sprintf("(%d lines in all; --json shows them)", len(command)))
		}
	}
	for _, file := range e.Files {
		lines = append(lines, file.Access+" "+file.Path)
	}
	for _, finding := range e.Findings {
		lines = append(lines, fmt.Sprintf("%s [%s]", finding.Message, finding.Code))
	}
	return lines
}
