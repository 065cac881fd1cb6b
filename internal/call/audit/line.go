package audit

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/secrets"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/policy"
)

// FormatVersion is the version of a line. A new field does not change it.
const FormatVersion = 1

// What a line keeps, so that neither its size nor its cost follows the command's.
const (
	maxCommandBytes = 16 << 10
	maxTextBytes    = 1 << 10
	maxItems        = 20
)

// A Caller says how a call came in.
type Caller struct {
	// Via is the entry point: "run", "mcp" or "hook".
	Via string
	// Harness, Tool and Session say who called a hook.
	Harness, Tool, Session string
}

// An Event is a decision to be logged.
type Event struct {
	Caller
	Request policy.Request
	Verdict policy.Verdict
	// Secrets are redacted wherever they stand.
	Secrets []secrets.Secret
	// Approved says that a person let a verdict of ask go ahead.
	Approved bool
	// CallID is the same for every event of one call: its hook, its run and its end.
	CallID string
	// ReportOnly says that the call went ahead whatever the verdict.
	ReportOnly bool
	// ExitCode is the command's status, once it has ended.
	ExitCode *int
	// Checkpoint is the call's number for rewind, once it has changed something.
	Checkpoint int
}

// A Line is one line of the log.
type Line struct {
	Version  int             `json:"version"` // first, as Read relies on it
	Time     time.Time       `json:"time"`
	Via      string          `json:"via"`
	Harness  string          `json:"harness,omitempty"`
	Tool     string          `json:"tool,omitempty"`
	Session  string          `json:"session,omitempty"`
	Decision policy.Decision `json:"decision"`
	Approved bool            `json:"approved,omitempty"`
	Dir      string          `json:"cwd"`
	Command  string          `json:"command"`
	Env      []string        `json:"env,omitempty"`
	Files    []File          `json:"files,omitempty"`
	Findings []Finding       `json:"findings,omitempty"`
	// Truncated says that a text or a list was cut short.
	Truncated bool `json:"truncated,omitempty"`
	// CallID joins the lines of one call.
	CallID string `json:"call_id,omitempty"`
	// Enforced is false where the decision was only reported, and otherwise absent.
	Enforced *bool `json:"enforced,omitempty"`
	// ExitCode is present in a line that was written after the command ended.
	ExitCode *int `json:"exit_code,omitempty"`
	// Checkpoint is the number under which rewind lists the call's changes.
	Checkpoint int `json:"checkpoint,omitempty"`
}

// The values of Via for what is decided while a command runs.
const (
	ViaSandbox     = "sandbox"
	ViaProxy       = "proxy"
	ViaCredentials = "credentials"
	ViaEnvironment = "environment"
)

// Supervised lists those values.
var Supervised = []string{ViaSandbox, ViaProxy, ViaCredentials, ViaEnvironment}

// IsFromSupervisor reports whether the line is of something that a running command tried, and not of the command itself.
func (l Line) IsFromSupervisor() bool { return slices.Contains(Supervised, l.Via) }

// A File is a path that a harness's file tool asked for.
type File struct {
	Path   string `json:"path"`
	Access string `json:"access"` // "read", "write" or "remove"
}

// A Finding is one reason for the decision.
type Finding struct {
	Code    policy.Code `json:"code"`
	Message string      `json:"message"`
	Subject string      `json:"subject,omitempty"`
	Access  string      `json:"access,omitempty"`
	Origin  string      `json:"origin,omitempty"`
}

// An entryWriter fills in an entry with bounded, redacted text.
type entryWriter struct {
	Line
	redactor
}

func newEntry(c *config.Config, e Event) Line {
	w := entryWriter{Line: Line{
		Version: FormatVersion, Time: time.Now().UTC(), Via: e.Via, Harness: e.Harness,
		Decision: e.Verdict.Decision, Approved: e.Approved,
	}}
	w.known = knownValues(c, e)
	w.Tool, w.Session = w.cut(e.Tool, maxTextBytes), w.cut(e.Session, maxTextBytes)
	w.CallID, w.ExitCode, w.Checkpoint = w.cut(e.CallID, maxTextBytes), e.ExitCode, e.Checkpoint
	if e.ReportOnly {
		w.Enforced = new(false)
	}
	if w.Dir = c.Dir; e.Request.Dir != "" {
		w.Dir = w.cut(c.Abs(e.Request.Dir), maxTextBytes)
	}
	w.Command = w.command(w.cut(e.Request.Command, maxCommandBytes))
	for _, name := range first(&w, slices.Sorted(maps.Keys(e.Request.Env))) {
		w.Env = append(w.Env, w.cut(name, maxTextBytes)+"="+w.variable(name, w.cut(e.Request.Env[name], maxTextBytes)))
	}
	for _, file := range first(&w, e.Request.Files) {
		w.Files = append(w.Files, File{w.message(w.cut(file.Path, maxTextBytes)), access(file)})
	}
	for _, finding := range first(&w, e.Verdict.Findings) {
		clean := func(text string) string { return w.message(w.cut(text, maxTextBytes)) }
		w.Findings = append(w.Findings, Finding{
			Code: finding.Code, Message: clean(finding.Message),
			Subject: clean(finding.Subject), Access: finding.Access, Origin: finding.Origin,
		})
	}
	return w.Line
}

func access(file policy.File) string {
	switch {
	case file.Remove:
		return "remove"
	case file.Write:
		return "write"
	}
	return "read"
}

func first[T any](w *entryWriter, list []T) []T {
	w.Truncated = w.Truncated || len(list) > maxItems
	return list[:min(len(list), maxItems)]
}

// cut shortens text. It drops a last, partial word, since half a secret may not look like one.
func (w *entryWriter) cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	w.Truncated = true
	const longestWord = 256
	end := max(strings.LastIndexAny(text[:most], " \t\n")+1, most-longestWord)
	return strings.ToValidUTF8(text[:end], "\uFFFD") + "…"
}
