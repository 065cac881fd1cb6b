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

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/hook"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// A Status is how one harness stands, for the user and in one project.
type Status struct {
	harness.Examination
	Installed []Installation
	// Unreadable are the settings files that could not be examined, each with the cause.
	Unreadable []string
	// Custom tells of each command of the user's own that calls the hook. None counts as an installation.
	Custom []string
	// OtherBinary, if set, is another copy of shellguard that a hook runs.
	OtherBinary string
	// Prefix is the path of shellguard's, if the harness uses it here.
	Prefix string
	// HasRival says that another hook can undo the wrapping.
	HasRival bool
}

// An Installation is a file that has the hook.
type Installation struct {
	Path      string
	InProject bool
	// Line is the shell command by which the harness calls the hook.
	Line  string
	Flags HookFlags
	// LacksAfterEvent says that the harness does not tell the hook of every call that is over.
	LacksAfterEvent bool
	// LacksPromptEvent says that the harness could let the hook answer its prompts, and does not.
	LacksPromptEvent bool
}

// Reinstall returns the command that writes this installation anew.
func (i Installation) Reinstall(h *harness.Harness) string {
	args := []string{"shellguard", "install", h.Name}
	if i.InProject {
		args = append(args, "--project")
	}
	for _, word := range i.Flags.Args() {
		args = append(args, shellquote.Word(word))
	}
	return strings.Join(args, " ")
}

type examiner struct {
	Status
	layout
	binary string
}

// Examine reads the harness's settings, and starts nothing.
func Examine(h *harness.Harness, place dirs.Place, binary string) Status {
	e := examiner{layout: layoutOf(h), binary: binary}
	e.Examination = harness.Examination{Harness: h, Place: place}
	for _, dir := range h.Dirs(place) {
		e.examine(filepath.Join(dir, h.Hook))
	}
	if len(e.Installed) == 0 {
		return e.Status
	}
	for _, path := range slices.Concat(h.SettingsFiles(place), h.SystemFiles()) {
		e.examineSwitches(path)
	}
	e.examineWrapping()
	if h.Layout.Examine != nil {
		h.Layout.Examine(&e.Examination)
	}
	if slices.ContainsFunc(e.Installed, func(i Installation) bool { return i.Flags.InHarnessSandbox() }) {
		e.OwnSandbox = ""
	}
	return e.Status
}

// SeesResults reports whether the harness calls the hook after every tool that succeeds, and waits for its answer.
func SeesResults(h *harness.Harness, place dirs.Place, binary string) bool {
	l := layoutOf(h)
	return slices.ContainsFunc(h.Dirs(place), func(dir string) bool {
		text, _ := harness.ReadSettings(filepath.Join(dir, h.Hook)) // what cannot be read has no hook
		root, _ := jsonedit.Parse(text, l.TakesComments)
		return slices.ContainsFunc(l.handlers(root, binary), func(after handler) bool {
			return after.event == h.AfterEvents[0] && matchesAll(after.matcher) && l.disarming(after) == ""
		})
	})
}

func (e *examiner) examineSwitches(path string) {
	text, _ := harness.ReadSettings(path) // what the harness cannot read switches nothing off
	root, _ := jsonedit.Parse(text, true)
	for _, s := range e.Harness.Layout.Switches {
		node := root.Field(strings.Split(s.Key, ".")...)
		isSet := func(n jsonedit.Node) bool { return n.Text() == fmt.Sprint(s.Value) }
		if slices.ContainsFunc(append(node.Elements(), node), isSet) {
			e.AddSwitch(path, s.Key)
		}
	}
}

