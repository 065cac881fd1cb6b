package doctor

import (
	"fmt"
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
)

// A Harness is one agent, and what really protects its calls in this directory.
type Harness struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Present says that the user has it.
	Present bool   `json:"present"`
	Hooks   []Hook `json:"hooks"`
	Layers
	// Notes are about settings that could not be examined.
	Notes []string `json:"notes"`
}

// A Hook is one settings file that calls shellguard.
type Hook struct {
	Path  string   `json:"path"`
	Flags []string `json:"flags"`
}

func (r *Report) hasHook() bool {
	return slices.ContainsFunc(r.Harnesses, func(h Harness) bool { return len(h.Hooks) > 0 })
}

func (r *Report) examineHarnesses() (all []Harness) {
	binary, _ := os.Executable() // without it, a hook of an unusual name is not found
	for _, h := range harness.All {
		all = append(all, r.examineHarness(h, install.Examine(h, r.place, binary)))
	}
	return all
}

func (r *Report) examineHarness(h *harness.Harness, status install.Status) Harness {
	found := Harness{Name: h.Name, Title: h.Title, Hooks: []Hook{}, Notes: append([]string{}, status.Custom...)}
	found.Present = len(status.Installed)+len(status.Custom) > 0 || install.IsPresent(h, r.place)
	for _, unreadable := range status.Unreadable {
		found.Notes = append(found.Notes, "cannot read "+unreadable)
	}
	if status.OtherBinary != "" {
		found.Notes = append(found.Notes, "its hook runs another copy of shellguard, "+status.OtherBinary+", which may differ from this one")
	}
	found.Layers = noLayers("there is no hook; `" + setupCommand + "` installs one")
	isWrapped := slices.ContainsFunc(status.Installed, func(i install.Installation) bool { return i.Flags.Wrap })
	for i, hook := range status.Installed {
		found.Hooks = append(found.Hooks, Hook{hook.Path, append([]string{}, hook.Flags.Args()...)})
		if hook.Flags.InHarnessSandbox() {
			found.Notes = append(found.Notes, "in its own sandbox, "+export.ReadingGap)
		}
		// The user's hook and the project's both run, so the stronger counts.
		if layers := r.examineHook(h, hook, isWrapped); i == 0 || layers.count() > found.count() {
			found.Layers = layers
		}
	}
	if isWrapped && status.OwnSandbox != "" && found.Checkpoints.On && confinesItself(h, status) {
		found.Checkpoints = Layer{Detail: status.OwnSandbox}
	}
	if status.HasRival {
		found.Confined, found.Network = Layer{}, Layer{}
	}
	for _, fault := range slices.Concat(status.Problems, status.Switches) {
		r.problem(Problem{h.Name, fault.Message, fault.Cure})
		if fault.LeavesUnchecked {
			found.Layers = noLayers("")
		}
	}
	return found
}

// examineHook loads the policy as the hook would, which need not be the one that doctor was given.
func (r *Report) examineHook(h *harness.Harness, hook install.Installation, isWrapped bool) Layers {
	setup, err := call.Load(hook.Flags.PolicyOptions())
	switch {
	case err != nil:
		r.problem(loadFailure(err))
		return noLayers("")
	case len(setup.Config.Sources) == 0:
		r.problem(Problem{Message: "the hook finds no policy here, so every call is refused", Cure: setupCommand})
		return noLayers("")
	}
	c := setup.Config
	r.examinePreset(h, hook, c)
	needsAfterEvent := c.Bool(config.CheckpointsEnabled) || c.Bool(config.RememberApprovals)
	if hook.LacksAfterEvent && needsAfterEvent {
		r.problem(Problem{h.Name, "the hook is not told when a call ends, which checkpoints and remembered answers need", hook.Reinstall(h)})
	}
	layers, err := LayersOf(h, hook.Flags, setup)
	if err != nil {
		r.problem(refusedRuns(c, err))
	}
	wrapping := hook
	wrapping.Flags.Wrap = true
	switch {
	case hook.Flags.InHarnessSandbox():
		r.examineOuter(h, hook, &layers)
	case isWrapped, h.RewriteUnproven:
	case CanConfine(h, setup):
		r.problem(Problem{h.Name, "the hook has no --wrap, so a script can reach any file and any host", cureFor(h, wrapping)})
		layers.Confined.Detail, layers.Network.Detail = "", ""
	case CanMask(h, setup) && len(c.List(config.HiddenVariables)) > 0:
		r.problem(Problem{h.Name, "the hook has no --wrap, so a command gets every secret variable, and can print it", cureFor(h, wrapping)})
	}
	if _, err := importer.ShellRules(r.place, h.Permissions); err != nil && hook.Flags.Wrap {
		r.problem(Problem{h.Name, "some of its own rules cannot be read, so a program that their file names is asked about: " + err.Error(), "correct that file"})
	}
	return layers
}

// examinePreset finds a project's file that a hook's --preset puts out of force.
func (r *Report) examinePreset(h *harness.Harness, hook install.Installation, c *config.Config) {
	preset := hook.Flags.Preset
	if preset == "" {
		return
	}
	ignored, _ := config.FindProject(r.place) // if that fails, so does doctor's own load
	if ignored == "" {
		return
	}
	hook.Flags.Preset = ""
	cure := hook.Reinstall(h)
	hasPresetAfterSetup := c.Source(config.FromUser) == nil || config.UsersPreset(r.place) != ""
	if IsReplacedBySandboxed(preset) && hasPresetAfterSetup { // other projects need a policy too
		cure = cureFor(h, hook)
	}
	r.problem(Problem{h.Name, fmt.Sprintf("the hook's --preset %s ignores %s", preset, ignored), cure})
}

// IsReplacedBySandboxed reports whether the policy that setup writes keeps all the promises of a preset.
func IsReplacedBySandboxed(preset string) bool { return preset == "coding" || preset == "sandboxed" }

// cureFor returns the command that installs a hook. setup sees only to the user's.
func cureFor(h *harness.Harness, wanted install.Installation) string {
	if wanted.InProject {
		return wanted.Reinstall(h)
	}
	return setupCommand + " " + h.Name
}
