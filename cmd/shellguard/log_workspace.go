package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/internal/shellquote"
	"github.com/shellguard/shellguard/internal/workspace"
)

func init() { logSources = append(logSources, workspaceItems) }

// workspaceItems are the guarded runs in the folder that we are in, or that --dir names.
func workspaceItems(q logQuery) (items []logItem, _ error) {
	store, noState := q.settings.WorkspaceStore()
	if noState != nil || q.decision != "" { // a run has no decision
		return nil, nil
	}
	runs, damaged := store.Runs(store.Find(cmp.Or(q.dir, q.settings.Dir)))
	if damaged != nil {
		warn(damaged.Error())
	}
	for _, run := range runs {
		if !run.Started.Before(q.since) && (q.via == "" || q.via == run.Via) && runMentions(run, q.text) {
			items = append(items, logItem{run.Started, run.Report(), runLines(run)})
		}
	}
	return items, nil
}

// guardedRoot returns the guarded folder that we are in, or "".
func guardedRoot(s *settings.Settings) string {
	if store, err := s.WorkspaceStore(); err == nil {
		if root := store.Find(s.Dir); store.Knows(root) {
			return root
		}
	}
	return ""
}

func runMentions(run *workspace.Run, text string) bool {
	for _, change := range run.Changes {
		if strings.Contains(change.Line(), text) {
			return true
		}
	}
	return strings.Contains(strings.Join(run.Program, " ")+"\n"+run.Prompt, text)
}

func runLines(run *workspace.Run) []string {
	const mostChanges = 20
	state := fmt.Sprint("exit ", run.ExitCode())
	if run.Ended.IsZero() {
		state = "not finished"
	} else if run.Recovered {
		state = "cut short, and recovered"
	}
	lines := []string{fmt.Sprintf("run %d  %-6s  %s  (%s)", run.ID, run.Via, run.Root, state)}
	command := "$"
	for _, word := range run.Program {
		command += " " + shellquote.Word(word)
	}
	lines = append(lines, strings.Split(command, "\n")...)
	for line := range strings.Lines(run.Prompt) {
		lines = append(lines, "prompt: "+strings.TrimSuffix(line, "\n"))
	}
	for _, change := range run.Changes[:min(len(run.Changes), mostChanges)] {
		lines = append(lines, change.Line())
	}
	if len(run.Changes) > mostChanges {
		lines = append(lines, fmt.Sprintf("(%d kept and %d reverted in all; `shellguard diff --run %d` shows them)", run.Kept, run.Reverted, run.ID))
	}
	return append(append(lines, run.Notes...), run.Errors...)
}
