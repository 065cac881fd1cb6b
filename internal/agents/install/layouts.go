package install

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/base/dirs"
)

// A layout is how one harness keeps its hooks. Package harnessfiles says where.
type layout struct {
	harness *hook.Harness

	plugin    bool // the file is a program, and has no entries
	own       bool // the file is shellguard's alone
	comments  bool // the harness takes them in its JSON
	versioned bool // the file has "version": 1
	grouped   bool // an event holds groups of handlers, not handlers
	// failClosed is the handler's key that blocks a call when the hook breaks.
	failClosed string
	// failsOpen says that the harness has no such key, or that some of its versions ignore it.
	failsOpen bool
	entries   func(command string, wrap bool) []entry

	// switches turn hooks off: in the hook's file, in others of the user's or the
	// project's directory, or in those of the whole machine.
	switches []setting
	// next is what the user has to do, always and after a project's installation.
	next, nextInProject string
	// unattended switches off the prompts of a harness that no hook can skip.
	unattended string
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

// timeoutSeconds is far above [hook.Deadline], so that the hook's own denial comes first.
const timeoutSeconds = 30

// handlerName is what Gemini CLI lists, and disables, the hook by.
const handlerName = "shellguard"

func layoutOf(h *hook.Harness) layout {
	all := layouts()
	return all[slices.IndexFunc(all, func(l layout) bool { return l.harness == h })]
}

func layouts() []layout {
	blocking := func(command string, _ bool) []entry {
		return []entry{{"PreToolUse", []setting{{"type", "command"}, {"command", command}, {"timeout", timeoutSeconds}, {"onFailure", "block"}}}}
	}
	return []layout{{
		harness: &hook.Claude,
		grouped: true, failClosed: "onFailure", failsOpen: true, entries: blocking,
		switches: []setting{{"disableAllHooks", true}, {"allowManagedHooksOnly", true}},
		next:     "Restart Claude Code. It skips hooks under --bare and --safe-mode.",
	}, {
		harness: &hook.Codex,
		grouped: true, failClosed: "onFailure", failsOpen: true, entries: blocking,
		next:          "Start `codex` and trust the hook when it asks. Until then `codex exec` skips the hook, with no warning.",
		unattended:    `trust the hook, and then set approval_policy = "never" in its config.toml`,
		nextInProject: "Codex reads a project's hooks only if the project is trusted too.",
	}, {
		harness: &hook.Gemini,
		grouped: true, comments: true, failsOpen: true,
		entries: func(command string, _ bool) []entry {
			return []entry{{"BeforeTool", []setting{{"name", handlerName}, {"type", "command"}, {"command", command}, {"timeout", 1000 * timeoutSeconds}}}}
		},
		switches:   []setting{{"hooksConfig.enabled", false}, {"hooksConfig.disabled", handlerName}},
		unattended: "start it with `--approval-mode yolo`",
		next:       "Restart Gemini CLI.", nextInProject: "Gemini CLI reads a project's settings only in a trusted folder.",
	}, {
		harness: &hook.Qwen,
		grouped: true, comments: true, failsOpen: true,
		entries: func(command string, _ bool) []entry { // every version reads a timeout this large as milliseconds
			return []entry{{"PreToolUse", []setting{{"type", "command"}, {"command", command}, {"timeout", 1000 * timeoutSeconds}}}}
		},
		switches: []setting{{"disableAllHooks", true}},
		next:     "Restart Qwen Code.",
	}, {
		harness: &hook.OpenCode,
		plugin:  true, own: true,
		next: "Restart OpenCode. It skips plugins under --pure.",
	}, {
		harness: &hook.Copilot,
		own:     true, versioned: true,
		entries: func(command string, _ bool) []entry {
			return []entry{{"preToolUse", []setting{{"type", "command"}, {"bash", command}, {"timeoutSec", timeoutSeconds}}}}
		},
		switches: []setting{{"disableAllHooks", true}},
		next:     "Restart Copilot CLI.", nextInProject: "Copilot CLI skips a project's hooks until the folder is trusted.",
	}, {
		harness:   &hook.Cursor,
		versioned: true, failClosed: "failClosed", entries: cursorEntries,
		next:          "Restart Cursor, and see that it refuses a command that the policy denies: this set-up follows its documentation, and has not been tried.",
		nextInProject: "Cursor reads a project's hooks only if the workspace is trusted.",
	}}
}

// allEntries adds the after-tool events. Those have nothing left to block, so they do not fail closed.
func (l layout) allEntries(command string, wrap bool) []entry {
	entries := l.entries(command, wrap)
	for _, event := range l.harness.AfterEvents {
		handler := l.entries(strings.TrimSuffix(command, orBlock), wrap)[0].handler
		entries = append(entries, entry{event, slices.DeleteFunc(handler, func(s setting) bool { return s.key == l.failClosed })})
	}
	return entries
}

// cursorEntries gives the shell to the event that can ask, unless it must go to the one that can rewrite.
func cursorEntries(command string, wrap bool) []entry {
	const fileTools = "Read|Write|Delete|Grep"
	handler := []setting{{"command", command}, {"timeout", timeoutSeconds}, {"failClosed", true}}
	if wrap {
		return []entry{{"preToolUse", append(handler, setting{"matcher", "Shell|" + fileTools})}, {"beforeReadFile", handler}}
	}
	return []entry{{"beforeShellExecution", handler}, {"preToolUse", append(handler, setting{"matcher", fileTools})}, {"beforeReadFile", handler}}
}

// dir returns the harness's directory for the project or for the user.
func (l layout) dir(place dirs.Place, project bool) string {
	if project {
		return place.Abs(l.harness.ProjectDir)
	}
	return l.harness.Dir(place)
}

// files returns the hook's file and then the other settings, for the project or for the user.
func (l layout) files(place dirs.Place, project bool) (paths []string) {
	others := l.harness.UserSettings
	if project {
		others = l.harness.ProjectSettings
	}
	for _, name := range append([]string{l.harness.Hook}, others...) {
		paths = append(paths, filepath.Join(l.dir(place, project), name))
	}
	return paths
}
