package hook

import (
	"cmp"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// Copilot is GitHub Copilot CLI. A hook that is registered as PreToolUse, with
// a capital, gets Claude Code's dialect in place of its own.
var Copilot = Harness{
	Files: &harnessfiles.Copilot, Title: "Copilot CLI",
	Abilities:   Abilities{Asks: true, Approves: true, Rewrites: true},
	events:      []string{"PreToolUse"},
	AfterEvents: []string{"postToolUse"},
	ranEvents:   []string{"postToolUse"},
	tools: []tool{
		{names: "web_fetch WebFetch", fetches: "url"},
		{names: "bash Bash", command: "command"},
		{names: "powershell", foreign: true},
		{names: "view Read", reads: "path"},
		{names: "create edit str_replace_editor Write Edit", writes: "path"},
		{names: "apply_patch", patch: "input"},
		{names: "grep rg Grep", searches: "paths path", filters: "glob"},
		{names: "glob Glob", searches: "paths path", globs: "pattern"},
	},
	trial:  copilotTrial,
	decode: decodeCopilot,
	encode: encodeCopilot,
}

func decodeCopilot(payload jsonobject.Object) (toolCall, error) {
	if payload.Get("tool_name") != nil {
		c, err := decodeCommon(payload)
		if c.event == "" {
			c.event = "PreToolUse"
		}
		return c, err
	}
	c := toolCall{input: payload.Get("toolArgs")}
	err := cmp.Or(
		payload.Text("sessionId", &c.session), payload.Text("toolName", &c.tool),
		payload.Text("cwd", &c.dir),
	)
	c.root = c.dir
	if payload.Get("toolResult") != nil { // its own dialect names no event
		result, _ := payload.Object("toolResult")
		c.event, c.mayNotHaveRun = "postToolUse", string(result.Get("resultType")) != `"success"`
	}
	return c, err
}

func encodeCopilot(c toolCall, a answer) any {
	a.notice = "" // it has no field for one
	if c.event != "" || a.silent() {
		return encodeClaude(c, a)
	}
	output := a.permission()
	if a.input != nil {
		output["modifiedArgs"] = a.input
	}
	return output
}

func copilotTrial(t Trial, isOver bool) map[string]any {
	payload := map[string]any{"sessionId": trialSession, "cwd": t.Dir, "toolName": "bash", "toolArgs": t.input()}
	if isOver {
		payload["toolResult"] = map[string]any{"resultType": "success"}
	}
	return payload
}
