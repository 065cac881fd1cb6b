package logsearch

import (
	"cmp"
	"slices"

	"github.com/shellguard/shellguard/internal/call/audit"
)

// A LoggedCall is all that the log says of one call: its first line, with what the later ones add.
type LoggedCall struct {
	audit.Line
	// OtherCommands are those of later lines that differ, such as a helper that was given credentials.
	OtherCommands []string `json:"other_commands,omitempty"`
	// Lines are as they were written. They tell a proxy's finding from a hook's.
	Lines []audit.Line `json:"-"`
}

func join(lines []audit.Line) *LoggedCall {
	c := &LoggedCall{Line: lines[0], Lines: lines}
	c.Findings = slices.Clip(c.Findings)
	for _, later := range lines[1:] {
		c.Harness, c.Tool = cmp.Or(c.Harness, later.Harness), cmp.Or(c.Tool, later.Tool)
		c.Session, c.Command = cmp.Or(c.Session, later.Session), cmp.Or(c.Command, later.Command)
		c.Approved = c.Approved || later.Approved
		c.Truncated = c.Truncated || later.Truncated
		c.Enforced = cmp.Or(c.Enforced, later.Enforced)
		c.ExitCode = cmp.Or(later.ExitCode, c.ExitCode)
		c.Checkpoint = cmp.Or(later.Checkpoint, c.Checkpoint)
		if c.Env == nil {
			c.Env = later.Env
		}
		// Sharing an id must not hide a command.
		isOther := later.Command != "" && later.Command != c.Command
		if isOther && !slices.Contains(c.OtherCommands, later.Command) {
			c.OtherCommands = append(c.OtherCommands, later.Command)
		}
		// A line without findings, such as the one for the call's end, decides nothing.
		for _, finding := range later.Findings {
			c.Decision = min(c.Decision, later.Decision)
			if !slices.Contains(c.Findings, finding) {
				c.Findings = append(c.Findings, finding)
			}
		}
	}
	return c
}

func (c *LoggedCall) isOnlyReported() bool { return c.Enforced != nil && !*c.Enforced }
