package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
)

// Codex is OpenAI's Codex CLI. It takes an ask, or an allow without a rewrite,
// for a failure of the hook.
var Codex = Harness{
	Files: &harnessfiles.Codex, Title: "Codex",
	Abilities: Abilities{Rewrites: true},
	Sandbox:   &codexSandbox,
	Protocol: Protocol{
		ShowsNotices: true,
		Events:       []string{"PreToolUse"},
		AfterEvents:  []string{"PostToolUse"},
		PromptEvent:  "PermissionRequest",
		Tools: []Tool{
			{Names: "Bash", Command: "command"},
			{Names: "apply_patch", Patch: "command"},
			{Names: "view_image", Reads: "path"},
		},
		Decode: func(payload jsonobject.Object) (Call, error) {
			c, err := decodeCommon(payload)
			_ = payload.Text("transcript_path", &c.Transcript) // without it, no sandbox is counted on
			c.Transcript = cmp.Or(c.Transcript, os.DevNull)
			c.Root = "" // the model chooses the payload's directory; the hook starts in the session's
			return c, err
		},
		Encode: func(c Call, a Answer) any {
			a.Approve = a.Input != nil // it takes a rewrite only with an allow
			return encodeClaude(c, a)
		},
		trial: commonTrial("Bash", "PreToolUse", "PostToolUse"),
		reply: claudeReply,
	},
	Layout: Layout{
		GroupsHandlers: true, FailClosedKey: "onFailure", FailsOpen: true,
		Entries:         claudeEntries,
		RewritingEvents: []string{"PreToolUse"},
		OtherHooks:      []string{"plugins/cache/*/*/*/hooks/*.json", "plugins/cache/*/*/*/hooks.json", "plugins/cache/*/*/*/.*-plugin/plugin.json"},
		IsDisabled:      isDisabledInCodex,
		GuardsItself:    isCodexGuarded,
		AfterChange:     "start `codex` and trust shellguard's hook again, since until then no call is checked",
		Examine:         examineCodexConfig,
		ExamineHandler:  examineCodexTrust,
		Next:            "Start `codex` and trust the hook when it asks. Until then `codex exec` skips the hook, with no warning.",
		NextInProject:   "Codex reads a project's hooks only if the project is trusted too.",
		Unattended:      `trust the hook, and then set approval_policy = "never" in its config.toml`,
	},
	Permissions: importer.Format{
		Files: &harnessfiles.Codex, Read: readCodex, UsersOwn: codexSandbox.UsersOwn,
		User:    []string{"config.toml", "rules/*.rules"},
		Project: []string{".codex/config.toml", ".codex/rules/*.rules"},
	},
}

// codexConfig is the part of Codex's config.toml that bears on hooks and its sandbox.
type codexConfig struct {
	SandboxMode        string `toml:"sandbox_mode"`
	DefaultPermissions string `toml:"default_permissions"`
	Projects           map[string]struct {
		TrustLevel string `toml:"trust_level"`
	}
	SandboxWorkspaceWrite struct {
		NetworkAccess *bool `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`
	Features    map[string]any
	Permissions map[string]any
	Plugins     map[string]struct{ Enabled *bool }
	Hooks       struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
}

func readCodexConfig(e *Examination, path string) (config codexConfig) {
	text, err := ReadSettings(path)
	if err == nil {
		err = toml.Unmarshal(text, &config)
	}
	if err != nil {
		e.AddBypass(fmt.Sprintf("%s cannot be read: %v", path, err), "repair "+path)
	}
	return config
}

// examineCodexConfig finds the features that switch hooks off, and Codex's own sandbox.
func examineCodexConfig(e *Examination) {
	var mode, withProfile string
	for _, dir := range e.Harness.Dirs(e.Place) {
		path := filepath.Join(dir, "config.toml")
		config := readCodexConfig(e, path)
		for _, name := range []string{"hooks", "codex_hooks"} {
			if config.Features[name] == false {
				e.AddSwitch(path, "features."+name)
			}
		}
		mode = cmp.Or(config.SandboxMode, mode)
		if len(config.Permissions) > 0 {
			withProfile = path
		}
	}
	switch {
	case mode == "danger-full-access":
	case withProfile != "":
		e.OwnSandbox = "no checkpoint can be taken inside its own sandbox; keep that on, since only it enforces the [permissions] profile in " + withProfile
	default:
		path := filepath.Join(e.Harness.Dir(e.Place), "config.toml")
		e.OwnSandbox = ownSandboxAdvice + `put sandbox_mode = "danger-full-access" at the top of ` + path
	}
}

// examineCodexTrust sees that trust was given, and for the entry as it now stands.
func examineCodexTrust(e *Examination, path string, event jsonedit.Node, group, index int) {
	config := filepath.Join(e.Harness.Dir(e.Place), "config.toml")
	states := readCodexConfig(e, config).Hooks.State
	state, ok := states[fmt.Sprintf("%s:pre_tool_use:%d:%d", path, group, index)]
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); !ok && err == nil {
		state = states[fmt.Sprintf("%s/%s:pre_tool_use:%d:%d", resolved, e.Harness.Hook, group, index)]
	}
	switch {
	case isFalse(state.Enabled):
		e.AddSwitch(config, "enabled = false")
	case state.TrustedHash == "":
		e.AddBypass("Codex skips the hook in "+path+" until it is trusted", "start `codex`, and agree when it asks")
	case !slices.Contains(codexHashes(event.Elements()[group], index), state.TrustedHash):
		e.AddBypass("Codex skips the hook in "+path+", which has changed since it was trusted", "start `codex`, and agree when it asks")
	}
}

// codexHashes returns what Codex records on trusting one handler of a group: a digest of
// its canonical JSON, with the defaults filled in. Versions without onFailure have the second.
func codexHashes(group jsonedit.Node, index int) []string {
	handler := map[string]any{"timeout": 600, "async": false}
	_ = json.Unmarshal(group.Field("hooks").Elements()[index].Bytes(), &handler) // it has been parsed before
	identity := map[string]any{"event_name": "pre_tool_use", "hooks": []any{handler}}
	if matcher := group.Field("matcher"); matcher.Exists() {
		identity["matcher"] = matcher.Text()
	}
	hash := func() string {
		text := jsonobject.Marshal(identity)
		_ = text.Canonicalize() // Marshal gives valid JSON
		return "sha256:" + files.Digest(text)
	}
	whole := hash()
	delete(handler, "onFailure")
	return []string{whole, hash()}
}
