package hook

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/sandbox/putback"
	"github.com/shellguard/shellguard/policy"
)

// snapshotTime is the part of Deadline that a checkpoint may take.
const snapshotTime = Deadline * 5 / 8

// isAfter reports whether the payload tells of a call that is over.
func (h Hook) isAfter(tc harness.Call) bool { return slices.Contains(h.Harness.AfterEvents, tc.Event) }

// answerAfter returns what to print once a call is over.
func (h Hook) answerAfter(tc harness.Call) []byte {
	answer := map[string]any{}
	result, isWithheld := h.maskedResult(tc)
	if result != nil {
		answer = h.Harness.EncodeResult(result)
	}
	var notice string
	if !isWithheld { // the deadline may be over
		notice, _ = within(h.Expired, func() (string, error) { return strings.TrimSpace(h.end(tc) + h.putBackNotice(tc)), nil })
	}
	key := h.Harness.NoticeKey
	if h.Harness.ShowsNotices {
		key = "systemMessage"
	}
	if notice != "" && key != "" {
		answer[key] = notice
	}
	if len(answer) == 0 {
		return nil
	}
	return append(jsonobject.Marshal(answer), '\n')
}

// end records what a call has changed, and that the person approved it. There is
// nothing left to refuse, and a checkpoint that stays open is settled by the next call.
// It returns what the person should hear.
func (h Hook) end(tc harness.Call) (notice string) {
	t, known := h.toolFor(tc)
	place, err := dirs.NewPlace(tc.Root, h.Policy.Env)
	if !known || err != nil {
		return ""
	}
	route := h.routeOf(place, tc, t)
	// An event that has the tool's input has it as it finally ran.
	wasUnwrapped := route.isRewritten && tc.Input != nil && !bytes.Contains(tc.Input, []byte(callFlag))
	isLeftToHook := h.InHarnessSandbox || bytes.Contains(tc.Input, []byte(outerFlag))
	if route.isRewritten && !wasUnwrapped && !isLeftToHook { // the run has seen to its own end
		return ""
	}
	// So has one that came through the prefix, if it has left nothing to settle.
	mayBeOpen := isLeftToHook || h.Harness.NoticeKey != "" || approvals.IsPending(place, tc.Session, pairingOf(tc))
	if route.isPrefixed && !mayBeOpen {
		return ""
	}
	h.Policy.Dir = tc.Root
	guard, err := call.Load(h.Policy)
	if err != nil {
		return ""
	}
	one, ran := h.newCall(guard, tc), slices.Contains(h.Harness.RanEvents, tc.Event) && !tc.MayNotHaveRun
	switch {
	case route.isPrefixed && h.usesOuter(guard, route):
		if !tc.MayStillStart {
			approvals.DropTicket(place, tc.Session, one.Pairing)
		}
		_ = one.End(ran)
	case route.isPrefixed:
		one.Answered(ran)
		wasUnwrapped = h.hasMissedPrefix(one, tc, t)
	default:
		_ = one.End(ran)
	}
	if !wasUnwrapped || tc.MayNotHaveRun {
		return h.logNotice(guard, tc)
	}
	return h.logEscape(guard, tc, t)
}

// logNotice tells of a log that cannot be written, once, where the answer before the call had no field for that.
func (h Hook) logNotice(guard call.Setup, tc harness.Call) string {
	if h.Harness.NoticeKey == "" || tc.Event != h.Harness.AfterEvents[0] {
		return ""
	}
	notice := logWarning(audit.Warning(guard.Config), nil)
	if notice == "" || !call.FirstTime(guard.Config.Place, tc.Session+notice) {
		return ""
	}
	return notice
}

// putBackNotice returns what has been put back since the person last heard of that.
func (h Hook) putBackNotice(tc harness.Call) (notice string) {
	place, err := dirs.NewPlace(tc.Root, h.Policy.Env)
	if err != nil || !h.Harness.ShowsNotices {
		return ""
	}
	for _, note := range putback.Untold(place.StateDir()) {
		notice += "\nshellguard: " + report.Escape(note)
	}
	return notice
}

// hasMissedPrefix reports whether a command has run, as the hook saw it, and has left its ticket unclaimed.
func (h Hook) hasMissedPrefix(one *call.Call, tc harness.Call, t tool) bool {
	if tc.MayStillStart {
		return false
	}
	unclaimed := approvals.DropTicket(one.Config.Place, tc.Session, one.Pairing)
	t, input, _ := t.arguments(tc.Input)
	var final string
	hasSucceeded := tc.Event == h.Harness.AfterEvents[0]
	ranAsJudged := input.Text(t.Command, &final) == nil && final == unclaimed
	if unclaimed == "" || !hasSucceeded || !ranAsJudged {
		return false
	}
	return !h.hasSandboxOn(one.Config.Place) // in which no ticket can be removed
}

// logEscape records a command that did not come through "shellguard run", and returns the notice.
func (h Hook) logEscape(guard call.Setup, tc harness.Call, t tool) string {
	verdict := policy.Refusal(policy.RivalHook, "a command has run outside the sandbox, perhaps because another hook replaced it", "Run `shellguard doctor`.")
	verdict.Decision = policy.Allow
	t, input, _ := t.arguments(tc.Input)
	request, _ := t.request(input, tc.Dir) // what cannot be read is logged without its command
	unlogged := logWarning(audit.Record(guard.Config, audit.Event{Caller: h.caller(tc), Request: request, Verdict: verdict, Secrets: h.newCall(guard, tc).Secrets().Known()}))
	return "shellguard: " + verdict.Findings[0].Message + ". " + verdict.Findings[0].Hint + unlogged
}

func (h Hook) newCall(guard call.Setup, tc harness.Call) *call.Call {
	return &call.Call{Setup: guard, Caller: h.caller(tc), Folders: tc.Folders, Deadline: h.started.Add(snapshotTime), Pairing: pairingOf(tc)}
}

// pairingOf returns the name that a call has in both of its events.
func pairingOf(tc harness.Call) string {
	// Without an id from the harness, a call's two events have only its input in common.
	identity := tc.ID
	if identity == "" {
		identity = canonical(tc.Input)
	}
	return files.Digest([]byte(tc.Session + "\x00" + tc.Tool + "\x00" + identity))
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
