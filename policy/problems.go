package policy

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/partial"
)

func (c *checker) problem(p effects.Problem) {
	shell, message := &c.settings.Shell, p.Why
	if p.Text != "" {
		message = c.written(p.Word) + " " + p.Why
	}
	switch p.Kind {
	case effects.UnknownPath:
		if shell.ExpandPaths || !p.Expanded {
			c.report(c.onUnresolvedPath(), UnresolvedPath, p.Span, message+c.unresolvedSetting(),
				"Write the path out; if it comes from another command, run that first. Quote variables, and put -- before ones that are not options.")
		}
	case effects.UnknownCode:
		c.report(c.onUnresolvedCode(), UnresolvedCommand, p.Span, message+c.unresolvedSetting(),
			`Write the command out, and pass data as quoted arguments, as in sh -c '... "$1"' _ {}, not inside a script's text.`)
	case effects.UnquotedHeredoc:
		if !shell.AllowUnquotedHeredocs {
			c.report(Deny, UnquotedHeredoc, p.Span, "the heredoc delimiter "+quote(p.Text)+" is not quoted (allow_unquoted_heredocs is off)",
				"Write <<'"+partial.Show(p.Text)+"', which keeps the body as it is.")
		}
	case effects.LoaderVariable:
		if shell.AllowlistEnabled {
			c.report(Deny, EnvRefused, p.Span, quote(p.Text)+" makes listed programs load other code (allowlist_enabled is on)", "Run the command without it.")
		}
	case effects.StartupVariable:
		c.report(Deny, EnvRefused, p.Span, quote(p.Text)+" would make a shell run something other than what was checked", "Run the command without it.")
	case effects.ForkBomb:
		c.report(Deny, ForkBomb, p.Span, "the function "+quote(p.Text)+" starts copies of itself", "Use a loop.")
	case effects.BadSyntax:
		c.report(Deny, SyntaxError, p.Span, message, "Check the quotes and the closing keywords.")
	case effects.OverLimit:
		c.report(Deny, LimitExceeded, p.Span, message, "Split it into smaller commands.")
	default:
		c.report(Deny, UnsupportedSyntax, p.Span, message, "Spell it in a plainer way: $( ) for backquotes, <<'EOF' for heredocs, one command a line.")
	}
}

func (c *checker) onUnresolvedPath() Decision {
	switch setting := c.settings.Shell.OnUnresolved; {
	case setting == "confine" && c.request.Confined:
		return Allow
	case setting == "confine":
		return Ask
	default:
		return decisionNamed(setting)
	}
}

// onUnresolvedCode is stricter, since "allow" and "confine" cover paths only.
func (c *checker) onUnresolvedCode() Decision {
	switch shell := &c.settings.Shell; {
	case shell.OnUnresolved == "deny" || shell.OnUnresolved == "ask":
		return decisionNamed(shell.OnUnresolved)
	case shell.AllowlistEnabled:
		return decisionNamed(shell.OnUnlisted)
	case slices.ContainsFunc(c.rules, func(r rule) bool { return r.decision != Allow && !r.builtIn }):
		return Ask
	}
	return c.onUnresolvedPath()
}

func (c *checker) unresolvedSetting() string {
	return " (on_unresolved is " + strconv.Quote(c.settings.Shell.OnUnresolved) + ")"
}

// written shows a word as the command has it, if its value says nothing.
func (c *checker) written(word partial.Word) string {
	if !partial.Known(word.Text) && word.Start < word.End && word.End <= len(c.request.Command) {
		return quote(c.request.Command[word.Start:word.End])
	}
	return quote(word.Text)
}

// quote shows text in a message: bare if it is plain, shortened if it is long.
func quote(text string) string {
	if len(text) > 200 {
		text = strings.ToValidUTF8(partial.Show(text[:120]), "") + "…" + strings.ToValidUTF8(partial.Show(text[len(text)-60:]), "")
	}
	text = partial.Show(text)
	if quoted := strconv.Quote(text); text == "" || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return quoted
	}
	if strings.Contains(text, " ") && !strings.ContainsAny(text[:1], `"'`) {
		return "`" + text + "`"
	}
	return text
}

func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err.Error()
	}
	return err.Error()
}
