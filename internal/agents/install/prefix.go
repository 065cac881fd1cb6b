package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// A harness takes its prefix for one word, so shellguard's is a script. Hooks and
// servers pass through it without starting shellguard, and so outlive its removal.
const prefixScript = `#!/bin/sh
# Written by "shellguard install". Commands go through shellguard; hooks and servers run as they are.
%s
%s
case $1 in
$shellguard_calls) exec %s -- %s "$1" ;;
esac
export %s="$0"
exec %s "$1"
`

// retiredScript takes its place, since a session that is open goes on calling it.
const retiredScript = `#!/bin/sh
# No longer in use. Delete it once the harness has been restarted.
%s
case $1 in
$shellguard_calls) exec "${%s:-${SHELL:-bash}}" -c "$1" ;;
esac
exec /bin/sh -c "$1"
`

const (
	prefixName   = "shell-prefix-"
	recordMarker = "# The user's own: "
)

// An ownPrefix is one that the user had before. It stays in use, outside shellguard's.
type ownPrefix struct {
	Version int    `json:"version"`
	Value   string `json:"value,omitempty"`
	// InSettings is false for one that comes from the environment.
	InSettings bool `json:"in_settings,omitempty"`
}

// line is the start of the command line that the harness makes of it. Flags begin at the last " -".
func (p ownPrefix) line() string {
	if i := strings.LastIndex(p.Value, " -"); i > 0 {
		return shellquote.Word(p.Value[:i]) + p.Value[i:]
	}
	return shellquote.Word(p.Value)
}

// prefixPath is among shellguard's own files, which no command may change. Each settings folder has its own.
func (t Target) prefixPath() string {
	return t.Place.ConfigDir() + "/" + prefixName + files.Digest([]byte(t.Harness.Dir(t.Place)))[:8]
}

func isOurPrefix(value string) bool { return strings.HasPrefix(filepath.Base(value), prefixName) }

// withPrefix adds to a change of the user's settings the prefix that goes with the hook's flags, or its removal.
func (t Target) withPrefix(c Change, flags HookFlags) (Change, error) {
	prefix := t.Harness.Prefix
	if prefix == nil || t.Project || len(c.New) == 0 {
		return c, nil
	}
	root, err := jsonedit.Parse(c.New, false)
	if err != nil {
		return c, err
	}
	script := Change{Path: t.prefixPath(), isProgram: true}
	script.Old, _ = harness.ReadSettings(script.Path) // what cannot be read is written anew
	current := root.Field("env", prefix.Variable).Text()
	own := t.ownPrefix(current)
	if script.Old != nil {
		script.New = fmt.Appendf(nil, retiredScript, prefix.ChooseCalls, t.Harness.ShellVariable)
	}
	switch {
	case flags.Wrap && !strings.Contains(script.Path, " -"):
		script.New = t.prefixText(flags, own)
		err = setVariable(root, prefix.Variable, script.Path)
	case isOurPrefix(current) && own.InSettings:
		err = setVariable(root, prefix.Variable, own.Value)
	case isOurPrefix(current):
		removeVariable(root, prefix.Variable)
	}
	c.New, c.Script = root.Bytes(), &script
	return c, err
}

func (t Target) ownPrefix(inSettings string) (own ownPrefix) {
	inEnvironment := t.Place.Getenv(t.Harness.Prefix.Variable)
	switch {
	case isOurPrefix(inSettings):
		text, _ := harness.ReadSettings(inSettings) // with the script, the record is gone
		_, rest, _ := strings.Cut(string(text), recordMarker)
		_ = json.NewDecoder(strings.NewReader(rest)).Decode(&own)
	case inSettings != "":
		own = ownPrefix{Value: inSettings, InSettings: true}
	case !isOurPrefix(inEnvironment):
		own.Value = inEnvironment
	}
	own.Version = 1
	return own
}

func (t Target) prefixText(flags HookFlags, own ownPrefix) []byte {
	prefix := t.Harness.Prefix
	args := slices.Concat([]string{"prefix"}, HookFlags{Policy: flags.Policy, Flow: flags.Flow, Preset: flags.Preset, Sandbox: flags.Sandbox}.Args())
	others := "/bin/sh -c"
	if own.Value != "" {
		args, others = append(args, "--inside", own.line()), own.line()
	}
	return fmt.Appendf(nil, prefixScript, recordMarker+string(jsonobject.Marshal(own)), prefix.ChooseCalls,
		shellquote.Command(t.Binary, args...), t.Harness.Name, harness.PrefixMark, others)
}

func setVariable(root jsonedit.Node, name, value string) (err error) {
	if !root.Field("env").Exists() {
		err = root.Set("env", struct{}{})
	}
	if !root.Field("env").IsObject() {
		return errors.New(`"env" is not an object`)
	}
	return cmp.Or(err, root.Field("env").Set(name, value))
}

func removeVariable(root jsonedit.Node, name string) {
	env := root.Field("env")
	if env.Remove(env.Field(name)); env.Empty() {
		root.Remove(env)
	}
}

// examineWrapping finds the prefix that the harness will use here, and failing that the hooks that may unwrap a command.
func (e *examiner) examineWrapping() {
	i := slices.IndexFunc(e.Installed, func(found Installation) bool { return found.Flags.Wrap })
	if i < 0 {
		return
	}
	h, where := e.Harness, "your settings"
	if h.Prefix != nil {
		for _, path := range slices.Concat(h.SettingsFiles(e.Place), h.SystemFiles()) {
			text, _ := harness.ReadSettings(path) // what the harness cannot read sets nothing
			root, _ := jsonedit.Parse(text, true)
			if value := root.Field("env", h.Prefix.Variable); value.Exists() {
				e.Prefix, where = value.Text(), path
			}
		}
		if isOurPrefix(e.Prefix) {
			if e.locate(e.Prefix) == "" {
				e.AddBypass(where+" names the prefix "+e.Prefix+", which is missing or not executable", "shellguard setup "+h.Name)
			}
			return
		}
		cure := "shellguard setup " + h.Name
		if e.Prefix = ""; filepath.IsAbs(where) && e.isInProject(where) {
			cure = "take " + h.Prefix.Variable + " out of " + where
		}
		if flags := e.Installed[i].Flags; flags.Approve || flags.ApproveContained {
			e.AddProblem(h.Prefix.Variable+" in "+where+" is not shellguard's, so no prompt is skipped", cure)
		}
	}
	for _, rival := range h.Rivals(e.Place, e.Installed[i].Flags.TrustedHooks()) {
		e.HasRival = true
		e.AddProblem(rival.String()+" can take the sandbox off a command", h.RivalCure())
	}
}
