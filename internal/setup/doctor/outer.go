package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/agents/install"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
)

// outerLayers returns what the harness's own sandbox gives, provided that its settings are in force.
func outerLayers(setup call.Setup) (confined, network Layer) {
	confined = Layer{On: true, Detail: "by the harness"}
	if WritesInHome(setup) {
		confined = Layer{Detail: homeIsOpen}
	}
	return confined, hostsLayer(setup.Config, setup.Policy.Permissions())
}

// examineOuter takes from layers what the harness's own sandbox does not give here.
func (r *Report) examineOuter(h *harness.Harness, hook install.Installation, layers *Layers) {
	plan, err := install.Target{Harness: h, Place: r.place}.SandboxPlan(hook.Flags)
	if err == nil {
		err = cmp.Or(plan.Try(context.Background()), plan.Holds(export.Run{}))
	}
	if err == nil {
		if err := plan.Holds(export.Run{OpensHostsUnasked: true}); err != nil {
			layers.Network = Layer{Detail: "scripts are asked about under bypassPermissions: " + err.Error()}
		}
		for _, entry := range plan.LeftOut() {
			r.Notes = append(r.Notes, h.Title+"'s own sandbox closes "+entry)
		}
		return
	}
	layers.Confined, layers.Network = Layer{}, Layer{}
	cure := "correct that, or run " + setupCommand + " " + h.Name + " --sandbox own"
	if errors.Is(err, export.ErrDrift) {
		cure = setupCommand + " " + h.Name
	}
	r.problem(Problem{h.Name, "its own sandbox is not counted on: " + err.Error(), cure})
}

// LeftOpen returns what a hook with these flags leaves open on this system, each with the way to close it.
func LeftOpen(h *harness.Harness, place dirs.Place, flags install.HookFlags, setup call.Setup) (lines []string) {
	layers, _ := LayersOf(h, flags, setup) // a trial has then failed
	lines = Harness{Layers: layers}.reasons()
	if flags.InHarnessSandbox() {
		plan, err := install.Target{Harness: h, Place: place}.SandboxPlan(flags)
		if err == nil {
			err = plan.Holds(export.Run{})
		}
		if err != nil {
			lines = append(lines, "its own sandbox is not counted on, so scripts are asked about: "+err.Error())
		}
		return append(lines, export.ReadingGap+"; add what is secret to denied_paths. `shellguard export "+h.Name+"` lists the other differences")
	}
	own := confine.Describe(setup.SandboxTerms())
	for _, protection := range confine.Protections(setup.SandboxTerms()) {
		if protection.Wanted && protection.Lack != nil && flags.Wrap && own.Confined() {
			lines = append(lines, protection.Name+": "+protection.Lack.Error())
		}
	}
	switch ownHoldsAll := own.HoldsFilesAndHosts(); {
	case lines == nil:
	case !ownHoldsAll && h.Sandbox != nil && h.Sandbox.Conflict(place) == nil:
		lines = append(lines, "its own sandbox can hold scripts: on Linux install bubblewrap and socat, and run `"+setupCommand+" "+h.Name+" --sandbox harness`")
	case !ownHoldsAll, !h.Rewrites, h.RewriteUnproven:
		lines = append(lines, "keep its own sandbox and prompts on")
	default:
		lines = append(lines, "`shellguard doctor --verbose` has the details, and docs/confinement.md what each system needs")
	}
	return lines
}

// confinesItself reports whether some hook has shellguard's own sandbox hold commands. If none does, the hook takes the checkpoints.
func confinesItself(h *harness.Harness, status install.Status) bool {
	return slices.ContainsFunc(status.Installed, func(hook install.Installation) bool {
		setup, err := call.Load(hook.Flags.PolicyOptions())
		return err == nil && CanConfine(h, setup)
	})
}
