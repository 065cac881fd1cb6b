package hook

import (
	"cmp"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// OpenCode has plugins in place of hooks. The one that shellguard installs
// sends its own arguments as {ctx, input, output}, and acts on the answer.
var OpenCode = Harness{
	Files: &harnessfiles.OpenCode, Title: "OpenCode",
	Abilities:   Abilities{Rewrites: true},
	AfterEvents: []string{"tool.execute.after"},
	tools: []tool{
		{names: "webfetch", fetches: "url"},
		{names: "bash", command: "command", dir: "workdir"},
		{names: "read", reads: "filePath path"},
		{names: "write edit multiedit", writes: "filePath path"},
		{names: "apply_patch patch", patch: "patchText"},
		{names: "grep list", searches: "path", filters: "include"},
		{names: "glob", searches: "path", globs: "pattern"},
	},
	trial:  openCodeTrial,
	decode: decodeOpenCode,
	encode: func(_ toolCall, a answer) any {
		switch {
		case a.decision != policy.Allow:
			return map[string]any{"decision": "deny", "reason": a.reason}
		case a.input != nil:
			return map[string]any{"args": a.input}
		}
		return nil
	},
}

func decodeOpenCode(payload jsonobject.Object) (c toolCall, err error) {
	context, contextErr := payload.Object("ctx")
	input, inputErr := payload.Object("input")
	output, outputErr := payload.Object("output")
	if err := cmp.Or(contextErr, inputErr, outputErr); err != nil {
		return c, err
	}
	err = cmp.Or(
		payload.Text("event", &c.event), context.Text("directory", &c.dir),
		input.Text("tool", &c.tool), input.Text("sessionID", &c.session), input.Text("callID", &c.id),
	)
	c.root, c.input = c.dir, output.Get("args")
	return c, err
}

func openCodeTrial(t Trial, isOver bool) map[string]any {
	payload := map[string]any{
		"ctx":    map[string]any{"directory": t.Dir},
		"input":  map[string]any{"tool": "bash", "sessionID": trialSession, "callID": t.ID},
		"output": map[string]any{"args": t.input()},
	}
	if isOver {
		payload["event"] = "tool.execute.after"
	}
	return payload
}
