package hook

import (
	"cmp"
	"os"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
)

// Claude is Claude Code. Copilot CLI and Cursor may run its hooks too, with
// their own names for a path and for the shell.
var Claude = Harness{
	Files: &harnessfiles.Claude, Title: "Claude Code",
	Abilities:   Abilities{Asks: true, Approves: true, Rewrites: true, KeepsDir: true},
	events:      []string{"PreToolUse", "preToolUse"},
	AfterEvents: []string{"PostToolUse", "PostToolUseFailure"},
	ranEvents:   []string{"PostToolUse", "PostToolUseFailure"},
	tools:       claudeTools,
	decode:      decodeClaude,
	encode:      encodeClaude,
	trial:       commonTrial("Bash", "PreToolUse", "PostToolUse"),
}

var claudeTools = []tool{
	{names: "Bash", command: "command"},
	{names: "Monitor", command: "command", instead: "ws"},
	{names: "Shell", command: "command", dir: "working_directory"},
	{names: "PowerShell", foreign: true},
	{names: "Read", reads: "file_path path"},
	{names: "Write Edit MultiEdit", writes: "file_path path"},
	{names: "NotebookEdit", writes: "notebook_path"},
	{names: "Grep", searches: "path paths", filters: "glob"},
	{names: "EnterWorktree", writes: "path", makes: ".claude/worktrees"},
	{names: "WebFetch", fetches: "url"},
	{names: "Glob", searches: "path paths", globs: "pattern"},
}

func decodeClaude(payload object) (toolCall, error) {
	c, err := decodeCommon(payload)
	// The payload's directory follows the model's cd.
	c.root = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), c.dir)
	if c.event == "preToolUse" { // Cursor's spelling
		c.lacks = Abilities{Asks: true, Rewrites: true}
	}
	if string(payload.get("permission_mode")) == `"plan"` { // the user has asked that nothing change yet
		c.lacks.Approves = true
	}
	// Only the user may let a command out of Claude Code's own sandbox.
	if input, _ := parseObject(c.input); string(input.get("dangerouslyDisableSandbox")) == "true" {
		c.lacks.Approves = true
	}
	return c, err
}

// decodeCommon reads the fields that most harnesses took over from Claude Code.
func decodeCommon(payload object) (toolCall, error) {
	c := toolCall{input: payload.get("tool_input")}
	err := payload.texts(field{"hook_event_name", &c.event}, field{"session_id", &c.session}, field{"tool_name", &c.tool}, field{"cwd", &c.dir})
	_ = payload.texts(field{"tool_use_id", &c.id}) // the input then stands in for it
	c.root = c.dir
	return c, err
}

func encodeClaude(_ toolCall, a answer) any {
	if a.silent() {
		return a.withNotice(nil)
	}
	output := a.permission()
	output["hookEventName"] = "PreToolUse"
	if a.input != nil {
		output["updatedInput"] = a.input
	}
	return a.withNotice(map[string]any{"hookSpecificOutput": output})
}
