package harness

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
	OtherProgram: "cursor-agent",
	Abilities:    Abilities{Asks: true, Rewrites: true, RewriteUnproven: true},
	Protocol: Protocol{
		Events:      []string{"beforeShellExecution", "beforeReadFile", "preToolUse"},
		NoticeKey:   "additional_context",
		AfterEvents: []string{"postToolUse", "postToolUseFailure"},
		Tools: []Tool{
			{Names: "Shell", Command: "command", Dir: "working_directory"},
			{Names: "Read ReadFile", Reads: "file_path path"},
			{Names: "Write", Writes: "file_path path"},
			{Names: "Delete", Removes: "file_path path"},
			{Names: "Grep", Searches: "file_path path", Filters: "glob"},
		},
		Decode: decodeCursor,
		Encode: encodeCursor,
		trial:  cursorTrial,
		reply:  replyKeys{decision: "permission", reason: "agent_message", input: "updated_input"},
	},
	Layout: Layout{
		HasVersion: true, FailClosedKey: "failClosed",
		Entries:         cursorEntries,
		RewritingEvents: []string{"preToolUse"},
		Next:            "Restart Cursor, and see that it refuses a command that the policy denies: this set-up follows its documentation, and has not been tried.",
		NextInProject:   "Cursor reads a project's hooks only if the workspace is trusted.",
	},
}

func decodeCursor(payload jsonobject.Object) (Call, error) {
	c, err := decodeCommon(payload)
	roots, rootsErr := payload.List("workspace_roots")
	if err = errors.Join(err, rootsErr, payload.Text("conversation_id", &c.Session)); err != nil {
		return c, err
	}
	switch c.lacks.Asks = true; {
	case c.Event == "beforeReadFile":
		c.Tool, c.Input = "Read", jsonobject.Marshal(jsonobject.Object{"file_path": payload["file_path"]})
	case c.Event == "beforeShellExecution" || c.Tool == "" && c.Event == "":
		c.Tool, c.Input, c.lacks = "Shell", jsonobject.Marshal(jsonobject.Object{"command": payload["command"]}), Abilities{Rewrites: true}
	}
	if input, _ := jsonobject.Parse(c.Input); c.Tool == "Shell" {
		_ = input.Text("command", &c.ID) // beforeShellExecution has nothing else in common with the call's end
	}
	if c.Event == "postToolUse" || c.Event == "postToolUseFailure" {
		c.MayNotHaveRun = true // its documentation does not say that the input is what finally ran
	}
	if c.Root = ""; len(roots) > 0 {
		holding := slices.IndexFunc(roots, func(root string) bool { return pathcheck.Within(filepath.Clean(c.Dir), root) })
		c.Root = roots[max(0, holding)]
	}
	c.Folders = roots
	if c.Dir == "" {
		c.Dir = c.Root
	}
	return c, nil
}

// encodeCursor always prints: with failClosed, Cursor takes silence for a failure.
func encodeCursor(_ Call, a Answer) any {
	output := map[string]any{"permission": a.Decision}
	switch {
	case a.Decision != policy.Allow:
		output["user_message"], output["agent_message"] = a.Reason, a.Reason
	case !a.Judged:
		clear(output)
	case a.Input != nil:
		output["updated_input"] = a.Input
	}
	return output
}

func cursorTrial(t Trial, isOver bool) map[string]any {
	payload := commonTrial("Shell", "preToolUse", "postToolUse")(t, isOver)
	payload["workspace_roots"] = []string{t.Dir}
	return payload
}

// cursorEntries gives the shell to the event that can ask, unless it must go to the one that can rewrite.
func cursorEntries(command string, wrap bool) []Entry {
	const fileTools = "Read|Write|Delete|Grep"
	handler := []Setting{{"command", command}, {"timeout", TimeoutSeconds}, {"failClosed", true}}
	if wrap {
		return []Entry{{"preToolUse", append(handler, Setting{"matcher", "Shell|" + fileTools})}, {"beforeReadFile", handler}}
	}
	return []Entry{{"beforeShellExecution", handler}, {"preToolUse", append(handler, Setting{"matcher", fileTools})}, {"beforeReadFile", handler}}
}
