package harness

import (
	"cmp"
	_ "embed" // for the plugin
	"strings"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// OpenCode has plugins in place of hooks. The one that shellguard installs
// sends its own arguments as {ctx, input, output}, and acts on the answer.
var OpenCode = Harness{
	Files: &harnessfiles.OpenCode, Title: "OpenCode",
	Abilities: Abilities{Rewrites: true},
	Protocol: Protocol{
		NoticeKey:   "notice",
		AfterEvents: []string{"tool.execute.after"},
		Tools: []Tool{
			{Names: "webfetch", Fetches: "url"},
			{Names: "bash", Command: "command", Dir: "workdir"},
			{Names: "read", Reads: "filePath path"},
			{Names: "write edit multiedit", Writes: "filePath path"},
			{Names: "apply_patch patch", Patch: "patchText"},
			{Names: "list", Searches: "path"},
			{Names: "grep", Searches: "path", Filters: "include", Search: &Search{Pattern: "pattern", Excludes: "include"}},
			{Names: "glob", Searches: "path", Globs: "pattern"},
		},
		Decode: decodeOpenCode,
		Encode: func(_ Call, a Answer) any {
			switch {
			case a.Decision != policy.Allow:
				return map[string]any{"decision": "deny", "reason": a.Reason}
			case a.Input != nil:
				return map[string]any{"args": a.Input}
			}
			return nil
		},
		trial: openCodeTrial,
		reply: replyKeys{decision: "decision", reason: "reason", input: "args"},
	},
	Layout: Layout{
		Plugin:       openCodePlugin,
		FormerPlugin: "a5838813bd7e0a710589d5d3296e76e348ec407e5df29a367a5541c133e09d2f",
		Examine: func(e *Examination) {
			if pure := e.Place.Getenv("OPENCODE_PURE"); pure == "1" || strings.EqualFold(pure, "true") {
				e.AddSwitch("the environment", "OPENCODE_PURE")
			}
		},
		Next: "Restart OpenCode. It skips plugins under --pure.",
	},
	Permissions: importer.Format{
		Files: &harnessfiles.OpenCode, Read: readOpenCode,
		User:    []string{"opencode.json*"},
		Project: []string{"opencode.json*", ".opencode/opencode.json*"},
	},
}

//go:embed opencode.js
var openCodePlugin string

func decodeOpenCode(payload jsonobject.Object) (c Call, err error) {
	context, contextErr := payload.Object("ctx")
	input, inputErr := payload.Object("input")
	output, outputErr := payload.Object("output")
	if err := cmp.Or(contextErr, inputErr, outputErr); err != nil {
		return c, err
	}
	err = cmp.Or(
		payload.Text("event", &c.Event), context.Text("directory", &c.Dir),
		input.Text("tool", &c.Tool), input.Text("sessionID", &c.Session), input.Text("callID", &c.ID),
	)
	c.Root, c.Input = c.Dir, output.Get("args")
	return c, err
}

func openCodeTrial(t Trial, isOver bool) map[string]any {
	payload := map[string]any{
		"ctx":    map[string]any{"directory": t.Dir},
		"input":  map[string]any{"tool": "bash", "sessionID": TrialSession, "callID": t.ID},
		"output": map[string]any{"args": t.input()},
	}
	if isOver {
		payload["event"] = "tool.execute.after"
	}
	return payload
}