func (e *examiner) examine(path string) {
	text, err := harness.ReadSettings(path)
	switch {
	case err != nil || text == nil:
	case e.Plugin != "":
		err = e.examinePlugin(path, text)
	default:
		err = e.examineHandlers(path, text)
	}
	if err != nil && bytes.Contains(text, []byte("shellguard")) {
		e.AddBypass(fmt.Sprintf("%s names shellguard, and cannot be read: %v", path, err), "repair "+path)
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
	fresh, _ := e.pluginText(nil, command)
	switch {
	case hasCommand && bytes.Equal(text, fresh):
	case hasCommand && e.isFormerPlugin(text, command):
		e.AddProblem(path+" is out of date, and passes on no warning", found.Reinstall(e.Harness))
	default:
		e.AddBypass(path+" is edited or out of date, and "+e.Harness.Title+" skips a broken plugin in silence", found.Reinstall(e.Harness))
	}
	return nil
}

func (e *examiner) examineHandlers(path string, text []byte) error {
	root, err := jsonedit.Parse(text, e.TakesComments)
	if err != nil {
		return err
	}
	callers := e.callers(root, e.binary)
	isLater := func(h handler) bool { return slices.Contains(e.laterEvents(), h.event) }
	lacks := func(event string) bool {
		return event != "" && !slices.ContainsFunc(callers, func(h handler) bool { return h.event == event })
	}
	for _, h := range slices.DeleteFunc(slices.Clone(callers), isLater) {
		if !h.ours {
			e.Custom = append(e.Custom, fmt.Sprintf("%s calls the hook in a command of your own, which shellguard neither changes nor examines: %s", path, h.command))
			continue
		}
		e.examineHandler(path, h)
		if e.ExamineHandler != nil {
			e.ExamineHandler(&e.Examination, path, root.Field("hooks", h.event), h.group, h.index)
		}
		found := &e.Installed[len(e.Installed)-1]
		found.LacksAfterEvent, found.LacksPromptEvent = slices.ContainsFunc(e.Harness.AfterEvents, lacks), lacks(e.Harness.PromptEvent)
	}
	return nil
}

func (e *examiner) examineHandler(path string, h handler) {
	if keys := e.disarming(h); keys != "" {
		message := fmt.Sprintf("in %s, the hook's entry has %s, with which calls go unchecked", path, keys)
		e.AddBypass(message, "take "+keys+" out of that entry")
	}
	reinstall := e.found(path, h.command, h.words).Reinstall(e.Harness)
	if e.goesAheadIfBroken(h) {
		e.AddProblem("in "+path+", a call goes ahead if the hook breaks", reinstall)
	}
	if key := e.unworkable(h); key != "" {
		e.AddBypass(fmt.Sprintf("in %s, the hook's %s keeps it from answering", path, key), reinstall)
	}
	if e.GroupsHandlers && !matchesAll(h.matcher) {
		e.AddBypass(fmt.Sprintf("in %s, the hook sees only the tools that match %q", path, h.matcher), reinstall)
	}
}

// unworkable returns the key of a handler that is no command, or that is ended before the hook's own deadline.
func (e *examiner) unworkable(h handler) string {
	for _, s := range e.Entries("", false)[0].Handler {
		value := h.Field(s.Key)
		switch {
		case !value.Exists():
		case s.Key == "type" && value.Text() != s.Value:
			return s.Key
		case strings.HasPrefix(s.Key, "timeout"):
			timeout, _ := strconv.ParseFloat(value.Text(), 64)
			unitsInSecond := float64(s.Value.(int) / harness.TimeoutSeconds)
			if timeout/unitsInSecond <= hook.Deadline.Seconds() {
				return s.Key
			}
		}
	}
	return ""
}

func (e *examiner) goesAheadIfBroken(h handler) bool {
	if e.FailsOpen && !strings.Contains(h.command, "exit 2") {
		return true
	}
	closed := h.Field(e.FailClosedKey).Text()
	return e.FailClosedKey != "" && closed != "block" && closed != "true"
}

func (e *examiner) isInProject(path string) bool {
	return path != filepath.Join(e.Harness.Dir(e.Place), e.Harness.Hook)
}

// found records a call of the hook, once for each file.
func (e *examiner) found(path, line string, words []string) Installation {
	args := slices.DeleteFunc(slices.Clone(words[2:]), func(word string) bool { return word == e.Harness.Name })
	flags, err := parseHookFlags(args)
	found := Installation{Path: path, InProject: e.isInProject(path), Line: line, Flags: flags}
	if !slices.ContainsFunc(e.Installed, func(i Installation) bool { return i.Path == path }) {
		e.Installed = append(e.Installed, found)
	}
	if err != nil {
		e.AddProblem(fmt.Sprintf("in %s, the hook's flags are wrong: %v", path, err), found.Reinstall(e.Harness))
	}
	if program := e.locate(words[0]); program == "" {
		e.AddBypass(fmt.Sprintf("%s runs %s, which is missing or not executable", path, words[0]), found.Reinstall(e.Harness))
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
	expanded, _ := exec.LookPath(os.Expand(program, e.Place.Getenv))
	return cmp.Or(asWritten, expanded)
}
