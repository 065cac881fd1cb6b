package harness

import (
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
)

// Qwen is Qwen Code. It prompts before it calls the hook, and ignores a rewrite.
var Qwen = Harness{
	Files: &harnessfiles.Qwen, Title: "Qwen Code",
	Abilities: Abilities{Asks: true},
	Protocol: Protocol{
		Events:      []string{"PreToolUse"},
		AfterEvents: []string{"PostToolUse", "PostToolUseFailure"},
		PromptEvent: "PermissionRequest",
		Tools: []Tool{
			{Names: "web_fetch", Fetches: "url"},
			{Names: "run_shell_command monitor", Command: "command", Dir: "directory"},
			{Names: "read_file", Reads: "file_path"},
			{Names: "write_file edit", Writes: "file_path"},
			{Names: "notebook_edit", Writes: "notebook_path"},
			{Names: "list_directory", Searches: "path"},
			{Names: "grep_search", Searches: "path", Filters: "glob include", Search: &Search{Pattern: "pattern"}},
			{Names: "glob", Searches: "path", Globs: "pattern"},
		},
		Decode: decodeCommon,
		Encode: encodeClaude,
		trial:  commonTrial("run_shell_command", "PreToolUse", "PostToolUse"),
		reply:  claudeReply,
	},
	Layout: Layout{
		GroupsHandlers: true, TakesComments: true, FailsOpen: true,
		Entries: func(command string, _ bool) []Entry { // every version reads a timeout this large as milliseconds
			return []Entry{{"PreToolUse", []Setting{{"type", "command"}, {"command", command}, {"timeout", 1000 * TimeoutSeconds}}}}
		},
		Switches: []Setting{{"disableAllHooks", true}},
		Next:     "Restart Qwen Code.",
	},
}
