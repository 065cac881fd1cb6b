package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

func (e *examiner) examineSwitches(path string) {
	text, _ := read(path) // what the harness cannot read switches nothing off
	root, _ := jsonedit.Parse(text, true)
	for _, s := range e.switches {
		node := root.Field(strings.Split(s.key, ".")...)
		isSet := func(n jsonedit.Node) bool { return n.Text() == fmt.Sprint(s.value) }
		if slices.ContainsFunc(append(node.Elements(), node), isSet) {
			e.switchedOff(path, s.key)
		}
	}
}

// examineOwnSandbox reads the settings from the lowest to the highest, so that the last word holds.
func (e *examiner) examineOwnSandbox(dirs []string) {
	const consequence = "no checkpoint can be taken inside its own sandbox; to leave the sandbox to shellguard, "
	switch e.harness {
	case &hook.Codex:
		var mode string
		for _, dir := range dirs {
			mode = cmp.Or(e.readCodexConfig(filepath.Join(dir, "config.toml")).SandboxMode, mode)
		}
		if mode != "danger-full-access" {
			e.OwnSandbox = consequence + `put sandbox_mode = "danger-full-access" at the top of ` + filepath.Join(dirs[0], "config.toml")
		}
	case &hook.Claude:
		for _, path := range slices.Concat(e.files(e.place, false), e.files(e.place, true)) {
			text, _ := read(path) // what the harness cannot read switches nothing on
			root, _ := jsonedit.Parse(text, true)
			switch root.Field("sandbox", "enabled").Text() {
			case "true":
				e.OwnSandbox = consequence + "take sandbox.enabled out of " + path
			case "false":
				e.OwnSandbox = ""
			}
		}
	}
}

// codexConfig is the part of Codex's config.toml that bears on hooks.
type codexConfig struct {
	SandboxMode string `toml:"sandbox_mode"`
	Features    map[string]any
	Hooks       struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
}

func (e *examiner) readCodexConfig(path string) (config codexConfig) {
	text, err := read(path)
	if err == nil {
		err = toml.Unmarshal(text, &config)
	}
	if err != nil {
		e.problem(Fault{fmt.Sprintf("%s cannot be read: %v", path, err), "repair " + path, true})
	}
	return config
}

func (e *examiner) examineCodexFeatures(path string) {
	features := e.readCodexConfig(path).Features
	for _, name := range []string{"hooks", "codex_hooks"} {
		if features[name] == false {
			e.switchedOff(path, "features."+name)
		}
	}
}

// examineCodexTrust sees that trust was given, but not whether the entry has changed since.
func (e *examiner) examineCodexTrust(path string, h handler) {
	config := filepath.Join(e.dir(e.place, false), "config.toml")
	states := e.readCodexConfig(config).Hooks.State
	state, ok := states[fmt.Sprintf("%s:pre_tool_use:%d:%d", path, h.group, h.index)]
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); !ok && err == nil {
		state = states[fmt.Sprintf("%s/%s:pre_tool_use:%d:%d", resolved, e.harness.Hook, h.group, h.index)]
	}
	switch {
	case state.Enabled != nil && !*state.Enabled:
		e.switchedOff(config, "enabled = false")
	case state.TrustedHash == "":
		e.problem(Fault{"Codex skips the hook in " + path + " until it is trusted", "start `codex`, and agree when it asks", true})
	}
}
