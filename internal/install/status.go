package install

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/jsonedit"
	"github.com/shellguard/shellguard/internal/state"
)

// A Status is how one harness stands, for the user and in one project.
type Status struct {
	Installed []Installation
	// Problems are faults of the hook's entry, and Switches are other settings that turn it off.
	Problems, Switches []string
	// Unreadable are the settings files that could not be examined, each with the cause.
	Unreadable []string
	// Custom tells of each command of the user's own that calls the hook. None counts as an installation.
	Custom []string
	// LacksAfterEvent says that the harness does not tell the hook when a call is over.
	LacksAfterEvent bool
}

// An Installation is a file that has the hook.
type Installation struct {
	Path  string
	Flags []string
}

type examiner struct {
	Status
	layout
	place  state.Place
	binary string
}

// Examine reads the harness's settings, and starts nothing.
func Examine(h *harness.Harness, place state.Place, binary string) Status {
	e := examiner{layout: layoutOf(h), place: place, binary: binary}
	dirs := slices.Compact([]string{e.dir(place, false), e.dir(place, true)})
	for _, dir := range dirs {
		e.examine(filepath.Join(dir, e.harness.Hook))
	}
	if len(e.Installed) == 0 {
		return e.Status
	}
	for _, path := range slices.Concat(e.files(place, false), e.files(place, true), h.SystemFiles()) {
		e.examineSwitches(path)
	}
	for _, dir := range dirs {
		if h == &harness.Codex {
			e.examineCodexFeatures(filepath.Join(dir, "config.toml"))
		}
	}
	if pure := place.Getenv("OPENCODE_PURE"); e.plugin && (pure == "1" || strings.EqualFold(pure, "true")) {
		e.switchedOff("the environment", "OPENCODE_PURE")
	}
	return e.Status
}

func (e *examiner) problem(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.Problems, text) {
		e.Problems = append(e.Problems, text)
	}
}

func (e *examiner) switchedOff(where, how string) {
	if text := where + " switches the hook off, with " + how; !slices.Contains(e.Switches, text) {
		e.Switches = append(e.Switches, text)
	}
}

func (e *examiner) examine(path string) {
	text, err := read(path)
	switch {
	case err != nil || text == nil:
	case e.plugin:
		err = e.examinePlugin(path, text)
	default:
		err = e.examineHandlers(path, text)
	}
	if err != nil && bytes.Contains(text, []byte("shellguard")) {
		e.problem("%s names shellguard, and cannot be read: %v", path, err)
	} else if err != nil {
		e.Unreadable = append(e.Unreadable, fmt.Sprintf("%s: %v", path, err))
	}
}

func (e *examiner) examinePlugin(path string, text []byte) error {
	command, err := pluginCommand(text)
	if err != nil {
		return err
	}
	if fresh, _ := pluginText(nil, command); len(command) < 3 || !bytes.Equal(text, fresh) {
		e.problem("%s is edited or out of date, and OpenCode skips a broken plugin in silence; install it again", path)
	}
	if len(command) >= 3 {
		e.found(path, command)
	}
	return nil
}

func (e *examiner) examineHandlers(path string, text []byte) error {
	root, err := jsonedit.Parse(text, e.comments)
	if err != nil {
		return err
	}
	callers := e.callers(root, e.binary)
	isAfter := func(h handler) bool { return slices.Contains(e.harness.AfterEvents, h.event) }
	if callers != nil && e.harness.AfterEvents != nil && !slices.ContainsFunc(callers, isAfter) {
		e.LacksAfterEvent = true
	}
	for _, h := range slices.DeleteFunc(callers, isAfter) {
		if !h.ours {
			e.Custom = append(e.Custom, fmt.Sprintf("%s calls the hook in a command of your own, which shellguard neither changes nor vouches for: %s", path, h.command))
			continue
		}
		if keys := e.disarming(h); keys != "" {
			e.problem("in %s, the hook's entry has %s, with which calls go unchecked; take that out", path, keys)
		}
		e.found(path, h.words)
		closed := h.Field(e.failClosed).Text()
		if e.failsOpen && !strings.Contains(h.command, "exit 2") || e.failClosed != "" && closed != "block" && closed != "true" {
			e.problem("in %s, a call goes ahead if the hook breaks; install it again", path)
		}
		if e.grouped && !matchesAll(h.matcher) {
			e.problem("in %s, the hook sees only the tools that match %q; install it again", path, h.matcher)
		}
		if e.harness == &harness.Codex {
			e.examineCodexTrust(path, h)
		}
	}
	return nil
}

func (e *examiner) found(path string, command []string) {
	if !slices.ContainsFunc(e.Installed, func(i Installation) bool { return i.Path == path }) {
		e.Installed = append(e.Installed, Installation{path, slices.DeleteFunc(slices.Clone(command[2:]), func(word string) bool { return word == e.harness.Name })})
	}
	program := command[0]
	if rest, ok := strings.CutPrefix(program, "~/"); ok {
		program = "$HOME/" + rest
	}
	if _, err := exec.LookPath(program); err != nil {
		if _, err := exec.LookPath(os.Expand(program, e.place.Getenv)); err != nil {
			e.problem("%s runs %s, which is missing or not executable; install it again", path, command[0])
		}
	}
}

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

// codexConfig is the part of Codex's config.toml that bears on hooks.
type codexConfig struct {
	Features map[string]any
	Hooks    struct {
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
		e.problem("%s cannot be read: %v", path, err)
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
		e.problem("Codex skips the hook in %s until it is trusted; start `codex` and agree", path)
	}
}
