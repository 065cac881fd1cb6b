package hook

import (
	"cmp"
	"os"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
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

func decodeClaude(payload jsonobject.Object) (toolCall, error) {
	c, err := decodeCommon(payload)
	// The payload's directory follows the model's cd.
	c.root = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), c.dir)
	if c.event == "preToolUse" { // Cursor's spelling
		c.lacks = Abilities{Asks: true, Rewrites: true}
	}
	if string(payload.Get("permission_mode")) == `"plan"` { // the user has asked that nothing change yet
		c.lacks.Approves = true
	}
	// Only the user may let a command out of Claude Code's own sandbox.
	if input, _ := jsonobject.Parse(c.input); string(input.Get("dangerouslyDisableSandbox")) == "true" {
		c.lacks.Approves = true
	}
	return c, err
}

// decodeCommon reads the fields that most harnesses took over from Claude Code.
func decodeCommon(payload jsonobject.Object) (toolCall, error) {
	c := toolCall{input: payload.Get("tool_input")}
	err := cmp.Or(
		payload.Text("hook_event_name", &c.event), payload.Text("session_id", &c.session),
		payload.Text("tool_name", &c.tool), payload.Text("cwd", &c.dir),
	)
	_ = payload.Text("tool_use_id", &c.id) // the input then stands in for it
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
