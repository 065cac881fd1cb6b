package harness

import (
	"cmp"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// Claude is Claude Code. Copilot CLI and Cursor may run its hooks too, with
// their own names for a path and for the shell.
var Claude = Harness{
	Files: &harnessfiles.Claude, Title: "Claude Code",
	ShellVariable: "CLAUDE_CODE_SHELL",
	Abilities:     Abilities{Asks: true, Approves: true, Rewrites: true, Replaces: true, KeepsDir: true},
	Prefix:        &claudePrefix,
	Sandbox:       &claudeSandbox,
	Protocol: Protocol{
		ShowsNotices: true,
		Events:       []string{"PreToolUse", "preToolUse"},
		AfterEvents:  []string{"PostToolUse", "PostToolUseFailure"},
		RanEvents:    []string{"PostToolUse", "PostToolUseFailure"},
		PromptEvent:  "PermissionRequest",
		Tools: []Tool{
			{Names: "Bash", Command: "command"},
			{Names: "Monitor", Command: "command", Instead: "ws"},
			{Names: "Shell", Command: "command", Dir: "working_directory"},
			{Names: "PowerShell", Foreign: true},
			{Names: "Read", Reads: "file_path path"},
			{Names: "Write Edit MultiEdit", Writes: "file_path path"},
			{Names: "NotebookEdit", Writes: "notebook_path"},
			{Names: "Grep", Searches: "path paths", Filters: "glob", Search: &claudeSearch},
			{Names: "EnterWorktree", Writes: "path", Makes: ".claude/worktrees"},
			{Names: "WebFetch", Fetches: "url"},
			{Names: "Glob", Searches: "path paths", Globs: "pattern"},
		},
		Decode: decodeClaude,
		Encode: encodeClaude,
		EncodeResult: func(result jsontext.Value) map[string]any {
			return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": "PostToolUse", "updatedToolOutput": result}}
		},
		trial: commonTrial("Bash", "PreToolUse", "PostToolUse"),
		reply: claudeReply,
	},
	Layout: Layout{
		GroupsHandlers: true, FailClosedKey: "onFailure", FailsOpen: true,
		Entries:         claudeEntries,
		RewritingEvents: []string{"PreToolUse", "PermissionRequest"},
		OtherHooks:      []string{"plugins/cache/*/*/*/hooks/*.json", "plugins/cache/*/*/*/.claude-plugin/plugin.json"},
		Switches:        []Setting{{"disableAllHooks", true}, {"allowManagedHooksOnly", true}},
		Examine:         examineClaudeSandbox,
		Next:            "Restart Claude Code. It skips hooks under --bare and --safe-mode.",
	},
	Permissions: importer.Format{
		Files: &harnessfiles.Claude, Read: readClaude, UsersOwn: claudeSandbox.UsersOwn,
		User:    []string{"settings.json"},
		Project: []string{".claude/settings.json", ".claude/settings.local.json"},
	},
}

func decodeClaude(payload jsonobject.Object) (Call, error) {
	c, err := decodeCommon(payload)
	// The payload's directory follows the model's cd.
	c.Root = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), c.Dir)
	if c.Event == "preToolUse" { // Cursor's spelling
		c.lacks = Abilities{Asks: true, Rewrites: true, Replaces: true}
	}
	if payload.Get("timestamp") != nil { // Copilot CLI's field
		c.lacks.Replaces = true
	}
	c.Result = payload.Get("tool_response")
	if string(payload.Get("permission_mode")) == `"plan"` { // the user has asked that nothing change yet
		c.lacks.Approves = true
	}
	input, _ := jsonobject.Parse(c.Input)
	c.MayStillStart = c.Tool == "Monitor" || input.IsTrue("run_in_background")
	// Only the user may let a command out of Claude Code's own sandbox.
	if input.IsTrue("dangerouslyDisableSandbox") {
		c.lacks.Approves, c.LeavesSandbox = true, true
	}
	asksAboutHosts := slices.Contains([]string{`"default"`, `"acceptEdits"`, `"plan"`, `"dontAsk"`}, string(payload.Get("permission_mode")))
	c.AsksAboutPages = func(place dirs.Place) bool { return asksAboutHosts && !claudeFetchesAnyPage(place) }
	c.OpensHostsUnasked = !asksAboutHosts || input.Get("allowed_domains") != nil
	return c, err
}

// claudeSettings returns the user's file and then the project's two, each of which overrides those before it.
func claudeSettings(place dirs.Place) []string {
	return []string{harnessfiles.Claude.Dir(place) + "/settings.json", place.Abs(".claude/settings.json"), place.Abs(".claude/settings.local.json")}
}

func claudeFetchesAnyPage(place dirs.Place) bool {
	isForAnyPage := func(rule jsonedit.Node) bool { return rule.Text() == "WebFetch" || rule.Text() == "WebFetch(domain:*)" }
	return slices.ContainsFunc(claudeSettings(place), func(file string) bool {
		return slices.ContainsFunc(readJSON(file).Field("permissions", "allow").Elements(), isForAnyPage)
	})
}

func encodeClaude(_ Call, a Answer) any {
	if a.silent() {
		return a.withNotice(nil)
	}
	output := a.permission()
	output["hookEventName"] = "PreToolUse"
	if a.Input != nil {
		output["updatedInput"] = a.Input
	}
	return a.withNotice(map[string]any{"hookSpecificOutput": output})
}

var claudeReply = replyKeys{under: "hookSpecificOutput", decision: "permissionDecision", reason: "permissionDecisionReason", input: "updatedInput"}

func claudeEntries(command string, _ bool) []Entry {
	return []Entry{{"PreToolUse", []Setting{{"type", "command"}, {"command", command}, {"timeout", TimeoutSeconds}, {"onFailure", "block"}}}}
}

// examineClaudeSandbox reads the settings from the lowest to the highest, so that the last word holds.
func examineClaudeSandbox(e *Examination) {
	for _, path := range e.Harness.SettingsFiles(e.Place) {
		switch readJSON(path).Field("sandbox", "enabled").Text() {
		case "true":
			e.OwnSandbox = ownSandboxAdvice + "take sandbox.enabled out of " + path
		case "false":
			e.OwnSandbox = ""
		}
	}
}
