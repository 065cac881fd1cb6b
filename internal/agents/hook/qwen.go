package hook

import "github.com/shellguard/shellguard/internal/base/harnessfiles"

// Qwen is Qwen Code. It prompts before it calls the hook, and ignores a rewrite.
var Qwen = Harness{
	Files: &harnessfiles.Qwen, Title: "Qwen Code",
	Abilities:   Abilities{Asks: true},
	events:      []string{"PreToolUse"},
	AfterEvents: []string{"PostToolUse", "PostToolUseFailure"},
	tools: []tool{
		{names: "web_fetch", fetches: "url"},
		{names: "run_shell_command monitor", command: "command", dir: "directory"},
		{names: "read_file", reads: "file_path"},
		{names: "write_file edit", writes: "file_path"},
		{names: "notebook_edit", writes: "notebook_path"},
		{names: "list_directory grep_search", searches: "path", filters: "glob include"},
		{names: "glob", searches: "path", globs: "pattern"},
	},
	trial:  commonTrial("run_shell_command", "PreToolUse", "PostToolUse"),
	decode: decodeCommon,
	encode: encodeClaude,
}
