package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

// Layers are the four things that can protect a harness's calls.
type Layers struct {
	// Checked says that each call is put to the policy first.
	Checked Layer `json:"checked"`
	// Confined says that the kernel holds a command, and all that it starts, to the policy's paths.
	Confined Layer `json:"confined"`
	// Network says that the kernel holds it to the listed hosts, or to none.
	Network Layer `json:"network"`
	// Checkpoints says that rewind can take a call back.
	Checkpoints Layer `json:"checkpoints"`
}

// A Layer is on, or off for the reason in Detail. That is empty where a problem gives the reason.
type Layer struct {
	On     bool   `json:"on"`
	Detail string `json:"detail"`
}

func (l Layers) all() []Layer { return []Layer{l.Checked, l.Confined, l.Network, l.Checkpoints} }

func (l Layers) count() int {
	return len(slices.DeleteFunc(l.all(), func(layer Layer) bool { return !layer.On }))
}

func (l Layers) hasGap() bool { return l.count() < len(l.all()) }

func noLayers(why string) Layers {
	off := Layer{Detail: why}
	return Layers{off, off, off, off}
}

// CanConfine reports whether --wrap would have the kernel hold a harness's commands to the roots.
func CanConfine(h *harness.Harness, setup call.Setup) bool {
	sandbox, err := confine.ForCommands(setup.SandboxTerms())
	return h.Rewrites && err == nil && sandbox.Confined()
}

// CanMask reports whether --wrap would keep secrets from a harness's commands, which needs nothing of the kernel.
func CanMask(h *harness.Harness, setup call.Setup) bool { return h.Rewrites && setup.Policy.Masks() }

const homeIsOpen = "the policy lets a command write anywhere in your home directory"

// LayersOf returns what a hook with these flags gives under a policy. An error
// says that the policy requires confinement that this system lacks.
func LayersOf(h *harness.Harness, flags install.HookFlags, setup call.Setup) (l Layers, err error) {
	c := setup.Config
	l.Checked = Layer{On: true}
	l.Checkpoints = checkpointLayer(c)
	if c.IsReportOnly() {
		off := Layer{Detail: "report_only is on, so only deny rules, denied paths and the guard's own files are enforced"}
		l.Checked, l.Confined, l.Network = off, off, off
		return l, nil
	}
	if flags.InHarnessSandbox() {
		l.Confined, l.Network = outerLayers(setup)
		return l, nil
	}
	sandbox, err := confine.ForCommands(setup.SandboxTerms())
	if err != nil {
		return l, err
	}
	if why := whyNotWrapped(h, flags, setup, sandbox); why != "" {
		l.Confined, l.Network = Layer{Detail: why}, Layer{Detail: why}
		return l, nil
	}
	l.Confined, l.Network = Layer{On: true}, networkLayer(c, sandbox)
	if WritesInHome(setup) {
		l.Confined = Layer{Detail: homeIsOpen}
	} else if lack := sandbox.HoldsFiles(c.Dir); lack != nil {
		l.Confined = Layer{Detail: "a script is held to the roots, but not kept from every denied file: " + lack.Error()}
	}
	return l, nil
}

// whyNotWrapped returns why commands do not run in the sandbox at all, or "".
func whyNotWrapped(h *harness.Harness, flags install.HookFlags, setup call.Setup, sandbox *confine.Sandbox) string {
	switch {
	case !h.Rewrites:
		return "it does not let a hook change a command, so scripts are not confined"
	case setup.Config.Text(config.ConfineMode) == "off":
		return fmt.Sprintf(`[confine] has mode = "off" (%s), so scripts are not confined`, setup.Config.Value(config.ConfineMode).Origin)
	case !sandbox.Confined():
		return "scripts are not confined: " + sandbox.HoldsFiles(setup.Config.Dir).Error()
	case !flags.Wrap:
		return "the hook has no --wrap, so scripts are not confined"
	case h.RewriteUnproven:
		return "--wrap has not been tried in it, so do not count on scripts being confined"
	}
	return ""
}

func networkLayer(c *config.Config, sandbox *confine.Sandbox) Layer {
	if lack := sandbox.HoldsNetwork(); lack != nil {
		return Layer{Detail: lack.Error()}
	}
	return hostsLayer(c, sandbox.Permissions())
}

// hostsLayer is what the policy asks of a sandbox.
func hostsLayer(c *config.Config, grants policy.Permissions) Layer {
	switch {
	case grants.Offline:
		return Layer{On: true, Detail: "closed"}
	case slices.Contains(c.Texts(config.AllowedDomains), "*"):
		return Layer{Detail: `allowed_domains has "*", so a command can reach any host`}
	case grants.LimitsHosts:
		return Layer{On: true, Detail: "listed hosts"}
	}
	return Layer{Detail: "the policy has no allowed_domains, so a command can reach any host"}
}

func checkpointLayer(c *config.Config) Layer {
	switch {
	case !c.Bool(config.CheckpointsEnabled):
		return Layer{Detail: "the policy has no enabled = true under [checkpoints], so nothing can be rewound"}
	case c.ProjectRoot == "" && !c.LacksProjectRoot(): // or nothing runs here, and the answer is for a project
		return Layer{Detail: "no checkpoint is taken in the home directory"}
	case !isStoreWritable(c.Place):
		return Layer{Detail: "the store of checkpoints cannot be written"}
	}
	return Layer{On: true}
}

// isStoreWritable looks at the nearest of the store's folders that exists.
func isStoreWritable(place dirs.Place) bool {
	for dir := place.StateDir() + "/workspace"; ; dir = filepath.Dir(dir) {
		if err := unix.Access(dir, unix.W_OK|unix.X_OK); !errors.Is(err, fs.ErrNotExist) {
			return err == nil
		}
	}
}

// WritesInHome reports whether the policy opens the whole home directory, which leaves little to confine.
func WritesInHome(setup call.Setup) bool {
	write := policy.Request{Files: []policy.File{{Path: setup.Config.Home + "/any-file", Write: true}}}
	return setup.Policy.Check(write).Decision == policy.Allow
}

// word is the layer's cell in the table.
func (l Layer) word(off string) string {
	if l.On {
		return cmp.Or(l.Detail, "yes")
	}
	return off
}
