package hook

import (
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// Codex is OpenAI's Codex CLI. It takes an ask, or an allow without a rewrite,
// for a failure of the hook.
var Codex = Harness{
	Files: &harnessfiles.Codex, Title: "Codex",
	Abilities:   Abilities{Rewrites: true},
	events:      []string{"PreToolUse"},
	AfterEvents: []string{"PostToolUse"},
	tools: []tool{
		{names: "Bash", command: "command"},
		{names: "apply_patch", patch: "command"},
		{names: "view_image", reads: "path"},
	},
	trial: commonTrial("Bash", "PreToolUse", "PostToolUse"),
	decode: func(payload jsonobject.Object) (toolCall, error) {
		c, err := decodeCommon(payload)
		c.root = "" // the model chooses the payload's directory; the hook starts in the session's
		return c, err
	},
	encode: func(c toolCall, a answer) any {
		a.approve = a.input != nil // it takes a rewrite only with an allow
		return encodeClaude(c, a)
	},
}
