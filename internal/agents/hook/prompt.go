package hook

import (
	"cmp"
	"errors"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/policy"
)

// isPrompt reports whether the payload tells of a question that the harness is about to put to the person.
func (h Hook) isPrompt(tc harness.Call) bool {
	return tc.Event != "" && tc.Event == h.Harness.PromptEvent
}

// answerPrompt refuses while the person is away, and agrees after "shellguard allow once".
// Otherwise, and after any failure, it prints nothing, and the harness asks.
func (h Hook) answerPrompt(tc harness.Call) []byte {
	a, err := within(h.Expired, func() (call.Admission, error) {
		h.Policy.Dir = tc.Root
		guard, err := call.Load(h.Policy)
		if err != nil {
			return call.Admission{}, err
		}
		one := h.newCall(guard, tc)
		request, detail := h.promptedRequest(guard, tc)
		one.Request = request
		return one.AnswerPrompt(detail), nil
	})
	if err != nil || !a.Approved && !a.Away {
		return nil
	}
	return append(jsonobject.Marshal(h.Harness.EncodePrompt(a.Approved, report.Brief(a.Verdict))), '\n')
}

// promptedRequest returns the call that a prompt is about, as the agent made it, and what else a yes depends on.
func (h Hook) promptedRequest(guard call.Setup, tc harness.Call) (_ policy.Request, detail string) {
	t, known := h.toolFor(tc)
	t, input, unreadable := t.arguments(tc.Input)
	request, err := t.request(input, guard.Config.Abs(cmp.Or(tc.Dir, guard.Config.Dir)))
	if !known || errors.Join(unreadable, err) != nil {
		return policy.Request{Dir: tc.Dir}, canonical(tc.Input)
	}
	if h.routeOf(guard.Config.Place, tc, t).isRewritten {
		request.Command = unwrapped(request.Command)
	}
	return request, promptDetail(tc, t)
}

// promptDetail returns what a yes to a prompt depends on, beyond the call's request.
func promptDetail(tc harness.Call, t tool) string {
	switch {
	case t.isGuess:
		return canonical(tc.Input)
	case tc.LeavesSandbox:
		return "outside the sandbox"
	}
	return ""
}

// preparePrompt sees to it that the prompt which may follow an answer neither repeats a question nor skips one.
func (h Hook) preparePrompt(one *call.Call, tc harness.Call, t tool, a harness.Answer, isApproved bool) {
	switch {
	case h.Harness.PromptEvent == "":
	case a.Decision == policy.Ask:
		one.ForgetPromptAnswer(promptDetail(tc, t))
	case isApproved && h.Harness.AbilitiesFor(tc).Approves:
		one.PassPrompt()
	}
}
