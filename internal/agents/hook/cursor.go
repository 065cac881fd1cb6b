package hook

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// Cursor has an event for the shell alone, which can ask, and one for every
// tool, which can rewrite. This adapter follows its documentation.
var Cursor = Harness{
	Files: &harnessfiles.Cursor, Title: "Cursor",
	Abilities: Abilities{Asks: true, Rewrites: true, RewriteUnproven: true},
	events:    []string{"beforeShellExecution", "beforeReadFile", "preToolUse"},
	tools: []tool{
		{names: "Shell", command: "command", dir: "working_directory"},
		{names: "Read ReadFile", reads: "file_path path"},
		{names: "Write", writes: "file_path path"},
		{names: "Delete", removes: "file_path path"},
		{names: "Grep", searches: "file_path path", filters: "glob"},
	},
	trial:  cursorTrial,
	decode: decodeCursor,
	encode: encodeCursor,
}

func decodeCursor(payload jsonobject.Object) (toolCall, error) {
	c, err := decodeCommon(payload)
	roots, rootsErr := payload.List("workspace_roots")
	if err = errors.Join(err, rootsErr, payload.Text("conversation_id", &c.session)); err != nil {
		return c, err
	}
	switch c.lacks.Asks = true; {
	case c.event == "beforeReadFile":
		c.tool, c.input = "Read", jsonobject.Marshal(jsonobject.Object{"file_path": payload["file_path"]})
	case c.event == "beforeShellExecution" || c.tool == "" && c.event == "":
		c.tool, c.input, c.lacks = "Shell", jsonobject.Marshal(jsonobject.Object{"command": payload["command"]}), Abilities{Rewrites: true}
	}
	if c.root = ""; len(roots) > 0 {
		holding := slices.IndexFunc(roots, func(root string) bool { return pathcheck.Within(filepath.Clean(c.dir), root) })
		c.root = roots[max(0, holding)]
	}
	c.folders = roots
	if c.dir == "" {
		c.dir = c.root
	}
	return c, nil
}

// encodeCursor always prints: with failClosed, Cursor takes silence for a failure.
func encodeCursor(_ toolCall, a answer) any {
	output := map[string]any{"permission": a.decision}
	switch {
	case a.decision != policy.Allow:
		output["user_message"], output["agent_message"] = a.reason, a.reason
	case !a.judged:
		clear(output)
	case a.input != nil:
		output["updated_input"] = a.input
	}
	return output
}

func cursorTrial(t Trial, _ bool) map[string]any {
	payload := commonTrial("Shell", "preToolUse", "")(t, false)
	payload["workspace_roots"] = []string{t.Dir}
	return payload
}
