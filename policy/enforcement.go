package policy

import (
	"slices"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// Proceeds reports whether the call goes ahead with no one's approval.
func (v Verdict) Proceeds() bool { return v.Decision == Allow || v.Enforced != nil && !*v.Enforced }

// Enforce marks a verdict that report_only lets go ahead all the same.
func (p *Engine) Enforce(v Verdict) Verdict {
	if v.Decision != Allow && p.config.IsReportOnly() && !slices.ContainsFunc(v.Findings, isAlwaysEnforced) {
		v.Enforced = new(false)
	}
	return v
}

// isAlwaysEnforced is true of deny rules, denied paths and the guard's own files,
// and of a call that could not be judged at all.
func isAlwaysEnforced(f Finding) bool {
	always := []Code{
		RuleMatched, PathDenied, PathProtected, SelfCall, ForkBomb, MarkerWritten,
		SyntaxError, UnsupportedSyntax, LimitExceeded, InternalError, NoPolicy, BadRequest, BadDirectory,
	}
	return f.Decision == Deny && slices.Contains(always, f.Code)
}

// checkBehindRoots looks for what is always enforced as if there were no roots:
// "rm -r ~" is outside them, and only then is it seen to reach ~/.ssh.
func (c *checker) checkBehindRoots() {
	for _, f := range NewEngine(c.config.WithoutRoots()).Check(c.request).Findings {
		if isAlwaysEnforced(f) {
			c.report(partial.Span{Start: f.Start, End: f.End}, f)
		}
	}
}
