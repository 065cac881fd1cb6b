package hook

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

func TestMain(m *testing.M) { fixture.Main(m, "shellguard") }

const testPolicy = `[tools.shell]
allowed_paths = ["{{runtime.cwd}}"]
read_only_paths = ["{{runtime.cwd}}/docs"]
denied_paths = ["**/.env"]
rules = [{command = "git push", decision = "ask"}]
`

// A project is a fixture tree with a user's policy, in which the real binary is called.
type project struct {
	root string
	env  []string
}

func newProject(t testing.TB, policy string) project {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/home/.config/shellguard/policy.toml", policy)
	return project{root, append(fixture.Env(root), "CLAUDE_PROJECT_DIR="+root+"/ws", "TMPDIR="+root+"/conf")}
}

// hook returns the answer to a payload, in which @ROOT@ is the tree's root.
func (p project) hook(t testing.TB, payload string, args ...string) reply {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(fixture.Bin+"/shellguard", append([]string{"hook"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.root+"/ws", p.env, &stderr
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(payload, "@ROOT@", p.root))
	stdout, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("hook %v: %v\n%s", args, err, &stderr)
	}
	return readReply(t, args[0], payload, stdout)
}

// A reply is an answer as its harness understands it.
type reply struct {
	decision, reason string // "" is no opinion
	notice           string
	input            map[string]json.RawMessage
}

// readReply looks only where the harness would, and fails on anything besides.
func readReply(t testing.TB, name, payload string, stdout []byte) (r reply) {
	t.Helper()
	if len(stdout) == 0 && name != "cursor" {
		return r
	}
	var event string
	fields := map[string]any{"systemMessage": &r.notice}
	if key := map[string]string{"copilot": "additionalContext", "cursor": "additional_context", "opencode": "notice"}[name]; key != "" {
		fields = map[string]any{key: &r.notice}
	}
	nested := map[string]any{}
	switch {
	case name == "gemini":
		fields["decision"], fields["reason"] = &r.decision, &r.reason
		nested["hookEventName"], nested["tool_input"] = &event, &r.input
	case name == "opencode":
		fields["decision"], fields["reason"], fields["args"] = &r.decision, &r.reason, &r.input
	case name == "cursor":
		fields["permission"], fields["agent_message"], fields["user_message"], fields["updated_input"] = &r.decision, &r.reason, new(string), &r.input
	case name == "copilot" && !strings.Contains(payload, `"tool_name"`):
		fields["permissionDecision"], fields["permissionDecisionReason"], fields["modifiedArgs"] = &r.decision, &r.reason, &r.input
	default:
		nested["hookEventName"], nested["permissionDecision"], nested["permissionDecisionReason"], nested["updatedInput"] = &event, &r.decision, &r.reason, &r.input
	}
	var inner json.RawMessage
	fields["hookSpecificOutput"] = &inner
	if decodeOnly(t, stdout, fields); inner != nil {
		if decodeOnly(t, inner, nested); (event == "BeforeTool") != (name == "gemini") || event != "BeforeTool" && event != "PreToolUse" {
			t.Fatalf("the wrong event in %s", stdout)
		}
	}
	return r
}

func decodeOnly(t testing.TB, text []byte, into map[string]any) {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	for key, value := range fields {
		if into[key] == nil {
			t.Fatalf("the harness does not know %q in %s", key, text)
		}
		fixture.Must(t, json.Unmarshal(value, into[key]))
	}
}

// shellPayload returns a harness's call of its shell tool from the workspace.
func shellPayload(name, command string) string {
	input := `{"description":"<é>","command":` + string(jsonobject.Marshal(command)) + `,"timeout":12345678901234567890,"more":{"a":[1.0,null]}}`
	switch name {
	case "gemini":
		return `{"hook_event_name":"BeforeTool","cwd":"@ROOT@/ws","tool_name":"run_shell_command","tool_input":` + input + `}`
	case "qwen":
		return `{"hook_event_name":"PreToolUse","cwd":"@ROOT@/ws","tool_name":"run_shell_command","tool_input":` + input + `}`
	case "opencode":
		return `{"ctx":{"directory":"@ROOT@/ws"},"input":{"tool":"bash"},"output":{"args":` + input + `}}`
	case "copilot":
		return `{"cwd":"@ROOT@/ws","toolName":"bash","toolArgs":` + input + `}`
	case "cursor":
		return `{"hook_event_name":"preToolUse","workspace_roots":["@ROOT@/ws"],"tool_name":"Shell","tool_input":` + input + `}`
	}
	return `{"hook_event_name":"PreToolUse","session_id":"s1","cwd":"@ROOT@/ws","tool_name":"Bash","tool_input":` + input + `}`
}
