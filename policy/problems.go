package policy

import (
	"slices"
	"strconv"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
)

// checkProblem judges something that the walk could not turn into a known program or path.
func (c *checker) checkProblem(p effects.Problem) {
	switch p.Kind {
	case effects.UnknownPath:
		c.checkUnknownPath(p)
	case effects.UnknownCode:
		hint := hintFor(p, "Write it out in full; if part of it comes from another command, run that first.")
		c.report(p.Span, c.unresolved(c.onUnknownCode(p), UnresolvedCommand, p, hint))
	case effects.UnquotedHeredoc:
		if !c.config.Bool(config.AllowUnquotedHeredocs) {
			c.report(p.Span, Finding{
				Decision: Deny, Code: UnquotedHeredoc, Origin: c.originOf(config.AllowUnquotedHeredocs),
				Message: "the heredoc delimiter " + quote(p.Text) + " is not quoted (allow_unquoted_heredocs is off)",
				Hint:    "Write <<'" + partial.Show(p.Text) + "', which keeps the body as it is.",
			})
		}
	case effects.LoaderVariable: // LD_PRELOAD=x.so ls
		// Where any program may run, so may one that finds its own libraries.
		isLeftToSandbox := p.Text == "LD_LIBRARY_PATH" && c.credentialed == "" &&
			c.config.Text(config.OnUnlisted) == "confine" && c.isHeld()
		if c.config.Bool(config.AllowlistEnabled) && !isLeftToSandbox {
			c.report(p.Span, Finding{
				Decision: Deny, Code: EnvRefused, Origin: c.originOf(config.AllowlistEnabled),
				Message: quote(p.Text) + " makes listed programs load other code (allowlist_enabled is on)",
				Hint:    "Run the command without it.",
			})
		}
	case effects.StartupVariable: // BASH_ENV=x bash -c ls
		c.deny(p.Span, EnvRefused, quote(p.Text)+" would make a shell run something other than what was checked", "Run the command without it.")
	case effects.ForkBomb:
		c.deny(p.Span, ForkBomb, "the function "+quote(p.Text)+" starts copies of itself", "Use a loop.")
	case effects.BadSyntax:
		c.deny(p.Span, SyntaxError, c.describeProblem(p), "Check the quotes and the closing keywords, and quote any path with ( or ) in it.")
	case effects.OverLimit:
		c.deny(p.Span, LimitExceeded, c.describeProblem(p), "Split it into smaller commands.")
	default:
		c.deny(p.Span, UnsupportedSyntax, c.describeProblem(p),
			"Spell it in a plainer way: $( ) for backquotes, <<'EOF' for heredocs, one command a line.")
	}
}

// checkUnknownPath is for a word that could name any file, as in cat "$(cat list)".
func (c *checker) checkUnknownPath(p effects.Problem) {
	skipped := p.Expanded && !c.config.Bool(config.ExpandPaths)
	if skipped || c.justReportedUnknown(p.Span) {
		return
	}
	c.report(p.Span, c.unresolved(c.onUnknownPath(), UnresolvedPath, p, c.unknownPathHint(p)))
}

// justReportedUnknown keeps to one finding for a word that is unknown in several ways.
func (c *checker) justReportedUnknown(word partial.Span) bool {
	if len(c.verdict.Findings) == 0 || word.Start == word.End {
		return false
	}
	last := c.verdict.Findings[len(c.verdict.Findings)-1]
	return last.Code == UnresolvedPath && last.Start == word.Start
}

func (c *checker) onUnknownPath() Decision { return c.decisionIfNotHeld(config.OnUnresolved) }

// decisionIfNotHeld reads a key that may be "confine", which allows if the call is held and otherwise asks.
func (c *checker) decisionIfNotHeld(key config.Key) Decision {
	switch {
	case c.config.Text(key) != "confine":
		return c.decisionOf(key)
	case c.isHeld():
		return Allow
	}
	return Ask
}

// onUnknownCode is for text that could start any program, as in "$(cat name)".
// It is stricter, since on_unresolved's "allow" and "confine" cover paths only.
func (c *checker) onUnknownCode(p effects.Problem) Decision {
	setting := c.config.Text(config.OnUnresolved)
	switch {
	case setting == "deny", setting == "ask":
		return decisionNamed(setting)
	case c.config.Bool(config.AllowlistEnabled):
		// What "curl URL | sh" runs, not even the agent has seen.
		if p.Cause == programs.ScriptFromInput {
			return min(Ask, c.decisionIfNotHeld(config.OnUnlisted))
		}
		return c.decisionIfNotHeld(config.OnUnlisted)
	case slices.ContainsFunc(c.rules, func(r rule) bool { return r.decision != Allow }):
		return Ask
	}
	return c.onUnknownPath()
}

func (c *checker) unresolved(decision Decision, code Code, p effects.Problem, hint string) Finding {
	return Finding{
		Decision: decision, Code: code, Origin: c.originOf(config.OnUnresolved),
		Message: c.describeProblem(p) + " (on_unresolved is " + strconv.Quote(c.config.Text(config.OnUnresolved)) + ")",
		Hint:    hint,
	}
}
