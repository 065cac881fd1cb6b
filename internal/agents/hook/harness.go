// Package hook speaks the tool hook protocols of agent harnesses. Each
// has a file that says how its payload becomes a [policy.Request], and how a
// verdict becomes its answer.
//
// Most harnesses run the tool when a hook crashes, hangs or prints something
// they do not expect, so [Hook.Answer] turns every failure into a denial.
package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// A Harness is one dialect of hook.
type Harness struct {
	*harnessfiles.Files
	Title string
	Abilities

	events []string // that its payloads may name
	// AfterEvents say that a call is over. Of those, ranEvents come only if it has run.
	AfterEvents, ranEvents []string
	tools                  []tool
	decode                 func(payload jsonobject.Object) (toolCall, error)
	// encode returns the answer as a JSON value, or nil to print nothing.
	encode func(toolCall, answer) any
	// trial returns the payload for a made-up call, before it runs or once it is over.
	trial func(t Trial, isOver bool) map[string]any
}

// Abilities are what a harness does with an answer, beyond a denial.
type Abilities struct {
	Asks     bool // never runs an ask without the user's consent
	Approves bool // skips its own prompt after an allow
	Rewrites bool // runs a changed command
	// RewriteUnproven says that Rewrites rests on documentation alone, so no
	// verdict may count on it.
	RewriteUnproven bool
	KeepsDir        bool // a cd lasts into the next call
}

// All are the supported harnesses.
var All = []*Harness{&Claude, &Codex, &Gemini, &Qwen, &OpenCode, &Copilot, &Cursor}

// Names lists the harnesses as "claude|codex|...".
func Names() string {
	names := make([]string, len(All))
	for i, h := range All {
		names[i] = h.Name
	}
	return strings.Join(names, "|")
}

// Named returns the harness that the command line calls name.
func Named(name string) (*Harness, error) {
	i := slices.IndexFunc(All, func(h *Harness) bool { return h.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no harness %q; name one of %s", name, Names())
	}
	return All[i], nil
}

// A toolCall is what a payload says, whatever its dialect.
type toolCall struct {
	event   string
	session string
	id      string // the harness's own for the call, if it has one
	tool    string
	input   []byte // the tool's arguments, as JSON
	// root is the project's directory, which the model cannot choose, and dir is
	// where the tool starts. Either is the hook's own if it is empty.
	root, dir string
	// folders are all the roots of a workspace that has several.
	folders []string
	// lacks are the harness's abilities that this call is without.
	lacks Abilities
	// mayNotHaveRun is for an after-tool event that does not show whether the call ran.
	mayNotHaveRun bool
}

func (h *Harness) abilitiesFor(c toolCall) Abilities {
	can := h.Abilities
	can.Asks = can.Asks && !c.lacks.Asks
	can.Approves = can.Approves && !c.lacks.Approves
	can.Rewrites = can.Rewrites && !c.lacks.Rewrites
	return can
}

// An answer is a verdict, fitted to what the harness can do. The zero value denies.
type answer struct {
	decision policy.Decision
	reason   string
	// notice is for the person, and not for the model.
	notice string
	// judged is false for a tool that takes neither a command nor a path.
	judged bool
	// approve makes an Allow explicit; without it, an Allow is no opinion.
	approve bool
	// input, if set, replaces the tool's arguments.
	input jsonobject.Object
}

// permission returns the fields that Claude Code and its imitators use for a decision.
func (a answer) permission() map[string]any {
	if a.decision == policy.Allow && !a.approve {
		return map[string]any{}
	}
	return map[string]any{"permissionDecision": a.decision, "permissionDecisionReason": a.reason}
}

// silent reports whether there is nothing to tell the harness.
func (a answer) silent() bool { return a.decision == policy.Allow && !a.approve && a.input == nil }

// withNotice adds the notice to an answer, which may be nil, in the field that
// Claude Code and its imitators show to the person.
func (a answer) withNotice(output map[string]any) any {
	switch {
	case a.notice == "" && output == nil:
		return nil
	case output == nil:
		return map[string]any{"systemMessage": a.notice}
	case a.notice != "":
		output["systemMessage"] = a.notice
	}
	return output
}
