package hook

import (
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/policy"
)

// Gemini is Gemini CLI. Without a terminal, an ask ends its session in silence,
// and the payload does not say whether there is one.
var Gemini = Harness{
	Files: &harnessfiles.Gemini, Title: "Gemini CLI",
	Abilities:   Abilities{Rewrites: true},
	events:      []string{"BeforeTool"},
	AfterEvents: []string{"AfterTool"},
	tools: []tool{
		{names: "web_fetch", fetches: "url prompt"},
		{names: "run_shell_command", command: "command", dir: "dir_path"},
		{names: "read_file", reads: "file_path"},
		{names: "write_file", writes: "file_path"},
		{names: "replace", writes: "file_path", guessesWith: "old_string"},
		{names: "list_directory grep_search search_file_content", searches: "dir_path", filters: "include include_pattern"},
		{names: "glob", searches: "dir_path", globs: "pattern"},
		{names: "read_many_files", searches: "dir_path", globs: "include"},
	},
	trial:  commonTrial("run_shell_command", "BeforeTool", "AfterTool"),
	decode: decodeCommon,
	encode: func(_ toolCall, a answer) any {
		switch {
		case a.decision != policy.Allow:
			return a.withNotice(map[string]any{"decision": "deny", "reason": a.reason})
		case a.input != nil:
			output := map[string]any{"hookEventName": "BeforeTool", "tool_input": a.input}
			return a.withNotice(map[string]any{"hookSpecificOutput": output})
		}
		return a.withNotice(nil)
	},
}
