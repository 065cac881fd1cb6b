package install

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/settings"
)

// A layout is where and how one harness keeps its hooks. Every file named here
// must be among [settings.ProtectedNames].
type layout struct {
	harness *harness.Harness
	// userDir is under the home directory, unless variable moves it.
	userDir, variable string
	projectDir        string
	file              string // in either directory

	plugin    bool // the file is a program, and has no entries
	own       bool // the file is shellguard's alone
	comments  bool // the harness takes them in its JSON
	versioned bool // the file has "version": 1
	grouped   bool // an event holds groups of handlers, not handlers
	// failClosed is the handler's key that blocks a call when the hook breaks.
	failClosed string
	// failsOpen says that the harness has no such key, and needs one.
	failsOpen bool
	entries   func(command string, wrap bool) []entry

	// switches turn hooks off: in the hook's file, in others of the user's or the
	// project's directory, or in those of the whole machine.
	switches                          []setting
	userOthers, projectOthers, system []string
	// next is what the user has to do, always and after a project's installation.
	next, nextInProject string
}

// An entry is one handler of one event.
type entry struct {
	event   string
	handler []setting
}

// A setting is a key, with dots between its levels, and its value.
type setting struct {
	key   string
	value any
}

// timeoutSeconds is far above [harness.Deadline], so that the hook's own denial comes first.
const timeoutSeconds = 30

// handlerName is what Gemini CLI lists, and disables, the hook by.
const handlerName = "shellguard"

func layoutOf(h *harness.Harness) layout {
	all := layouts()
	return all[slices.IndexFunc(all, func(l layout) bool { return l.harness == h })]
}

func layouts() []layout {
	blocking := func(command string, _ bool) []entry {
		return []entry{{"PreToolUse", []setting{{"type", "command"}, {"command", command}, {"timeout", timeoutSeconds}, {"onFailure", "block"}}}}
	}
	return []layout{{
		harness: &harness.Claude, userDir: ".claude", variable: "CLAUDE_CONFIG_DIR", projectDir: ".claude", file: "settings.json",
		grouped: true, failClosed: "onFailure", entries: blocking,
		switches: []setting{{"disableAllHooks", true}, {"allowManagedHooksOnly", true}}, projectOthers: []string{"settings.local.json"},
		system: []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"},
		next:   "Restart Claude Code. It skips hooks under --bare and --safe-mode.",
	}, {
		harness: &harness.Codex, userDir: ".codex", variable: "CODEX_HOME", projectDir: ".codex", file: "hooks.json",
		grouped: true, failClosed: "onFailure", entries: blocking,
		next:          "Start `codex` and trust the hook when it asks. Until then `codex exec` skips the hook, with no warning.",
		nextInProject: "Codex reads a project's hooks only if the project is trusted too.",
	}, {
		harness: &harness.Gemini, userDir: ".gemini", projectDir: ".gemini", file: "settings.json",
		grouped: true, comments: true, failsOpen: true,
		entries: func(command string, _ bool) []entry {
			return []entry{{"BeforeTool", []setting{{"name", handlerName}, {"type", "command"}, {"command", command}, {"timeout", 1000 * timeoutSeconds}}}}
		},
		switches: []setting{{"hooksConfig.enabled", false}, {"hooksConfig.disabled", handlerName}},
		system:   []string{"/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"},
		next:     "Restart Gemini CLI.", nextInProject: "Gemini CLI reads a project's settings only in a trusted folder.",
	}, {
		harness: &harness.Qwen, userDir: ".qwen", variable: "QWEN_HOME", projectDir: ".qwen", file: "settings.json",
		grouped: true, comments: true, failsOpen: true,
		entries: func(command string, _ bool) []entry { // every version reads a timeout this large as milliseconds
			return []entry{{"PreToolUse", []setting{{"type", "command"}, {"command", command}, {"timeout", 1000 * timeoutSeconds}}}}
		},
		switches: []setting{{"disableAllHooks", true}}, system: []string{"/etc/qwen-code/settings.json"},
		next: "Restart Qwen Code.",
	}, {
		harness: &harness.OpenCode, userDir: ".config/opencode", projectDir: ".opencode", file: "plugins/shellguard.js",
		plugin: true, own: true,
		next: "Restart OpenCode. It skips plugins under --pure.",
	}, {
		harness: &harness.Copilot, userDir: ".copilot", variable: "COPILOT_HOME", projectDir: ".github", file: "hooks/shellguard.json",
		own: true, versioned: true,
		entries: func(command string, _ bool) []entry {
			return []entry{{"preToolUse", []setting{{"type", "command"}, {"bash", command}, {"timeoutSec", timeoutSeconds}}}}
		},
		switches:   []setting{{"disableAllHooks", true}},
		userOthers: []string{"config.json", "settings.json"}, projectOthers: []string{"copilot/settings.json", "copilot/settings.local.json"},
		next: "Restart Copilot CLI.", nextInProject: "Copilot CLI skips a project's hooks until the folder is trusted.",
	}, {
		harness: &harness.Cursor, userDir: ".cursor", projectDir: ".cursor", file: "hooks.json",
		versioned: true, failClosed: "failClosed", entries: cursorEntries,
		next:          "Restart Cursor, and see that it refuses a command that the policy denies: this set-up follows its documentation, and has not been tried.",
		nextInProject: "Cursor reads a project's hooks only if the workspace is trusted.",
	}}
}

// cursorEntries gives the shell to the event that can ask, unless it must go to the one that can rewrite.
func cursorEntries(command string, wrap bool) []entry {
	const fileTools = "Read|Write|Delete|Grep"
	handler := []setting{{"command", command}, {"timeout", timeoutSeconds}, {"failClosed", true}}
	if wrap {
		return []entry{{"preToolUse", append(handler, setting{"matcher", "Shell|" + fileTools})}}
	}
	return []entry{{"beforeShellExecution", handler}, {"preToolUse", append(handler, setting{"matcher", fileTools})}}
}

// dir returns the harness's directory for the project or for the user, or "" if there is no home.
func (l layout) dir(place settings.Place, project bool) string {
	home := place.Getenv("HOME")
	if l.harness == &harness.Gemini {
		home = cmp.Or(place.Getenv("GEMINI_CLI_HOME"), home)
	}
	rest, inConfig := strings.CutPrefix(l.userDir, ".config/")
	switch {
	case project:
		return place.Abs(l.projectDir)
	case l.variable != "" && place.Getenv(l.variable) != "":
		return place.Abs(place.Getenv(l.variable))
	case inConfig && place.ConfigHome() != "":
		return place.ConfigHome() + "/" + rest
	case home == "":
		return ""
	}
	return place.Abs(home) + "/" + l.userDir
}

// files returns the hook's file and then the others, for the project or for the user.
func (l layout) files(place settings.Place, project bool) (paths []string) {
	dir, others := l.dir(place, project), l.userOthers
	if dir == "" {
		return nil
	}
	if project {
		others = l.projectOthers
	}
	for _, name := range append([]string{l.file}, others...) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
