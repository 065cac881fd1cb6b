package install

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// A Status is how one harness stands, for the user and in one project.
type Status struct {
	Installed []Installation
	// Problems are faults of the hook's entry, and Switches are other settings that turn it off.
	Problems, Switches []Fault
	// Unreadable are the settings files that could not be examined, each with the cause.
	Unreadable []string
	// Custom tells of each command of the user's own that calls the hook. None counts as an installation.
	Custom []string
	// OwnSandbox, if set, says that the harness runs commands in a sandbox of its own, and how to
	// switch that off. A wrapped command cannot write its checkpoint there.
	OwnSandbox string
	// OtherBinary, if set, is another copy of shellguard that a hook runs.
	OtherBinary string
}

// An Installation is a file that has the hook.
type Installation struct {
	Path      string
	InProject bool
	// Line is the shell command by which the harness calls the hook.
	Line  string
	Flags HookFlags
	// LacksAfterEvent says that the harness does not tell the hook when a call is over.
	LacksAfterEvent bool
}

// Reinstall returns the command that writes this installation anew.
func (i Installation) Reinstall(h *hook.Harness) string {
	args := []string{"shellguard", "install", h.Name}
	if i.InProject {
		args = append(args, "--project")
	}
	for _, word := range i.Flags.Args() {
		args = append(args, shellquote.Word(word))
	}
	return strings.Join(args, " ")
}

// A Fault is something that keeps the hook from its work.
type Fault struct {
	Message, Cure string
	// LeavesUnchecked says that some calls, or all, run without the hook's answer.
	LeavesUnchecked bool
}

type examiner struct {
	Status
	layout
	place  dirs.Place
	binary string
}

// Examine reads the harness's settings, and starts nothing.
func Examine(h *hook.Harness, place dirs.Place, binary string) Status {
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
		if h == &hook.Codex {
			e.examineCodexFeatures(filepath.Join(dir, "config.toml"))
		}
	}
	e.examineOwnSandbox(dirs)
	if pure := place.Getenv("OPENCODE_PURE"); e.plugin && (pure == "1" || strings.EqualFold(pure, "true")) {
		e.switchedOff("the environment", "OPENCODE_PURE")
	}
	return e.Status
}

func (e *examiner) problem(fault Fault) {
	if !slices.Contains(e.Problems, fault) {
		e.Problems = append(e.Problems, fault)
	}
}

func (e *examiner) switchedOff(where, how string) {
	fault := Fault{where + " switches the hook off, with " + how, "take " + how + " out of " + where, true}
	if !slices.Contains(e.Switches, fault) {
		e.Switches = append(e.Switches, fault)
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
		e.problem(Fault{fmt.Sprintf("%s names shellguard, and cannot be read: %v", path, err), "repair " + path, true})
	} else if err != nil {
		e.Unreadable = append(e.Unreadable, fmt.Sprintf("%s: %v", path, err))
	}
}

func (e *examiner) examinePlugin(path string, text []byte) error {
	command, err := pluginCommand(text)
	if err != nil {
		return err
	}
	found := Installation{InProject: e.isInProject(path)}
	hasCommand := len(command) >= 3
	if hasCommand {
		found = e.found(path, shellquote.Command(command[0], command[1:]...), command)
	}
	if fresh, _ := pluginText(nil, command); !hasCommand || !bytes.Equal(text, fresh) {
		e.problem(Fault{path + " is edited or out of date, and OpenCode skips a broken plugin in silence", found.Reinstall(e.harness), true})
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
	lacksAfterEvent := e.harness.AfterEvents != nil && !slices.ContainsFunc(callers, isAfter)
	for _, h := range slices.DeleteFunc(callers, isAfter) {
		if !h.ours {
			e.Custom = append(e.Custom, fmt.Sprintf("%s calls the hook in a command of your own, which shellguard neither changes nor examines: %s", path, h.command))
			continue
		}
		e.examineHandler(path, h)
		e.Installed[len(e.Installed)-1].LacksAfterEvent = lacksAfterEvent
	}
	return nil
}

func (e *examiner) examineHandler(path string, h handler) {
	if keys := e.disarming(h); keys != "" {
		message := fmt.Sprintf("in %s, the hook's entry has %s, with which calls go unchecked", path, keys)
		e.problem(Fault{message, "take " + keys + " out of that entry", true})
	}
	reinstall := e.found(path, h.command, h.words).Reinstall(e.harness)
	if e.goesAheadIfBroken(h) {
		e.problem(Fault{"in " + path + ", a call goes ahead if the hook breaks", reinstall, false})
	}
	if key := e.unworkable(h); key != "" {
		e.problem(Fault{fmt.Sprintf("in %s, the hook's %s keeps it from answering", path, key), reinstall, true})
	}
	if e.grouped && !matchesAll(h.matcher) {
		e.problem(Fault{fmt.Sprintf("in %s, the hook sees only the tools that match %q", path, h.matcher), reinstall, true})
	}
	if e.harness == &hook.Codex {
		e.examineCodexTrust(path, h)
	}
}

// unworkable returns the key of a handler that is no command, or that is ended before the hook's own deadline.
func (e *examiner) unworkable(h handler) string {
	for _, s := range e.entries("", false)[0].handler {
		value := h.Field(s.key)
		switch {
		case !value.Exists():
		case s.key == "type" && value.Text() != s.value:
			return s.key
		case strings.HasPrefix(s.key, "timeout"):
			timeout, _ := strconv.ParseFloat(value.Text(), 64)
			unitsInSecond := float64(s.value.(int) / timeoutSeconds)
			if timeout/unitsInSecond <= hook.Deadline.Seconds() {
				return s.key
			}
		}
	}
	return ""
}

func (e *examiner) goesAheadIfBroken(h handler) bool {
	if e.failsOpen && !strings.Contains(h.command, "exit 2") {
		return true
	}
	closed := h.Field(e.failClosed).Text()
	return e.failClosed != "" && closed != "block" && closed != "true"
}

func (e *examiner) isInProject(path string) bool {
	return path != filepath.Join(e.dir(e.place, false), e.harness.Hook)
}

// found records a call of the hook, once for each file.
func (e *examiner) found(path, line string, words []string) Installation {
	args := slices.DeleteFunc(slices.Clone(words[2:]), func(word string) bool { return word == e.harness.Name })
	flags, err := parseHookFlags(args)
	found := Installation{Path: path, InProject: e.isInProject(path), Line: line, Flags: flags}
	if !slices.ContainsFunc(e.Installed, func(i Installation) bool { return i.Path == path }) {
		e.Installed = append(e.Installed, found)
	}
	if err != nil {
		e.problem(Fault{fmt.Sprintf("in %s, the hook's flags are wrong: %v", path, err), found.Reinstall(e.harness), false})
	}
	if program := e.locate(words[0]); program == "" {
		e.problem(Fault{fmt.Sprintf("%s runs %s, which is missing or not executable", path, words[0]), found.Reinstall(e.harness), true})
	} else if !sameFile(program, e.binary) {
		e.OtherBinary = program
	}
	return found
}

// locate returns the file that a hook's first word runs, or "".
func (e *examiner) locate(program string) string {
	if rest, ok := strings.CutPrefix(program, "~/"); ok {
		program = "$HOME/" + rest
	}
	asWritten, _ := exec.LookPath(program)
	expanded, _ := exec.LookPath(os.Expand(program, e.place.Getenv))
	return cmp.Or(asWritten, expanded)
}
