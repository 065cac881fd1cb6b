package hook

import (
	"errors"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/call/report"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
)

// setOuter brings the settings of the harness's own sandbox up to date, and
// finds out whether it will hold a call. The note, if any, is for the person.
func (h Hook) setOuter(one *call.Call, tc harness.Call) (note string) {
	one.Outer = call.OuterOpen
	if !h.InHarnessSandbox || tc.LeavesSandbox || tc.Session == harness.TrialSession {
		return ""
	}
	plan, err := h.Harness.Sandbox.Plan(one.Setup, h.Policy)
	if err == nil {
		hasChanged, unwritten := plan.Refresh()
		if hasChanged && plan.Reload == 0 {
			note = "the settings of " + h.Harness.Title + "'s sandbox have changed for this project, and hold from its next start"
		}
		plan.Await()
		err = errors.Join(unwritten, plan.Holds(tc.Run))
	}
	if err != nil {
		one.Request.ReachesAnyHost = errors.Is(err, export.ErrAnyHost)
		return h.Harness.Title + "'s sandbox is not counted on, so more is asked about: " + err.Error()
	}
	one.Outer = call.OuterHolds
	return note
}

// usesOuter reports whether the harness's sandbox runs the command in place of shellguard's:
// by the user's choice, or because only the harness's is on.
func (h Hook) usesOuter(guard call.Setup, r route) bool {
	switch {
	case !r.wraps(), h.Harness.Sandbox == nil, guard.Config.Text(config.ConfineMode) == "required":
		return false
	case h.InHarnessSandbox:
		return true
	}
	return !confine.Describe(guard.SandboxTerms()).Confined() && h.hasSandboxOn(guard.Config.Place)
}

func (h Hook) hasSandboxOn(place dirs.Place) bool {
	settings := harness.Examination{Harness: h.Harness, Place: place}
	h.Harness.Layout.Examine(&settings)
	return settings.OwnSandbox != ""
}

// yesGrants says what a yes grants. That does not reach the harness's sandbox, whose settings serve every session.
func yesGrants(one *call.Call, grants []config.Grant, isRemembered bool) string {
	text := report.YesGrants(grants, isRemembered)
	for _, grant := range grants {
		if one.Outer == call.OuterHolds && (grant.Key == config.AllowedPaths || grant.Key == config.AllowedDomains) {
			text += "\nshellguard: The harness's own sandbox opens that only after: " + report.Escape(grant.Line())
		}
	}
	return text
}
