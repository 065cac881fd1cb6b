package harness

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// Copilot is GitHub Copilot CLI. A hook that is registered as PreToolUse, with
// a capital, gets Claude Code's dialect in place of its own.
var Copilot = Harness{
	Files: &harnessfiles.Copilot, Title: "Copilot CLI",
	Abilities: Abilities{Asks: true, Approves: true, Rewrites: true, Replaces: true},
	Protocol: Protocol{
		Events:      []string{"PreToolUse"},
		AfterEvents: []string{"postToolUse", "postToolUseFailure"},
		NoticeKey:   "additionalContext",
		RanEvents:   []string{"postToolUse"},
		Tools: []Tool{
			{Names: "web_fetch WebFetch", Fetches: "url"},
			{Names: "bash Bash", Command: "command"},
			{Names: "powershell", Foreign: true},
			{Names: "view Read", Reads: "path"},
			{Names: "create edit str_replace_editor Write Edit", Writes: "path"},
			{Names: "apply_patch", Patch: "input"},
			{Names: "grep rg Grep", Searches: "paths path", Filters: "glob", Search: &claudeSearch},
			{Names: "glob Glob", Searches: "paths path", Globs: "pattern"},
		},
		Decode:       decodeCopilot,
		Encode:       encodeCopilot,
		EncodeResult: func(result jsontext.Value) map[string]any { return map[string]any{"modifiedResult": result} },
		trial:        copilotTrial,
		reply:        replyKeys{decision: "permissionDecision", reason: "permissionDecisionReason", input: "modifiedArgs"},
	},
	Layout: Layout{
		OwnsFile: true, HasVersion: true,
		Entries: func(command string, _ bool) []Entry {
			return []Entry{{"preToolUse", []Setting{{"type", "command"}, {"bash", command}, {"timeoutSec", TimeoutSeconds}}}}
		},
		RewritingEvents: []string{"preToolUse", "PreToolUse"},
		OtherHooks:      []string{"hooks/*.json", "installed-plugins/*/*/hooks.json", "installed-plugins/*/*/hooks/hooks.json", "../.claude/settings*.json"},
		Switches:        []Setting{{"disableAllHooks", true}},
		Next:            "Restart Copilot CLI.",
		NextInProject:   "Copilot CLI skips a project's hooks until the folder is trusted.",
	},
}

func decodeCopilot(payload jsonobject.Object) (Call, error) {
	if payload.Get("tool_name") != nil {
		c, err := decodeCommon(payload)
		if c.Event == "" {
			c.Event = "PreToolUse"
		}
		return c, err
	}
	c := Call{Input: payload.Get("toolArgs")}
	err := cmp.Or(
		payload.Text("sessionId", &c.Session), payload.Text("toolName", &c.Tool),
		payload.Text("cwd", &c.Dir),
	)
	c.Root = c.Dir
	if payload.Get("toolResult") != nil { // its own dialect names no event
		c.Result = payload.Get("toolResult")
		result, _ := payload.Object("toolResult")
		c.Event, c.MayNotHaveRun = "postToolUse", string(result.Get("resultType")) != `"success"`
	} else if payload.Get("error") != nil {
		c.Event, c.MayNotHaveRun = "postToolUseFailure", true
	}
	return c, err
}

func encodeCopilot(c Call, a Answer) any {
	a.Notice = "" // it has no field for one
	if c.Event != "" || a.silent() {
		return encodeClaude(c, a)
	}
	output := a.permission()
	if a.Input != nil {
		output["modifiedArgs"] = a.Input
	}
	return output
}

func copilotTrial(t Trial, isOver bool) map[string]any {
	payload := map[string]any{"sessionId": TrialSession, "cwd": t.Dir, "toolName": "bash", "toolArgs": t.input()}
	if isOver {
		payload["toolResult"] = map[string]any{"resultType": "success"}
	}
	return payload
}
