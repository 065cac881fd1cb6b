package supervisor

import (
	"cmp"
	"slices"

	"github.com/shellguard/shellguard/internal/call/audit"
	"github.com/shellguard/shellguard/policy"
)

// A Refusal is something that a running command tried, and was kept from.
type Refusal struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	// Grant is the command with which the user can allow it, or "" if there is none.
	Grant string `json:"grant"`
}

// kinds has a refusal's kind for each finding. Any other is about a program with credentials.
var kinds = map[policy.Code]string{
	policy.PathOutside:      "path",
	policy.PathRefused:      "path",
	policy.SocketClosed:     "socket",
	policy.DomainNotAllowed: "host",
	policy.UDPRefused:       "udp",
	policy.SignalRefused:    "signal",
	policy.AttachRefused:    "attach",
	policy.PutBack:          "put-back",
	policy.VariableHidden:   "variable",
}

// mostRefusals keeps a command that tries without end from flooding the log.
const mostRefusals = 200

// Refusals returns what has been refused so far, each once.
func (s *Supervisor) Refusals() []Refusal {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.refusals)
}

// addRefusal puts a finding among the refusals, unless it is there or they are full.
func (s *Supervisor) addRefusal(f policy.Finding) (isNew bool) {
	r := Refusal{Kind: cmp.Or(kinds[f.Code], "program"), Subject: f.Subject, Grant: f.Grant}
	if grants := s.Policy.GrantsFor([]policy.Finding{f}); r.Grant == "" && grants != nil {
		r.Grant = grants[0].Line()
	}
	if masked := s.Secrets.String(r.Subject); masked != r.Subject {
		r.Subject, r.Grant = masked, ""
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if isNew = len(s.refusals) < mostRefusals && !slices.Contains(s.refusals, r); isNew {
		s.refusals = append(s.refusals, r)
	}
	return isNew
}

// refuse tells the agent of something that the sandbox does not permit, and logs it.
func (s *Supervisor) refuse(code policy.Code, subject, message string) {
	s.say(message)
	s.logRefused(policy.Finding{Code: code, Subject: subject, Message: message})
}

// logRefused records what the sandbox has refused or put back, once.
func (s *Supervisor) logRefused(f policy.Finding) {
	if s.addRefusal(f) {
		s.logOrSay(audit.ViaSandbox, policy.Verdict{Decision: policy.Deny, Findings: []policy.Finding{f}})
	}
}

// logOrSay records a verdict that holds whether or not the log can be written.
func (s *Supervisor) logOrSay(via string, verdict policy.Verdict) {
	if err := s.log(via, s.Command, verdict); err != nil {
		s.say(err.Error())
	}
}

// log records a decision that was made while the call ran.
func (s *Supervisor) log(via, command string, verdict policy.Verdict) error {
	if !verdict.Proceeds() {
		for _, f := range verdict.Findings {
			s.addRefusal(f)
		}
	}
	if s.IsUnlogged {
		return nil
	}
	warning, err := audit.Record(s.Config, audit.Event{
		Caller: audit.Caller{Via: via, Harness: s.Caller.Harness, Session: s.Caller.Session}, CallID: s.CallID,
		Request: policy.Request{Command: command, Dir: s.process.Dir}, Secrets: s.Secrets.Known(),
		Verdict: verdict, ReportOnly: verdict.Enforced != nil,
	})
	if warning != "" {
		s.say(warning)
	}
	return err
}
