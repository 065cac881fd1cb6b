package hook

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
)

// snapshotTime is the part of Deadline that a checkpoint may take.
const snapshotTime = Deadline * 5 / 8

// isAfter reports whether the payload tells of a call that is over.
func (h Hook) isAfter(tc harness.Call) bool { return slices.Contains(h.Harness.AfterEvents, tc.Event) }

// end records what a call has changed, and that the person approved it. There is
// nothing left to refuse, and a checkpoint that stays open is settled by the next call.
func (h Hook) end(tc harness.Call) {
	t, known := h.toolFor(tc)
	if !known || h.wraps(tc, t) { // a wrapped run has seen to its own end
		return
	}
	h.Policy.Dir = tc.Root
	if guard, err := call.Load(h.Policy); err == nil {
		one := h.newCall(guard, tc)
		_ = one.End(slices.Contains(h.Harness.RanEvents, tc.Event) && !tc.MayNotHaveRun)
	}
}

func (h Hook) newCall(guard call.Setup, tc harness.Call) *call.Call {
	one := &call.Call{Setup: guard, Caller: h.caller(tc), Folders: tc.Folders, Deadline: h.started.Add(snapshotTime)}
	// Without an id from the harness, a call's two events have only its input in common.
	identity := tc.ID
	if identity == "" {
		identity = canonical(tc.Input)
	}
	one.Pairing = files.Digest([]byte(tc.Session + "\x00" + tc.Tool + "\x00" + identity))
	return one
}

// canonical is the same for one input, however its keys are ordered and spaced.
func canonical(input jsontext.Value) string {
	if text, isString := jsonobject.Unquote(input); isString {
		input = jsontext.Value(text)
	}
	input = input.Clone()
	_ = input.Canonicalize(jsontext.AllowInvalidUTF8(true)) // what is not JSON stays as it is
	return string(input)
}
