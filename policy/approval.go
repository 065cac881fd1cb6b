package policy

import (
	"slices"
)

// IsAnsweredBy reports whether a person who has said yes to the findings of an
// earlier check of the same command has been asked all that v asks.
//
// A hook cannot see the shell's variables. So a yes to $verb as an unknown word
// is a yes to what that part of the command turns out to be.
func (v Verdict) IsAnsweredBy(approved []Finding) bool {
	isOpen := func(f Finding) bool {
		return !slices.ContainsFunc(approved, func(yes Finding) bool {
			wasUnknown := slices.Contains([]Code{UnresolvedPath, UnresolvedCommand, UnresolvedRule}, yes.Code)
			overlaps := yes.Start < f.End && f.Start < yes.End
			return f.asksTheSameAs(yes) && yes.Start == f.Start || wasUnknown && overlaps && f.Decision == Ask
		})
	}
	return v.MayBeApproved() && !slices.ContainsFunc(v.Findings, isOpen)
}

// IsAnsweredAnywhereBy is IsAnsweredBy for a command that has been rewritten since, so that places in it mean nothing.
func (v Verdict) IsAnsweredAnywhereBy(approved []Finding) bool {
	return v.MayBeApproved() && !slices.ContainsFunc(v.Findings, func(f Finding) bool {
		return !slices.ContainsFunc(approved, f.asksTheSameAs)
	})
}

func (f Finding) asksTheSameAs(other Finding) bool {
	return f.Code == other.Code && f.Subject == other.Subject && f.Access == other.Access
}

// MayBeApproved reports whether a person can let the call go ahead: each finding
// asks, or is only a missing grant. What the policy denies by name stays denied.
func (v Verdict) MayBeApproved() bool {
	return !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Decision == Deny && f.Grant == "" }) && !v.isCutShort
}

// IsCuredByGrants reports whether a call would raise nothing new, given the
// grants that its verdict names. A directory outside may hold a denied path, which shows only then.
func (p *Engine) IsCuredByGrants(r Request, v Verdict) bool {
	granted := NewEngine(p.config.WithGrants(p.GrantsFor(v.Findings))).Check(r)
	return granted.Decision != Deny && granted.IsAnsweredBy(v.Findings)
}

// OwnPrompt returns the verdict that stands for a question of the harness's own.
func OwnPrompt() Verdict {
	return Verdict{Decision: Ask, Findings: []Finding{{
		Decision: Ask, Code: HarnessPrompt, Message: "the harness asks about this call by itself", Hint: "The user must approve it.",
	}}}
}
