// Package hook answers one tool call of an agent harness. It turns the payload
// into a [policy.Request], and the verdict into the nearest answer that the
// harness can take.
//
// Most harnesses run the tool when a hook crashes, hangs or prints something
// they do not expect, so [Hook.Answer] turns every failure into a denial.
package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/parser"
	"github.com/shellguard/shellguard/policy"
)

// Deadline is how long a hook takes at most. A harness's own timeout must be
// longer, since most of them then run the tool.
const Deadline = 4 * time.Second

// A Hook is one call of "shellguard hook".
type Hook struct {
	Harness *harness.Harness
	// Policy says which to load. Its directory comes from the harness.
	Policy policy.Options
	// Approve answers a pass with allow, and Wrap sends a command through
	// "shellguard run", each where the harness supports it.
	Approve, Wrap bool
	// InHarnessSandbox leaves the holding of a wrapped command to the harness's own sandbox.
	InHarnessSandbox bool
	// ApproveContained is Approve for only the calls that the policy finds contained.
	ApproveContained bool
	// TrustedHooks are words by which the user names other hooks that rewrite no command.
	TrustedHooks []string
	// MayBeZsh is about the harness's own shell, which runs a command that is not rewritten.
	MayBeZsh bool
	// SeesResults, if set, reports whether the harness's settings have it call the hook after each tool.
	SeesResults func(dirs.Place) bool
	// Expired ends the wait for the payload and for the verdict.
	Expired <-chan time.Time

	started time.Time
}

