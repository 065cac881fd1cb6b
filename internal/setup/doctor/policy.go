package doctor

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
)

// Policy is the policy in force, entry by entry.
type Policy struct {
	// Error says why it did not load.
	Error   string    `json:"error,omitempty"`
	Sources []Source  `json:"sources"`
	Entries []Setting `json:"entries"`

	setup call.Setup
}

// A Source is a file or a preset, and Role is how it came to apply.
type Source struct {
	File   string `json:"file,omitempty"`
	Preset string `json:"preset,omitempty"`
	Role   string `json:"role"`
}

// A Setting is a value, a member of a list or a rule, as it is written.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

const (
	setupCommand = "shellguard setup"
	trustCommand = "shellguard trust"
)

func (r *Report) examinePolicy(setup call.Setup, notLoaded error) {
	r.Policy = Policy{Sources: []Source{}, Entries: []Setting{}, setup: setup}
	if notLoaded != nil {
		r.Policy.Error = notLoaded.Error()
		r.problem(loadFailure(notLoaded))
		return
	}
	c := setup.Config
	if len(c.Sources) == 0 {
		if !r.hasHook() { // a hook may name a policy of its own
			r.problem(Problem{Message: "there is no policy, so nothing is granted", Cure: setupCommand})
		}
		return
	}
	for _, source := range c.Sources {
		r.Policy.Sources = append(r.Policy.Sources, Source{source.File, source.Preset, string(source.Role)})
	}
	for _, key := range config.Keys() {
		r.Policy.Entries = append(r.Policy.Entries, exported(entriesOf(c, key))...)
	}
	for _, notice := range c.Notices {
		r.problem(Problem{Message: notice, Cure: cureForNotice(c)})
	}
	r.examineEntries(setup)
}

// cureForNotice is for a trusted file that has changed, or is gone.
func cureForNotice(c *config.Config) string {
	if project := c.Source(config.FromProject); project != nil {
		if _, err := os.Lstat(project.File); errors.Is(err, fs.ErrNotExist) {
			return trustCommand + " --revoke"
		}
	}
	return trustCommand
}

// GrantsNoFolder is true of a policy with no preset and no root, such as one that only lists hosts.
func GrantsNoFolder(c *config.Config) bool {
	return len(c.List(config.AllowedPaths))+len(c.List(config.ReadOnlyPaths)) == 0
}

// AddPreset is the cure for that.
func AddPreset(file string) string {
	return `put preset = "sandboxed" under [tools.shell] in ` + file + ", and run `" + setupCommand + "`"
}

func (r *Report) examineEntries(setup call.Setup) {
	c := setup.Config
	if c.LacksProjectRoot() { // all else would follow from this
		r.Notes = append(r.Notes, "This is no project's folder, so an agent that starts here is refused. The table is for one that starts in a project.")
		return
	}
	if GrantsNoFolder(c) {
		r.problem(Problem{Message: "the policy grants no folder, so every call is refused", Cure: AddPreset(c.Sources[0].File)})
		return
	}
	for _, message := range setup.Policy.Problems() {
		r.problem(Problem{Message: message, Cure: editCommand(c, message)})
	}
}

// editCommand opens the file that a message names, or else the highest one.
func editCommand(c *config.Config, message string) string {
	files := slices.DeleteFunc(slices.Clone(c.Sources), func(s *config.Source) bool { return s.File == "" })
	if len(files) == 0 {
		return "cd into a project"
	}
	i := slices.IndexFunc(files, func(s *config.Source) bool { return strings.Contains(message, s.File) })
	if i < 0 {
		i = len(files) - 1
	}
	return "$EDITOR " + shellquote.Word(files[i].File)
}

func loadFailure(err error) Problem {
	p := Problem{Message: "the policy does not load, so every call is refused: " + err.Error(), Cure: "correct the flags"}
	failure, ok := errors.AsType[*config.Error](err)
	switch {
	case ok && failure.Kind == config.Untrusted:
		p.Cure = trustCommand
	case ok && failure.Kind == config.Insecure:
		p.Cure = "have the administrator make " + failure.File + " writable by root alone"
	case ok && failure.File != "":
		p.Cure = "$EDITOR " + shellquote.Word(failure.File)
	}
	return p
}

// entriesOf returns the entries of a key that are in force.
func entriesOf(c *config.Config, key config.Key) []*config.Entry {
	switch {
	case key == config.NoExecFiles:
		return c.AllNoExec()
	case strings.HasPrefix(key.String(), "workspace.") && !c.GuardsWorkspace():
		return nil
	}
	return c.Flat(key)
}

func exported(entries []*config.Entry) (list []Setting) {
	for _, e := range entries {
		list = append(list, Setting{Key: e.Key.String(), Value: e.String(), Origin: e.Origin.String()})
	}
	return list
}
