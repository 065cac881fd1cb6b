package grants

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/approvals"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// A Cause is one reason for which calls were stopped, or for which the sandbox refused
// or put back something. All its text is the agent's, and must be shown escaped.
type Cause struct {
	Code    policy.Code `json:"code"`
	Message string      `json:"message"`
	Subject string      `json:"subject,omitempty"`
	// Count is the number of calls, and Last is when it last came up.
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
	// Examples are the first few different calls.
	Examples []string `json:"examples"`
	// Checkpoints are the numbers in rewind's list of those calls that changed something.
	Checkpoints []int `json:"checkpoints,omitempty"`
	// Line is the command that cures it, if one may be offered.
	Line  string       `json:"grant,omitempty"`
	Grant config.Grant `json:"-"`
	// Questions are the calls that still wait for an answer to it.
	Questions []*Question `json:"questions,omitempty"`

	lastCall *logsearch.LoggedCall
}

// Review groups the project's stops since a time by cause, the most frequent
// first. What the person has approved, or has allowed since, is left out.
func Review(s call.Setup, since time.Time) (_ []*Cause, warnings []string, _ error) {
	stops, warnings, err := stopsSince(s.Config, since)
	r := reviewer{Setup: s, byKey: map[string]*Cause{}, causes: []*Cause{}, sessions: map[string]call.Setup{}}
	for _, stop := range withQuestions(stops, s.Config, since) {
		r.add(stop)
	}
	slices.SortStableFunc(r.causes, func(a, b *Cause) int { return b.Count - a.Count })
	return r.causes, warnings, err
}

// A stop is a line of the log that refuses something, with its call.
type stop struct {
	audit.Line
	call *logsearch.LoggedCall
	// question is set if the call still waits for an answer.
	question *Question
}

// stopsSince returns the project's stops, but for the calls that the person approved, then or on a later try.
func stopsSince(c *config.Config, since time.Time) (stops []stop, warnings []string, err error) {
	isInProject := projectTest(c)
	lastApproved, allowedOnce := map[string]time.Time{}, approvals.AllowedCalls(c.Place)
	warnings, err = logsearch.Calls(c, since, func(call *logsearch.LoggedCall) error {
		if !isInProject(call.Dir) {
			return nil
		}
		if call.Approved || slices.Contains(allowedOnce, call.CallID) {
			lastApproved[requestOf(call)] = call.Time
		}
		for _, line := range call.Lines {
			if line.Decision != policy.Allow {
				stops = append(stops, stop{Line: line, call: call})
			}
		}
		return nil
	})
	// A yes to a command does not cover what the sandbox refuses it.
	isApproved := func(s stop) bool { return !s.IsFromSupervisor() && !s.call.Time.After(lastApproved[requestOf(s.call)]) }
	return slices.DeleteFunc(stops, isApproved), warnings, err
}

// projectTest returns a function that reports whether a directory is in one of the project's worktrees.
func projectTest(c *config.Config) func(dir string) bool {
	tops := append(c.Repository.Worktrees(), cmp.Or(c.ProjectRoot, c.Dir))
	return func(dir string) bool {
		isInside := slices.ContainsFunc(tops, func(top string) bool { return top != "" && pathcheck.Within(dir, top) })
		return isInside && (c.Repository.CommonDir != "" || !isInRepository(dir)) // a folder of projects is none of them
	}
}

func isInRepository(dir string) bool {
	_, found := gitlayout.Find(dir)
	return found
}

// requestOf is the same for each try of one call. The log has a page's host only in a finding.
func requestOf(call *logsearch.LoggedCall) string {
	if call.Command == "" {
		return fmt.Sprint(call.Dir, call.Files, call.Findings)
	}
	var subjects []string
	for _, f := range call.Lines[0].Findings {
		subjects = append(subjects, f.Subject)
	}
	return fmt.Sprintf("%q %q %q %q", call.Dir, approvals.Gist(call.Command), call.Env, subjects)
}

type reviewer struct {
	call.Setup
	causes []*Cause
	byKey  map[string]*Cause
	// sessions has the policy with each session's remembered approvals.
	sessions map[string]call.Setup
}

