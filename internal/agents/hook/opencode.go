package hook

import (
	"errors"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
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

func decodeOpenCode(payload object) (c toolCall, err error) {
	var context, input, output object
	for i, part := range []*object{&context, &input, &output} {
		if *part, err = payload.object([]string{"ctx", "input", "output"}[i]); err != nil {
			return c, err
		}
	}
	err = errors.Join(context.texts(field{"directory", &c.dir}), input.texts(field{"tool", &c.tool}, field{"sessionID", &c.session}))
	err = errors.Join(err, input.texts(field{"callID", &c.id}), payload.texts(field{"event", &c.event}))
	c.root, c.input = c.dir, output.get("args")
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
