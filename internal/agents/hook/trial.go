package hook

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A Trial is a call of the shell tool that shellguard makes up, to see an installed hook work.
type Trial struct{ Command, Dir, ID string }

const trialSession = "shellguard-setup"

// Before returns the payload with which the harness would put the call to its hook.
func (h *Harness) Before(t Trial) []byte { return jsonobject.Marshal(h.trial(t, false)) }

// After returns the payload that says that the call is over, or nil if the harness sends none.
func (h *Harness) After(t Trial) []byte {
	if h.AfterEvents == nil {
		return nil
	}
	return jsonobject.Marshal(h.trial(t, true))
}

// commonTrial is the inverse of decodeCommon.
func commonTrial(tool, before, after string) func(Trial, bool) map[string]any {
	return func(t Trial, isOver bool) map[string]any {
		payload := map[string]any{
			"hook_event_name": before, "session_id": trialSession, "cwd": t.Dir,
			"tool_name": tool, "tool_use_id": t.ID, "tool_input": t.input(),
		}
		if isOver {
			payload["hook_event_name"] = after
		}
		return payload
	}
}

func (t Trial) input() map[string]any { return map[string]any{"command": t.Command} }

// A Reply is a hook's answer, as a harness would take it.
type Reply struct {
	// Decision is Allow if the hook has no opinion.
	Decision policy.Decision
	Reason   string
	// Command is what to run in place of the call's, or "".
	Command string
}

// replyFields has every harness's names for the parts of an answer. Its keys match in any case.
type replyFields struct {
	HookSpecificOutput                       *replyFields
	Decision, Permission, PermissionDecision string
	Reason, PermissionDecisionReason         string
	AgentMessage                             string `json:"agent_message"`
	Args, ModifiedArgs, UpdatedInput         struct{ Command string }
	ToolInput                                struct{ Command string } `json:"tool_input"`
	CursorsInput                             struct{ Command string } `json:"updated_input"`
}

// ReadReply reads what a hook has printed.
func ReadReply(output []byte) (r Reply, err error) {
	var f replyFields
	if len(output) > 0 {
		if err := json.Unmarshal(output, &f); err != nil {
			return r, fmt.Errorf("the hook's answer is not JSON: %w", err)
		}
	}
	if f.HookSpecificOutput != nil {
		f = *f.HookSpecificOutput
	}
	r.Reason = cmp.Or(f.Reason, f.PermissionDecisionReason, f.AgentMessage)
	r.Command = cmp.Or(f.Args, f.ModifiedArgs, f.UpdatedInput, f.ToolInput, f.CursorsInput).Command
	decision := cmp.Or(f.Decision, f.Permission, f.PermissionDecision, policy.Allow.String())
	err = r.Decision.UnmarshalText([]byte(decision))
	return r, err
}
