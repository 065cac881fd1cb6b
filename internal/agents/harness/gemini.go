package harness

import (
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// Gemini is Gemini CLI. Without a terminal, an ask ends its session in silence,
// and the payload does not say whether there is one.
var Gemini = Harness{
	Files: &harnessfiles.Gemini, Title: "Gemini CLI",
	Abilities: Abilities{Rewrites: true},
	Protocol: Protocol{
		ShowsNotices: true,
		Events:       []string{"BeforeTool"},
		AfterEvents:  []string{"AfterTool"},
		Tools: []Tool{
			{Names: "web_fetch", Fetches: "url prompt"},
			{Names: "run_shell_command", Command: "command", Dir: "dir_path"},
			{Names: "read_file", Reads: "file_path"},
			{Names: "write_file", Writes: "file_path"},
			{Names: "replace", Writes: "file_path", GuessesWith: "old_string"},
			{Names: "list_directory", Searches: "dir_path"},
			{Names: "grep_search search_file_content", Searches: "dir_path", Filters: "include_pattern include", Search: &geminiSearch},
			{Names: "glob", Searches: "dir_path", Globs: "pattern"},
			{Names: "read_many_files", Searches: "dir_path", Globs: "include", Search: &Search{}},
		},
		Decode: decodeCommon,
		Encode: func(_ Call, a Answer) any {
			switch {
			case a.Decision != policy.Allow:
				return a.withNotice(map[string]any{"decision": "deny", "reason": a.Reason})
			case a.Input != nil:
				output := map[string]any{"hookEventName": "BeforeTool", "tool_input": a.Input}
				return a.withNotice(map[string]any{"hookSpecificOutput": output})
			}
			return a.withNotice(nil)
		},
		trial: commonTrial("run_shell_command", "BeforeTool", "AfterTool"),
		reply: replyKeys{under: "hookSpecificOutput", decision: "decision", reason: "reason", input: "tool_input"},
	},
	Layout: Layout{
		GroupsHandlers: true, TakesComments: true, FailsOpen: true,
		Entries: func(command string, _ bool) []Entry {
			return []Entry{{"BeforeTool", []Setting{{"name", geminiHandler}, {"type", "command"}, {"command", command}, {"timeout", 1000 * TimeoutSeconds}}}}
		},
		RewritingEvents: []string{"BeforeTool"},
		OtherHooks:      []string{"extensions/*/hooks/hooks.json"},
		IsDisabled:      isDisabledInGemini,
		GuardsItself:    isGeminiGuarded,
		Switches:        []Setting{{"hooksConfig.enabled", false}, {"hooksConfig.disabled", geminiHandler}},
		Next:            "Restart Gemini CLI.",
		NextInProject:   "Gemini CLI reads a project's settings only in a trusted folder.",
		Unattended:      "start it with `--approval-mode yolo`",
	},
	Permissions: importer.Format{
		Files: &harnessfiles.Gemini, Read: readGemini,
		User:    []string{"settings.json", "policies/*.toml"},
		Project: []string{".gemini/settings.json", ".gemini/policies/*.toml"},
	},
}

// geminiSearch has no Excludes, since Gemini CLI falls back on git grep where it finds no ripgrep.
var geminiSearch = Search{
	Pattern: "pattern", NoIgnore: "no_ignore",
	ShowsLines: func(input jsonobject.Object) bool { return !input.IsTrue("names_only") },
}

// geminiHandler is what Gemini CLI lists, and disables, the hook by.
const geminiHandler = "shellguard"
