package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/report"
	"github.com/shellguard/shellguard/internal/settings"
	"github.com/shellguard/shellguard/policy"
)

// Deadline is how long a hook takes at most. A harness's own timeout must be
// longer, since most of them then run the tool.
const Deadline = 4 * time.Second

// A Hook is one call of "shellguard hook".
type Hook struct {
	Harness *Harness
	// Policy says which to load. Its directory comes from the harness.
	Policy policy.Options
	// Approve answers a pass with allow, and Wrap sends a command through
	// "shellguard run", each where the harness supports it.
	Approve, Wrap bool
	// Expired ends the wait for the payload and for the verdict.
	Expired <-chan time.Time
}

// Answer reads a payload, and returns what to print: one line of JSON, or
// nothing. It returns an error only if the caller is not this harness, whose
// form of denial it might then ignore.
func (h Hook) Answer(in io.Reader) ([]byte, error) {
	call, err := within(h.Expired, func() (toolCall, error) { return h.read(in) })
	if call.event != "" && !slices.Contains(h.Harness.events, call.event) {
		return nil, fmt.Errorf("this hook is for the tool calls of %s, and was called for the event %.40q; the user must run `shellguard install` for this harness",
			h.Harness.Title, call.event)
	}
	var a answer
	if err == nil {
		a, err = within(h.Expired, func() (answer, error) { return h.answer(call) })
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		a = answer{reason: report.Brief(refused.Verdict)}
	} else if err != nil {
		a = answer{reason: report.Brief(policy.Refusal(policy.InternalError, err.Error(), "Try once more, and then tell the user."))}
	}
	if output := h.Harness.encode(call, a); output != nil {
		return append(marshal(output), '\n'), nil
	}
	return nil, nil
}

// within runs step, and turns a panic or the deadline into an error.
func within[T any](expired <-chan time.Time, step func() (T, error)) (zero T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("shellguard failed: %v", cause)
			}
		}()
		var err error
		result, err = step()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-expired:
		return zero, errors.New("the hook did not reach a verdict before its deadline")
	}
}

func (h Hook) read(in io.Reader) (call toolCall, err error) {
	payload, err := readPayload(in)
	if err == nil {
		call, err = h.Harness.decode(payload)
	}
	if err == nil && call.tool == "" {
		err = errors.New("it names no tool")
	}
	if err != nil {
		err = h.refuse(call, nil, policy.BadRequest, "the hook cannot read its input: "+err.Error(),
			"Send less at once. If that is not the cause, have the user run `shellguard doctor`.")
	}
	return call, err
}

func (h Hook) answer(call toolCall) (answer, error) {
	t, known := h.Harness.tool(call.tool)
	if !known {
		return answer{decision: policy.Allow}, nil
	}
	t, input, unreadable := t.arguments(call.input)
	if t.instead != "" && input.get(t.instead) != nil && input.get(t.command) == nil {
		return answer{decision: policy.Allow}, nil
	}
	h.Policy.Dir = call.root
	p, err := policy.Load(h.Policy)
	if err != nil {
		return answer{}, h.refuse(call, nil, policy.NoPolicy, "the policy did not load: "+err.Error(), "Tell the user. No command or file tool will work until they repair it.")
	}
	s := p.Settings()
	var request policy.Request
	if unreadable == nil {
		request, unreadable = t.request(input, s.Abs(cmp.Or(call.dir, s.Dir)))
	}
	if unreadable != nil {
		return answer{}, h.refuse(call, s, policy.BadRequest, "this call of "+call.tool+" cannot be judged: "+unreadable.Error(), "Correct the call, and try again.")
	}
	can := h.Harness.abilitiesFor(call)
	wrap := h.Wrap && can.Rewrites && t.command != ""
	request.Explain = wrap && can.KeepsDir || t.offersPatch
	check := p.Check
	if wrap && !can.RewriteUnproven { // judge it as the run will, which checks again
		if sandbox, err := confine.ForCommands(p, ""); err == nil {
			check = sandbox.Check
		}
	}
	verdict := check(request)
	if verdict.Decision != policy.Allow {
		if rest, excused := h.Harness.scratch.excuse(p, request); excused {
			verdict, can.Approves = rest, false // the policy did not grant it, so the harness decides
		}
	}
	if t.offersPatch && runs(verdict, "apply_patch", "applypatch") {
		return answer{}, h.refuse(call, s, policy.BadRequest, "the files of a patch cannot be judged in a shell command", "Call the apply_patch tool itself.")
	}
	if err := h.record(call, s, request, verdict); err != nil {
		return answer{}, err
	}
	a := fit(verdict, can, h.Approve)
	if wrap && a.decision != policy.Deny {
		w := wrapping{policy: p, options: h.Policy, request: request, approved: a.decision == policy.Ask}
		w.keepDir = can.KeepsDir && runs(verdict, "cd", "pushd", "popd", "source", ".")
		w.self, err = os.Executable()
		a.input = input.with(t.command, w.command())
	}
	return a, err
}

// fit turns a verdict into the nearest answer that is safe with these abilities.
func fit(v policy.Verdict, can Abilities, approve bool) answer {
	a := answer{decision: v.Decision, reason: report.Brief(v), judged: true}
	switch {
	case v.Decision == policy.Allow:
		a.approve, a.reason = approve && can.Approves, "shellguard: allowed"
	case v.Decision == policy.Ask && !can.Asks:
		a.decision = policy.Deny
		a.reason += "\nshellguard: This harness cannot ask, so the call is refused. The user can run it themselves, or permit it in the policy."
	}
	return a
}

// A refusal is a call that could not be put to the policy.
type refusal struct{ policy.Verdict }

func (r *refusal) Error() string { return report.Brief(r.Verdict) }

// refuse logs a refusal where s says, or without s in the default place.
func (h Hook) refuse(call toolCall, s *settings.Settings, code policy.Code, message, hint string) error {
	verdict := policy.Refusal(code, message, hint)
	if s == nil {
		place, _ := settings.NewPlace(call.root, h.Policy.Env) // without one there is no log
		s = audit.DefaultSettings(place)
	}
	_ = h.record(call, s, policy.Request{Dir: call.dir}, verdict) // it is refused either way
	return &refusal{verdict}
}

// record drops the log's warning: some harnesses read stderr as an answer.
func (h Hook) record(call toolCall, s *settings.Settings, request policy.Request, verdict policy.Verdict) error {
	_, err := audit.Record(s, audit.Event{Via: "hook", Harness: h.Harness.Name, Tool: call.tool, Session: call.session, Request: request, Verdict: verdict})
	return err
}
