package harness

import (
	"path/filepath"
	"slices"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// A Layout is how a harness keeps its hooks.
type Layout struct {
	// Plugin, if set, is the whole file: a program that calls the hook. It has no entries.
	Plugin string
	// FormerPlugin is the digest of an earlier release's, which still guards.
	FormerPlugin string

	OwnsFile       bool // the file is shellguard's alone
	TakesComments  bool // in its JSON
	HasVersion     bool // the file has "version": 1
	GroupsHandlers bool // an event holds groups of handlers, not handlers
	// FailClosedKey is the handler's key that blocks a call when the hook breaks.
	FailClosedKey string
	// FailsOpen says that the harness has no such key, or that some of its versions ignore it.
	FailsOpen bool
	// Entries returns the handlers that run command before a call.
	Entries func(command string, wrap bool) []Entry

	// RewritingEvents are those whose handlers may replace one another's command. OtherHooks
	// match the files that can hold some, besides the settings, from the harness's directories.
	RewritingEvents, OtherHooks []string
	// IsDisabled, if set, reports whether the user's settings switch such a handler off.
	IsDisabled func(dirs.Place, Rival) bool
	// GuardsItself is set where the manual has people switch the harness's own sandbox
	// and prompts off. It reports whether one of them is surely on for a call.
	GuardsItself func(dirs.Place, Call) bool

	// Switches turn hooks off: in the hook's file, in others of the user's or the
	// project's directory, or in those of the whole machine.
	Switches []Setting
	// Examine, if set, finds what else stands in the way of an installed hook.
	Examine func(*Examination)
	// ExamineHandler, if set, does that for one handler, given its file and its place in the event.
	ExamineHandler func(e *Examination, path string, event jsonedit.Node, group, index int)

	// Next is what the user has to do, always and after a project's installation.
	Next, NextInProject string
	// AfterChange, if set, is what the user has to do after any change to the hooks.
	AfterChange string
	// Unattended switches off the prompts of a harness that no hook can skip.
	Unattended string
}

// An Entry is one handler of one event.
type Entry struct {
	Event   string
	Handler []Setting
}

// A Setting is a key, with dots between its levels, and its value.
type Setting struct {
	Key   string
	Value any
}

// TimeoutSeconds is far above the hook's own deadline, so that its denial comes first.
const TimeoutSeconds = 30

// DirFor returns the harness's directory for the project or for the user.
func (h *Harness) DirFor(place dirs.Place, project bool) string {
	if project {
		return place.Abs(h.ProjectDir)
	}
	return h.Dir(place)
}

// Dirs returns the user's directory, and then the project's if that is another.
func (h *Harness) Dirs(place dirs.Place) []string {
	return slices.Compact([]string{h.Dir(place), place.Abs(h.ProjectDir)})
}

// SettingsFiles returns the user's and then the project's, each with the hook's file first.
func (h *Harness) SettingsFiles(place dirs.Place) (paths []string) {
	add := func(dir string, others []string) {
		for _, name := range append([]string{h.Hook}, others...) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	add(h.Dir(place), h.UserSettings)
	add(place.Abs(h.ProjectDir), h.ProjectSettings)
	return paths
}
