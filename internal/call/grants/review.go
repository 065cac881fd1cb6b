package grants

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/internal/call/logsearch"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
	"github.com/shellguard/shellguard/policy"
)

// A Cause is one reason for which calls were stopped. All its text is the agent's, and must be shown escaped.
type Cause struct {
	Code    policy.Code `json:"code"`
	Message string      `json:"message"`
	Count   int         `json:"count"`
	// Examples are the first few different calls.
	Examples []string `json:"examples"`
	// Line is the command that cures it, if one may be offered.
	Line  string       `json:"grant,omitempty"`
	Grant config.Grant `json:"-"`

	subject string
	calls   map[string]bool
}

// Review groups the project's stops since a time by cause, the most frequent
// first. A cause that has been cured since is left out.
func Review(s call.Setup, since time.Time) (_ []*Cause, warnings []string, _ error) {
	places := append(s.Config.Repository.Worktrees(), cmp.Or(s.Config.ProjectRoot, s.Config.Dir))
	r := reviewer{Setup: s, byKey: map[string]*Cause{}, causes: []*Cause{}}
	warnings, err := logsearch.Calls(s.Config, since, func(call *logsearch.LoggedCall) error {
		for _, e := range call.Lines {
			isHere := slices.ContainsFunc(places, func(top string) bool { return top != "" && pathcheck.Within(e.Dir, top) })
			if isHere && e.Decision != policy.Allow {
				r.add(e)
			}
		}
		return nil
	})
	causes := slices.DeleteFunc(r.causes, r.isCured)
	slices.SortStableFunc(causes, func(a, b *Cause) int { return b.Count - a.Count })
	return causes, warnings, err
}

type reviewer struct {
	call.Setup
	causes []*Cause
	byKey  map[string]*Cause
}

func (r *reviewer) add(e audit.Line) {
	const mostExamples = 3
	// A call's several lines share an id. Those of an older log have only their time.
	id := cmp.Or(e.CallID, e.Time.String())
	for _, f := range e.Findings {
		example := exampleOf(e, f)
		cause := r.causeOf(f, !isForbidden(e))
		if !cause.calls[id] {
			cause.calls[id] = true
			cause.Count++
		}
		if len(cause.Examples) < mostExamples && !slices.Contains(cause.Examples, example) {
			cause.Examples = append(cause.Examples, example)
		}
	}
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
	cause := &Cause{Code: f.Code, Message: f.Message, subject: f.Subject, calls: map[string]bool{}}
	if cures := r.Policy.GrantsFor([]policy.Finding{{Code: f.Code, Subject: f.Subject, Access: f.Access}}); mayOffer && cures != nil {
		cause.Grant, cause.Line = cures[0], cures[0].Line()
	}
	key := string(f.Code) + " " + cmp.Or(cause.Line, f.Subject+" "+f.Origin)
	if f.Code == policy.RuleMatched { // a preset's rules share one origin
		key = f.Message
	}
	if r.byKey[key] == nil {
		r.byKey[key], r.causes = cause, append(r.causes, cause)
	}
	return r.byKey[key]
}

func (r *reviewer) isCured(c *Cause) bool {
	switch g := c.Grant; {
	case c.Code == policy.DomainNotAllowed && c.Line == "":
		return c.subject != "" && r.Policy.Check(policy.Request{URLs: []string{"https://" + c.subject}}).Decision == policy.Allow
	case c.Line == "":
		return false
	case g.Key == config.AllowedCommands:
		return slices.Contains(r.Config.Texts(g.Key), g.Text)
	case g.Key == config.HiddenVariables:
		return r.Policy.EntriesHiding(g.Text) == nil
	case g.Key.HoldsPaths():
		file := policy.File{Path: g.Text, Write: g.Key == config.AllowedPaths}
		return r.Policy.Check(policy.Request{Files: []policy.File{file}}).Decision == policy.Allow
	}
	return false
}
