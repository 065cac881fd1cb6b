package harness

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A Protocol is how a harness calls its hook, and how it takes the answer.
type Protocol struct {
	Events []string // that its payloads may name
	// AfterEvents say that a call is over. Of those, RanEvents come only if it has run.
	AfterEvents, RanEvents []string
	// PromptEvent, if set, comes before a prompt of the harness's own, and can answer it.
	PromptEvent string
	// ShowsNotices says that the person sees an after-tool answer's systemMessage.
	ShowsNotices bool
	// NoticeKey is for a harness that has no systemMessage. It is the field
	// that an answer to the first of AfterEvents adds to the tool's result.
	NoticeKey string
	Tools     []Tool
	Decode    func(payload jsonobject.Object) (Call, error)
	// Encode returns the answer as a JSON value, or nil to print nothing.
	Encode func(Call, Answer) any
	// EncodeResult returns the after-tool answer that replaces a result, in a harness that Replaces.
	EncodeResult func(result jsontext.Value) map[string]any

	// trial returns the payload for a made-up call, before it runs or once it is over.
	trial func(t Trial, isOver bool) map[string]any
	reply replyKeys
}

// A Tool says which fields of a tool's input mean what. Where several keys are
// given, each that is present is judged.
type Tool struct {
	Names string // with spaces between them, as in every list here

	Command string // the shell command
	Dir     string // where it starts, if not in the payload's directory
	Instead string // a field that may stand in place of the command
	// Foreign says that the command is for a shell that shellguard cannot read.
	Foreign bool

	Reads, Writes, Removes string // paths, one of which is required
	Searches               string // directories; without one, the payload's
	Globs                  string // patterns, which may lead out of those
	Filters                string // patterns that choose among the files beneath those
	Fetches                string // URLs, or text with URLs in it
	Patch                  string // text in the apply_patch format
	// GuessesWith is a field with which the harness, given a relative path that
	// does not exist, picks any file whose path ends in it.
	GuessesWith string
	// Makes is a folder of the project that the tool writes in, if its input names none.
	Makes string
	// Search is set if the tool shows what the files beneath Searches hold.
	Search *Search
}

// A Search says which fields of a tool's input decide the lines that it shows.
type Search struct {
	Pattern string // the expression; without one, it shows every line
	// ShowsLines, if set, is false of a call that shows only names or counts.
	ShowsLines   func(input jsonobject.Object) bool
	OnlyMatching string // has it show only a part of each line
	NoIgnore     string // has it open what git ignores
	// Excludes is a filter that goes to ripgrep, and so can leave files out with "!".
	Excludes string
}

// claudeSearch is Claude Code's Grep, which Copilot CLI has too.
var claudeSearch = Search{
	Pattern: "pattern", OnlyMatching: "-o", Excludes: "glob",
	ShowsLines: func(input jsonobject.Object) bool { return string(input.Get("output_mode")) == `"content"` },
}

// A Call is what a payload says, whatever its dialect.
type Call struct {
	Event   string
	Session string
	ID      string // the harness's own for the call, if it has one
	Tool    string
	Input   []byte // the tool's arguments, as JSON
	Result  []byte // what it has returned, as JSON, if the harness Replaces
	// Root is the project's directory, which the model cannot choose, and Dir is
	// where the tool starts. Either is the hook's own if it is empty.
	Root, Dir string
	// Folders are all the roots of a workspace that has several.
	Folders []string
	// lacks are the harness's abilities that this call is without.
	lacks Abilities
	// LeavesSandbox says that the call asks to run outside the harness's own.
	LeavesSandbox bool
	export.Run
	// AsksAboutPages, if set, reports whether the harness will itself ask before its tool fetches from a new host.
	AsksAboutPages func(dirs.Place) bool
	// MayStillStart says that the command is for the background, so that its after-tool event may come first.
	MayStillStart bool
	// MayNotHaveRun says that an after-tool event does not show whether the call ran.
	MayNotHaveRun bool
}

// decodeCommon reads the fields that most harnesses took over from Claude Code.
func decodeCommon(payload jsonobject.Object) (Call, error) {
	c := Call{Input: payload.Get("tool_input")}
	err := cmp.Or(
		payload.Text("hook_event_name", &c.Event), payload.Text("session_id", &c.Session),
		payload.Text("tool_name", &c.Tool), payload.Text("cwd", &c.Dir),
	)
	_ = payload.Text("tool_use_id", &c.ID) // the input then stands in for it
	c.Root = c.Dir
	return c, err
}

// AbilitiesFor returns those that the harness has in this call.
func (h *Harness) AbilitiesFor(c Call) Abilities {
	can := h.Abilities
	can.Asks = can.Asks && !c.lacks.Asks
	can.Approves = can.Approves && !c.lacks.Approves
	can.Rewrites = can.Rewrites && !c.lacks.Rewrites
	can.Replaces = can.Replaces && !c.lacks.Replaces
	return can
}

// An Answer is a verdict, fitted to what the harness can do. The zero value denies.
type Answer struct {
	Decision policy.Decision
	Reason   string
	// Notice is for the person, and not for the model.
	Notice string
	// Judged is false for a tool that takes neither a command nor a path.
	Judged bool
	// Approve makes an Allow explicit; without it, an Allow is no opinion.
	Approve bool
	// Input, if set, replaces the tool's arguments.
	Input jsonobject.Object
}

// permission returns the fields that Claude Code and its imitators use for a decision.
func (a Answer) permission() map[string]any {
	if a.Decision == policy.Allow && !a.Approve {
		return map[string]any{}
	}
	return map[string]any{"permissionDecision": a.Decision, "permissionDecisionReason": a.Reason}
}

// EncodePrompt returns the answer to PromptEvent, which has one form in all harnesses.
func (p Protocol) EncodePrompt(isYes bool, whyNot string) any {
	decision := map[string]any{"behavior": "deny", "message": whyNot}
	if isYes {
		decision = map[string]any{"behavior": "allow"}
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": p.PromptEvent, "decision": decision}}
}

// silent reports whether there is nothing to tell the harness.
func (a Answer) silent() bool { return a.Decision == policy.Allow && !a.Approve && a.Input == nil }

// withNotice adds the notice to an answer, which may be nil, in the field that
// Claude Code and its imitators show to the person.
func (a Answer) withNotice(output map[string]any) any {
	switch {
	case a.Notice == "" && output == nil:
		return nil
	case output == nil:
		return map[string]any{"systemMessage": a.Notice}
	case a.Notice != "":
		output["systemMessage"] = a.Notice
	}
	return output
}