// Answer reads a payload, and returns what to print: one line of JSON, or
// nothing. It returns an error only if the caller is not this harness, whose
// form of denial it might then ignore.
func (h Hook) Answer(in io.Reader) ([]byte, error) {
	h.started = time.Now()
	tc, err := within(h.Expired, func() (harness.Call, error) { return h.read(in) })
	if h.isAfter(tc) {
		return h.answerAfter(tc), nil
	}
	if h.isPrompt(tc) {
		return h.answerPrompt(tc), nil
	}
	if tc.Event != "" && !slices.Contains(h.Harness.Events, tc.Event) {
		return nil, fmt.Errorf("this hook is for the tool calls of %s, and was called for the event %.40q; the user must run `shellguard install` for this harness",
			h.Harness.Title, tc.Event)
	}
	var a harness.Answer
	if err == nil {
		a, err = within(h.Expired, func() (harness.Answer, error) { return h.answer(tc) })
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		a = harness.Answer{Reason: refused.Error()}
	} else if err != nil {
		a = harness.Answer{Reason: report.Brief(policy.Refusal(policy.InternalError, err.Error(), "Try once more, and then tell the user."))}
	}
	if output := h.Harness.Encode(tc, a); output != nil {
		return append(jsonobject.Marshal(output), '\n'), nil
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

// maxPayload leaves room for a command of the largest size with every byte escaped.
const maxPayload = 6*parser.MaxBytes + 1<<20

func readPayload(in io.Reader) (jsonobject.Object, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxPayload:
		return nil, errors.New("it is larger than the limit of 25 MiB")
	}
	return jsonobject.Parse(text)
}

func (h Hook) read(in io.Reader) (tc harness.Call, err error) {
	payload, err := readPayload(in)
	if err == nil {
		tc, err = h.Harness.Decode(payload)
	}
	if err == nil && tc.Tool == "" {
		err = errors.New("it names no tool")
	}
	if err != nil && !h.isAfter(tc) && !h.isPrompt(tc) {
		err = h.refuse(tc, nil, policy.BadRequest, "the hook cannot read its input: "+err.Error(),
			"Send less at once. If that is not the cause, have the user run `shellguard doctor`.")
	}
	return tc, err
}

func (h Hook) answer(tc harness.Call) (harness.Answer, error) {
	t, known := h.toolFor(tc)
	if !known {
		return harness.Answer{Decision: policy.Allow}, nil
	}
	t, input, unreadable := t.arguments(tc.Input)
	if t.Instead != "" && input.Get(t.Instead) != nil && input.Get(t.Command) == nil {
		return harness.Answer{Decision: policy.Allow}, nil
	}
	h.Policy.Dir = tc.Root
	guard, err := call.Load(h.Policy)
	if err != nil {
		return harness.Answer{}, h.refuse(tc, nil, policy.NoPolicy, "the policy did not load: "+err.Error(),
			"Tell the user. No command or file tool will work until they repair it.")
	}
	if t.Fetches != "" && !guard.Policy.Permissions().LimitsHosts {
		return harness.Answer{Decision: policy.Allow}, nil
	}
	one := h.newCall(guard, tc)
	if unreadable == nil {
		one.Request, unreadable = t.request(input, guard.Config.Abs(cmp.Or(tc.Dir, guard.Config.Dir)))
	}
	if unreadable != nil {
		return harness.Answer{}, h.refuse(tc, guard.Config, policy.BadRequest, "this call of "+tc.Tool+" cannot be judged: "+unreadable.Error(),
			"Correct the call, and try again.")
	}
	if t.isGuess && len(one.Request.Files) == 0 {
		return harness.Answer{Decision: policy.Allow}, nil
	}
	can := h.Harness.AbilitiesFor(tc)
	route := h.routeOf(guard.Config.Place, tc, t)
	if route.isRewritten {
		route.rival = h.firstRival(guard.Config.Place)
	}
	if route.rival != nil && h.Harness.MayBeUnguarded(guard.Config.Place, tc) {
		return harness.Answer{}, h.refuse(tc, guard.Config, policy.RivalHook, route.rival.String()+" can take the sandbox off a command",
			"Tell the user. They can "+h.Harness.RivalCure()+".")
	}
	one.Request.Harness, one.Request.Explain = h.Harness.Name, route.isRewritten && can.KeepsDir
	one.Unconfined = !route.wraps() || route.rival != nil || can.RewriteUnproven
	one.Request.HarnessAsks = t.Fetches != "" && tc.AsksAboutPages != nil && tc.AsksAboutPages(guard.Config.Place) && one.MayPrompt()
	one.IsAsked = can.Asks
	one.MayRunRaw = route.mayMiss()
	one.Request.MayBeZsh = h.MayBeZsh && (one.Unconfined || route.isPrefixed)
	can.Approves = can.Approves && !route.mayMiss()
	one.Request.WantsContained = h.ApproveContained && can.Approves
	var outerNote string
	if h.usesOuter(guard, route) {
		outerNote = h.setOuter(one, tc)
	}
	var unreadRules error
	if route.isRewritten { // the harness's rules will not see through that
		one.Request.HarnessRules, unreadRules = importer.ShellRules(guard.Config.Place, h.Harness.Permissions)
	}
	one.Request.Masked = h.willMask(guard.Config.Place, tc, t, input)
	isNarrowed := t.Search != nil && t.keepSearchOut(one, input, can.Rewrites)
	admission, err := one.Admit()
	if err != nil {
		return harness.Answer{}, h.refuse(tc, guard.Config, policy.InternalError, err.Error(), "Tell the user.")
	}
	if t.Search != nil {
		t.hintAtFilter(admission.Findings)
	}
	if outerNote != "" {
		admission.Notes = append(admission.Notes, outerNote)
	}
	if unreadRules != nil {
		admission.Notes = append(admission.Notes, "some of the harness's own rules cannot be read, so a program that their file names is asked about: "+unreadRules.Error())
	}
	// A listed host, or a guess at a tool's paths, is no reason to skip the harness's own question.
	isJudgedWhole := t.Fetches == "" && !t.isGuess
	a := answerFor(admission, can, isJudgedWhole && h.approves(admission))
	isRemembered := one.Remembers() && (route.wraps() || h.Harness.RanEvents != nil)
	if grants := one.Policy.GrantsFor(admission.Findings); a.Decision == policy.Ask && grants != nil && (route.wraps() || isRemembered) {
		a.Reason += "\n" + yesGrants(one, grants, isRemembered)
	}
	if a.Approve && one.Outer == call.OuterHolds {
		one.Outer = call.OuterPromised
	}
	if route.mayMiss() && (h.Approve || h.ApproveContained) {
		admission.Notes = append(admission.Notes, "no prompt is skipped, since another hook could take the sandbox off a command; `shellguard doctor` says what to do")
	}
	if isNarrowed && a.Decision != policy.Deny {
		a.Input = input
	}
	h.preparePrompt(one, tc, t, a, admission.Approved)
	tellOnce(&a, one, admission)
	if a.Decision != policy.Allow && h.Harness.NoticeKey != "" { // there may be no result to add a notice to
		a.Reason += logWarning(audit.Warning(one.Config), nil)
	}
	if a.Decision == policy.Deny || route.wraps() && !route.mayMiss() && one.Outer == "" {
		one.Withdraw()
	} else if warning := one.HandOver(admission.Verdict, a.Decision == policy.Ask); warning != "" {
		tell(&a, warning)
	}
	if route.isPrefixed {
		one.NoteQuestion(admission.Verdict, a.Decision == policy.Ask)
	}
	if !route.wraps() || a.Decision == policy.Deny {
		return a, nil
	}
	command, err := h.send(one, route, admission.Verdict)
	if command != "" {
		input[t.Command] = jsonobject.Marshal(command)
		a.Input = input
	}
	return a, err
}

// send puts a command on its route, and returns the text that is to run in its place, if any.
func (h Hook) send(one *call.Call, route route, verdict policy.Verdict) (string, error) {
	ticket, err := ticketFor(one, h.Policy, verdict)
	if err != nil {
		return "", err
	}
	if route.mayMiss() || one.Outer != "" { // the hook has taken a checkpoint, in case the run cannot
		ticket.CallFlags = append(ticket.CallFlags, "--replaces="+one.Pairing)
	}
	if route.isPrefixed {
		return "", approvals.LeaveTicket(one.Config.Place, one.Caller.Session, one.Pairing, ticket)
	}
	return wrapped(one, flagsOf(ticket), verdict)
}

// tellOnce adds the notices and notes that this session has not had yet.
// They cannot go to stderr, which some harnesses read as an answer.
func tellOnce(a *harness.Answer, one *call.Call, admission call.Admission) {
	isNew := func(text string) bool { return call.FirstTime(one.Config.Place, one.Caller.Session+text) }
	if notice := report.Notices(admission.Verdict); notice != "" && isNew(notice) {
		a.Notice = notice
	}
	for _, note := range admission.Notes {
		if isNew(note) {
			tell(a, note)
		}
	}
}

func tell(a *harness.Answer, note string) {
	a.Notice = strings.TrimSpace(a.Notice + "\nshellguard: " + report.Escape(note))
}

// approves reports whether the user wants the harness's own prompt skipped for such a call.
func (h Hook) approves(admission call.Admission) bool {
	return h.Approve || h.ApproveContained && (admission.Contained || admission.Approved)
}

func (h Hook) caller(tc harness.Call) audit.Caller {
	return audit.Caller{Via: "hook", Harness: h.Harness.Name, Tool: tc.Tool, Session: tc.Session}
}

// answerFor turns a verdict into the nearest answer that is safe with these abilities.
func answerFor(admission call.Admission, can harness.Abilities, approve bool) harness.Answer {
	v := admission.Verdict
	if v.Decision == policy.Ask && can.Asks && !v.Away { // the person is at the prompt, and needs no other way to say yes once
		v.CallID = ""
	}
	a := harness.Answer{Decision: v.Decision, Reason: report.Brief(v), Judged: true}
	switch {
	case admission.MayRun():
		isVouchedFor := v.Decision == policy.Allow && !v.LeftToHarness || admission.Approved
		a.Decision, a.Approve, a.Reason = policy.Allow, approve && can.Approves && isVouchedFor, "shellguard: allowed"
	case v.Away:
		a.Decision = policy.Deny
	case v.Decision == policy.Ask && !can.Asks:
		a.Decision = policy.Deny
		a.Reason += "\nshellguard: This harness cannot ask, so the call is refused. Make it again once the user has allowed it."
	}
	return a
}

// A refusal is a call that could not be put to the policy.
type refusal struct {
	policy.Verdict
	// unlogged says why it is not in the log, if it is not.
	unlogged string
}

func (r *refusal) Error() string {
	brief := report.Brief(r.Verdict)
	if strings.Contains(brief, strings.TrimPrefix(r.unlogged, "\nshellguard: ")) { // the log is the very cause
		return brief
	}
	return brief + r.unlogged
}

// refuse logs a refusal where c says, or without c in the default place.
func (h Hook) refuse(tc harness.Call, c *config.Config, code policy.Code, message, hint string) error {
	verdict := policy.Refusal(code, message, hint)
	if c == nil {
		place, err := dirs.NewPlace(tc.Root, h.Policy.Env)
		if err != nil {
			return &refusal{verdict, logWarning("", err)}
		}
		c = config.Empty(place)
	}
	event := audit.Event{Caller: h.caller(tc), Request: policy.Request{Dir: tc.Dir}, Verdict: verdict}
	return &refusal{verdict, logWarning(audit.Record(c, event))}
}

// logWarning returns a further line for a message, if the log could not be written.
func logWarning(warning string, err error) string {
	if err != nil {
		warning = err.Error()
	}
	if warning == "" {
		return ""
	}
	return "\nshellguard: " + report.Escape(warning)
}
