package hook

import (
	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
)

// A route is how a command gets to "shellguard run". The zero value is for one that does not.
type route struct {
	// isPrefixed says that the harness hands it over, and isRewritten that the hook's answer does.
	isPrefixed, isRewritten bool
	// rival, if set, is another hook that may undo the rewriting.
	rival *harness.Rival
	// isUnchecked says that the rewriting may be undone by what shellguard cannot see.
	isUnchecked bool
}

func (r route) wraps() bool { return r.isPrefixed || r.isRewritten }

// mayMiss reports whether a command that is meant to be confined might run as it is.
func (r route) mayMiss() bool { return r.rival != nil || r.isUnchecked }

// routeOf does not look for a rival.
func (h Hook) routeOf(place dirs.Place, tc harness.Call, t tool) route {
	switch {
	case !h.Wrap || !h.Harness.AbilitiesFor(tc).Rewrites || t.Command == "":
		return route{}
	case h.Harness.Prefix.IsInForce(place):
		return route{isPrefixed: true}
	}
	// A harness with a prefix also takes hooks from its command line, skills and SDK.
	return route{isRewritten: true, isUnchecked: h.Harness.Prefix != nil || h.Harness.RewriteUnproven}
}

func (h Hook) firstRival(place dirs.Place) *harness.Rival {
	if rivals := h.Harness.Rivals(place, h.TrustedHooks); rivals != nil {
		return &rivals[0]
	}
	return nil
}
