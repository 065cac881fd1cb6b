package policy

import (
	"fmt"
	"slices"
)

// A Decision says whether a command may run. The zero value denies.
type Decision int

// The decisions, strictest first.
const (
	Deny Decision = iota
	Ask
	Allow
)

var decisionNames = []string{"deny", "ask", "allow"}

func (d Decision) String() string {
	if d != Ask && d != Allow {
		d = Deny
	}
	return decisionNames[d]
}

// MarshalText returns "deny", "ask" or "allow".
func (d Decision) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (d *Decision) UnmarshalText(text []byte) error {
	*d = decisionNamed(string(text))
	if d.String() != string(text) {
		return fmt.Errorf("%q is not a decision", text)
	}
	return nil
}

func decisionNamed(name string) Decision { return Decision(max(0, slices.Index(decisionNames, name))) }

// A Code names a kind of finding. Codes are stable; messages may improve.
type Code string

// The codes, which docs/findings.md explains.
const (
	CommandNotAllowed Code = "command-not-allowed"
	RuleMatched       Code = "rule"
	PathOutside       Code = "path-outside"
	PathReadOnly      Code = "path-read-only"
	PathDenied        Code = "path-denied"
	PathProtected     Code = "path-protected"
	DomainNotAllowed  Code = "domain-not-allowed"
	SSHLogin          Code = "ssh-login"
	SocketClosed      Code = "socket-closed"
	PathRefused       Code = "path-refused"
	SignalRefused     Code = "signal-refused"
	AttachRefused     Code = "attach-refused"
	UDPRefused        Code = "udp-refused"
	PutBack           Code = "put-back"
	MarkerWritten     Code = "marker-written"
	NotSaved          Code = "not-saved"
	NotAllSaved       Code = "not-all-saved"
	NoExec            Code = "no-exec"
	SelfCall          Code = "self-call"
	UnresolvedPath    Code = "unresolved-path"
	UnresolvedCommand Code = "unresolved-command"
	UnresolvedRule    Code = "unresolved-rule"
	UnquotedHeredoc   Code = "unquoted-heredoc"
	EnvRefused        Code = "env-refused"
	VariableHidden    Code = "variable-hidden"
	ForkBomb          Code = "fork-bomb"
	SyntaxError       Code = "syntax-error"
	UnsupportedSyntax Code = "unsupported-syntax"
	LimitExceeded     Code = "limit-exceeded"
	EmptyCommand      Code = "empty-command"
	BadDirectory      Code = "bad-directory"
	BadRequest        Code = "bad-request"
	NoPolicy          Code = "no-policy"
	RivalHook         Code = "rival-hook"
	HarnessPrompt     Code = "harness-prompt"
	InternalError     Code = "internal-error"
)

// A Finding is one reason not to allow a command. Start and End are byte
// offsets into it, and are equal when no part of it is at fault.
type Finding struct {
	Code     Code     `json:"code"`
	Decision Decision `json:"decision"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	Start    int      `json:"start"`
	End      int      `json:"end"`
	// Subject is the program, the resolved path or the host that it is about, if it is about one.
	Subject string `json:"subject,omitempty"`
	// Access is "read" or "write", for a path outside the roots.
	Access string `json:"access,omitempty"`
	// Origin is where the entry that decided is written: "file:line" or "preset NAME".
	// It is empty if no entry did, as for a path that no root covers.
	Origin string `json:"origin,omitempty"`
	// Grant is the command with which the user can cure it for good, if there is one.
	Grant string `json:"grant,omitempty"`
}

// A Verdict is the strictest decision of all findings, or Allow if there are none.
type Verdict struct {
	Decision Decision  `json:"decision"`
	Findings []Finding `json:"findings"`
	// Segments is filled in only for [Request.Explain].
	Segments []Segment `json:"segments,omitempty"`
	// Notices are for the user, whatever the decision: that a trusted file has changed, for one.
	Notices []string `json:"notices,omitempty"`
	// Enforced is false if report_only lets the call go ahead despite the decision, and otherwise nil.
	Enforced *bool `json:"enforced,omitempty"`
	// CallID names a call that run, a hook or the MCP server has stopped.
	CallID string `json:"call_id,omitempty"`
	// Away says that the person is away, so that the question is kept for them.
	Away bool `json:"away,omitempty"`
	// LeftToHarness says that no root covers a file, which passed only as one of
	// the harness's own. The harness's prompt must then not be skipped.
	LeftToHarness bool `json:"-"`
	// Contained says that an allowed call can do nothing beyond what the policy
	// permits: the kernel holds it, or the check saw its every effect. It is
	// worked out only for [Request.WantsContained].
	Contained bool `json:"-"`
	// Reach is what the check has learnt of the call, for whoever runs it.
	Reach Reach `json:"-"`

	// isCutShort says that Findings leaves out a denial.
	isCutShort bool
}

// Refusal returns a verdict that denies for one reason.
func Refusal(code Code, message, hint string) Verdict {
	return Verdict{Findings: []Finding{{Code: code, Message: message, Hint: hint}}}
}

// A Segment is one simple command, with what it runs and opens.
type Segment struct {
	Start       int       `json:"start"`
	End         int       `json:"end"`
	Executables []string  `json:"executables"`
	Paths       []PathUse `json:"paths"`
	// Arguments has the expanded words of each program that may start, its name
	// first. "…" stands for text that is not known until the command runs.
	Arguments [][]string `json:"arguments"`
}

// A PathUse is one path of a segment.
type PathUse struct {
	Word     string `json:"word"`
	Access   string `json:"access"` // "read", "write" or "run"
	Resolved string `json:"resolved"`
	// Root is what admitted it, or "" if nothing did.
	Root string `json:"root"`
}