func (r *reviewer) add(s stop) {
	for _, f := range s.Findings {
		cause := r.causeOf(f, !isForbidden(s.Line))
		if isCured(r.inSession(s.call.Session), s.Line, f, cause.Grant) {
			continue
		}
		key := string(f.Code) + " " + cmp.Or(cause.Line, f.Subject+" "+f.Origin)
		if f.Code == policy.RuleMatched { // a preset's rules share one origin
			key = f.Message + cause.Line
		}
		if r.byKey[key] == nil {
			r.byKey[key], r.causes = cause, append(r.causes, cause)
		}
		r.byKey[key].count(s, exampleOf(s.Line, f))
		r.byKey[key].tie(s.question, f.Message)
	}
}

// count adds a stop to the cause. The stops of one call come one after another.
func (c *Cause) count(s stop, example string) {
	const mostExamples = 3
	if s.Time.After(c.Last) {
		c.Last = s.Time
	}
	if s.call == c.lastCall {
		return
	}
	c.lastCall = s.call
	c.Count++
	if len(c.Examples) < mostExamples && !slices.Contains(c.Examples, example) {
		c.Examples = append(c.Examples, example)
	}
	if s.call.Checkpoint != 0 {
		c.Checkpoints = append(c.Checkpoints, s.call.Checkpoint)
	}
}

func (r *reviewer) inSession(session string) call.Setup {
	if _, isKnown := r.sessions[session]; !isKnown {
		r.sessions[session] = r.InSession(session)
	}
	return r.sessions[session]
}

// exampleOf returns a call's command, or else its tool and what that was after. The log keeps only the host of a URL.
func exampleOf(e audit.Line, f audit.Finding) string {
	switch {
	case e.Command != "":
		return e.Command
	case len(e.Files) > 0:
		return e.Tool + " " + e.Files[0].Path
	}
	return strings.TrimSpace(e.Tool + " " + f.Subject)
}

// isForbidden is true of a call that a grant would not have let through, and so is no reason for one.
func isForbidden(e audit.Line) bool {
	return e.Decision == policy.Deny && slices.ContainsFunc(e.Findings, func(f audit.Finding) bool {
		return slices.Contains([]policy.Code{policy.RuleMatched, policy.PathDenied, policy.PathProtected, policy.SelfCall}, f.Code)
	})
}

// causeOf asks the policy for the grant. The log is never trusted to name one.
func (r *reviewer) causeOf(f audit.Finding, mayOffer bool) *Cause {
	cause := &Cause{Code: f.Code, Message: f.Message, Subject: f.Subject}
	if cures := r.Policy.GrantsFor([]policy.Finding{{Code: f.Code, Subject: f.Subject, Access: f.Access}}); mayOffer && cures != nil {
		cause.Grant, cause.Line = cures[0], cures[0].Line()
	}
	return cause
}

// isCured reports whether the policy now allows what a finding was about. g is the grant that would cure it, if any.
func isCured(s call.Setup, line audit.Line, f audit.Finding, g config.Grant) bool {
	allows := func(request policy.Request) bool { return s.Policy.Check(request).Decision == policy.Allow }
	switch {
	case f.Code == policy.DomainNotAllowed:
		return f.Subject != "" && allows(policy.Request{URLs: []string{"https://" + f.Subject}})
	case g.Key == config.AllowedPushes:
		return s.Policy.AllowsPush(g)
	case f.Code == policy.RuleMatched && !line.IsFromSupervisor() && isPolicys(s.Config, f.Origin):
		return !line.Truncated && allows(policy.Request{Command: line.Command, Dir: line.Dir})
	case g.Text == "":
		return false
	case g.Key == config.HiddenVariables:
		return s.Policy.EntriesHiding(g.Text) == nil
	case g.Key == config.OpenSockets:
		return s.Policy.CheckSocket(f.Subject, policy.Caller{}).Decision == policy.Allow
	case g.Key.HoldsPaths() && line.IsFromSupervisor() && isAbsent(g.Text): // the sandbox opens only what exists
		return false
	case g.Key.HoldsPaths():
		return allows(policy.Request{Files: []policy.File{{Path: f.Subject, Write: g.Key == config.AllowedPaths}}})
	}
	return slices.Contains(s.Config.Texts(g.Key), g.Text)
}

func isAbsent(file string) bool {
	_, err := os.Lstat(file)
	return err != nil
}

// isPolicys reports whether a rule's origin is in the policy, and not in a harness's settings, which a plain check does not read.
func isPolicys(c *config.Config, origin string) bool {
	isFrom := func(source *config.Source) bool { return source.File != "" && strings.HasPrefix(origin, source.File) }
	return strings.HasPrefix(origin, "preset ") || slices.ContainsFunc(c.Sources, isFrom)
}
