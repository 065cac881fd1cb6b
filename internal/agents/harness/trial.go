package harness

import (
	"cmp"
	"fmt"

	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A Trial is a call of the shell tool that shellguard makes up, to see an installed hook work.
type Trial struct{ Command, Dir, ID string }

// TrialSession is the session of every trial.
const TrialSession = "shellguard-setup"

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
			"hook_event_name": before, "session_id": TrialSession, "cwd": t.Dir,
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

// replyKeys are a harness's names for the parts of its answer to a trial.
type replyKeys struct {
	under                   string // an object that holds the others, if the answer has it
	decision, reason, input string
}

// ReadReply reads what a hook has printed.
func (h *Harness) ReadReply(output []byte) (r Reply, err error) {
	if len(output) == 0 {
		return Reply{Decision: policy.Allow}, nil
	}
	fields, err := jsonobject.Parse(output)
	if err != nil {
		return r, fmt.Errorf("the hook's answer cannot be read: %w", err)
	}
	if inner, err := fields.Object(h.reply.under); err == nil {
		fields = inner
	}
	input, _ := fields.Object(h.reply.input) // without one, the command stays
	decision := policy.Allow.String()
	err = cmp.Or(fields.Text(h.reply.decision, &decision), fields.Text(h.reply.reason, &r.Reason), input.Text("command", &r.Command))
	if err == nil {
		err = r.Decision.UnmarshalText([]byte(decision))
	}
	return r, err
}
