package logsearch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/snapshot"
)

// Value returns what stands for the item in JSON.
func (item Item) Value() any {
	if item.Run != nil {
		return item.Run.Report()
	}
	return item.Call
}

// Lines returns the item as text, still to be escaped. The first follows the time.
func (item Item) Lines() []string {
	if item.Run != nil {
		return runLines(item.Run)
	}
	return callLines(item.Call)
}

func findingLine(f audit.Finding) string { return fmt.Sprintf("%s [%s]", f.Message, f.Code) }

func callLines(e *LoggedCall) []string {
	const mostLines = 5
	lines := []string{fmt.Sprintf("%-5s  %-6s  %s", e.Decision, cmp.Or(e.Harness, e.Via), e.Dir)}
	if outcome := e.outcome(); outcome != "" {
		lines[0] += "  (" + outcome + ")"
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
	for _, other := range e.OtherCommands {
		lines = append(lines, "also: "+other)
	}
	for _, file := range e.Files {
		lines = append(lines, file.Access+" "+file.Path)
	}
	for _, finding := range e.Findings {
		lines = append(lines, findingLine(finding))
	}
	return lines
}

func (c *LoggedCall) outcome() string {
	var parts []string
	if c.Approved {
		parts = append(parts, "approved")
	}
	if c.isOnlyReported() {
		parts = append(parts, "not enforced")
	}
	if c.ExitCode != nil {
		parts = append(parts, fmt.Sprint("exit ", *c.ExitCode))
	}
	if c.Checkpoint != 0 {
		parts = append(parts, fmt.Sprint("checkpoint ", c.Checkpoint))
	}
	return strings.Join(parts, ", ")
}

func runLines(run *snapshot.Run) []string {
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
