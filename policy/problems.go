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
		// One word may be unknown in several ways, and saying so once is enough.
		if n := len(c.verdict.Findings); n > 0 && c.verdict.Findings[n-1].Code == UnresolvedPath && c.verdict.Findings[n-1].Start == p.Start && p.Start < p.End {
			return
		}
		if shell.ExpandPaths || !p.Expanded {
			c.report(c.onUnresolvedPath(), UnresolvedPath, p.Span, message+c.unresolvedSetting(), c.unresolvedPathHint(p))
		}
	case effects.UnknownCode:
		c.report(c.onUnresolvedCode(), UnresolvedCommand, p.Span, message+c.unresolvedSetting(), hintFor(p.Why,
			"Write it out in full; if part of it comes from another command, run that first."))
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
		c.report(Deny, SyntaxError, p.Span, message, "Check the quotes and the closing keywords, and quote any path with ( or ) in it.")
	case effects.OverLimit:
		c.report(Deny, LimitExceeded, p.Span, message, "Split it into smaller commands.")
	default:
		c.report(Deny, UnsupportedSyntax, p.Span, message, "Spell it in a plainer way: $( ) for backquotes, <<'EOF' for heredocs, one command a line.")
	}
}

// hints are for the problems whose sentence has the phrase.
var hints = []struct{ phrase, hint string }{
	{"as arithmetic", `Compare with [ "$a" -gt "$b" ], or compute with expr or awk -v.`},
	{"run as a script", `Pass data as arguments, as in sh -c '... "$1"' _ {}, not inside the script's text.`},
	{"script from input", "Save the script to a file and read it first, or give it with -c."},
	{"not a valid sed", `Fix the script. Each line of an a, i or c text but the last must end in a backslash.`},
	{"is not quoted", "Put it in double quotes."},
	{"could be options", "If it is one word, put it in double quotes. Otherwise run the command that gives it first, and write the words out."},
	{"could be an option", "Put -- or -e before it."},
}

func hintFor(why, otherwise string) string {
	for _, h := range hints {
		if strings.Contains(why, h.phrase) {
			return h.hint
		}
	}
	return otherwise
}

func (c *checker) unresolvedPathHint(p effects.Problem) string {
	hint := hintFor(p.Why, "Write the path out; if it comes from another command, run that first.")
	if c.settings.Shell.OnUnresolved == "confine" {
		hint += " A confined run would allow it."
	}
	return hint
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
