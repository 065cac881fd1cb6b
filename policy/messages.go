package policy

// This file only words the findings. Nothing in it decides.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

func originOf(e *config.Entry) string {
	if e == nil || e.Origin.Source == nil {
		return ""
	}
	return e.Origin.String()
}

// originOf returns where the first of the keys that is set was set.
func (p *Engine) originOf(keys ...config.Key) (origin string) {
	for _, key := range keys {
		origin = cmp.Or(origin, originOf(p.config.Value(key)))
	}
	return origin
}

func (c *checker) reportViolation(a effects.Access, file string, v *violation) {
	v = c.denyIfUngrantable(a, file, v)
	object := quote(file)
	if written := strings.TrimSuffix(a.Path.Text, "/."); written != file && written != "" {
		object = quote(written) + ", that is " + object
	}
	actor, verb := describeAccess(a)
	f := v.finding(file, fmt.Sprintf("%s would %s %s, %s", actor, verb, object, v.why))
	if v.is(PathOutside) && c.climbsAfterUnsureCd(a.Path) {
		f.Hint = "The cd to " + quote(c.unsureCd.Text) + " may fail: join what follows it with &&. " + f.Hint
	}
	c.report(a.Path.Span, f)
}

// describeCall returns a program with its subcommand, as in "git push".
func describeCall(name string, call *programs.Invocation) string {
	for _, word := range call.Positionals {
		if !word.Fixed || call.Traits.Has(programs.Untabled) { // there, it may be a password
			break
		}
		name += " " + word.Text
	}
	return quote(name)
}

// describe shows a rule's pattern only if the hint has no reason to give.
func (r rule) describe() string {
	switch {
	case r.Rule.Reason == "":
		return fmt.Sprintf("the %s rule `%s`", r.decision, r.Text)
	case r.decision == Ask:
		return "an ask rule"
	}
	return "a deny rule"
}

// wholeDirectoryHint is for a change to all of dir, which holds something that may not be changed.
func wholeDirectoryHint(a effects.Access, dir string) string {
	if path.Base(dir) == gitlayout.Name && !a.Listed {
		return "That is the repository itself, with all its history. Only the user may remove or replace it. " +
			"For a fresh history, use git checkout --orphan NAME."
	}
	return "Name the files or a subdirectory, or select them by name: find -name, grep --include, git ls-files '*.go'."
}

// climbsAfterUnsureCd is true of ../file in "cd new; cat ../file".
func (c *checker) climbsAfterUnsureCd(word partial.Word) bool {
	follows := c.unsureCd.Text != "" && c.unsureCd.End < word.Start
	return follows && strings.Contains(c.request.Command[word.Start:word.End], "..")
}

var opNames = [...]string{effects.Read: "read", effects.Write: "write", effects.Execute: "run", effects.Interpret: "run"}

func describeAccess(a effects.Access) (actor, verb string) {
	actor, verb = a.Program, opNames[a.Op]
	if actor == "" || a.Op == effects.Execute {
		actor = "the shell"
	}
	removes := a.Link && a.Whole && !a.Places
	isVariable := len(actor) > 1 && actor == strings.ToUpper(actor)
	switch {
	case actor == "cd", actor == "pushd":
		verb = "enter"
	case a.Op == effects.Write && a.Listed:
		verb = "change files under"
	case a.Op == effects.Write && removes:
		verb = "remove"
	case isVariable:
		verb = "name"
	}
	if strings.HasPrefix(actor, "the ") {
		return actor, verb
	}
	return quote(actor), verb
}

func (p *Engine) whereToWork(op effects.Op) string {
	const mostNamed = 3
	granted := p.roots.Writable
	if op != effects.Write && len(granted) == 0 {
		granted = p.roots.ReadOnly
	}
	var roots []string
	for _, root := range granted {
		if !pathcheck.Within(root, "/dev") && !slices.Contains(roots, root) && len(roots) <= mostNamed {
			roots = append(roots, root)
		}
	}
	switch {
	case op == effects.Execute:
		return "Call the program by its name alone, without a path."
	case p.config.LacksProjectRoot():
		return "shellguard started in " + p.config.Dir + ", which is no project: {{project.root}} grants nothing in or above the home directory. " +
			"Ask the user to start in a project's folder."
	case len(roots) == 0:
		return "Nothing is in allowed_paths, so nothing may be changed. Ask the user if the task needs it."
	case len(roots) > mostNamed:
		roots[mostNamed] = "…"
	}
	return "Work under " + strings.Join(roots, " or ") + ", or ask the user to change the policy."
}

func (c *checker) describeUnlisted(name string, r effects.Run) (message, hint string) {
	if strings.HasSuffix(name, "=") {
		return quote(name) + "… is taken for the program, since allow_env_prefix is off", "Run the command without the assignment before it."
	}
	message = quote(name) + " is not in allowed_commands"
	if admitted := c.admittedUses(name); admitted != "" {
		return message + ", and no allow rule admits this use of it", "The rules admit: " + admitted + "."
	}
	if name != r.Name.Text {
		return message, "Put it in a directory of executable_paths, such as the project under the coding preset, or ask the user to list it."
	}
	if similar := c.listedVersionOf(name); similar != "" {
		return message, "Use " + similar + ", which is listed, or ask the user to add this one."
	}
	return message, "Use a listed program, or ask the user to add this one."
}

func (p *Engine) admittedUses(name string) string {
	const mostNamed = 3
	var commands []string
	for _, rule := range p.rules {
		if rule.decision == Allow && spells(rule.programs, name) && len(commands) < mostNamed {
			commands = append(commands, "`"+rule.Text+"`")
		}
	}
	return strings.Join(commands, ", ")
}

// listedVersionOf returns a listed name that differs only in its version, as python3 does from python.
func (p *Engine) listedVersionOf(name string) string {
	stem := strings.TrimRight(name, "0123456789.\r")
	for _, listed := range p.config.List(config.AllowedCommands) {
		if stem != "" && strings.TrimRight(listed.Text, "0123456789.") == stem {
			return listed.Text
		}
	}
	return ""
}

// describeProblem shows the word as the command has it, if its value says nothing.
func (c *checker) describeProblem(p effects.Problem) string {
	isInCommand := p.Start < p.End && p.End <= len(c.request.Command)
	switch {
	case p.Text == "":
		return p.Why
	case !partial.Known(p.Text) && isInCommand:
		return quote(c.request.Command[p.Start:p.End]) + " " + p.Why
	}
	return quote(p.Text) + " " + p.Why
}

// zshHint begins the hint of each finding that bash alone would not have given.
const zshHint = "The shell may be zsh, which reads this differently from bash. "

// explainZsh adds to the hint of the findings that only zsh's reading gives, as for cat "${f/a/$b}".
// The walk does not know why a value is unknown, so the command is checked once more, for bash.
func (c *checker) explainZsh() {
	lacksZshHint := func(f Finding) bool { return f.Code != LimitExceeded && !strings.HasPrefix(f.Hint, zshHint) }
	if !c.request.MayBeZsh || !slices.ContainsFunc(c.verdict.Findings, lacksZshHint) {
		return
	}
	bash := &checker{Engine: c.Engine, request: c.request, credentialed: c.credentialed, harness: c.harness}
	bash.dir, bash.whyNotHeld = c.dir, c.whyNotHeld
	bash.request.MayBeZsh = false
	bash.checkCommand()
	advice := "Write each value out, with no variable and no ** in it."
	if c.lists("bash") || !c.config.Bool(config.AllowlistEnabled) {
		advice = "Write each value out, or run the command with bash -c '...'."
	}
	for i, f := range c.verdict.Findings {
		isSame := func(other Finding) bool { return other.Start == f.Start && other.Code == f.Code }
		isAboutWord := f.Start < f.End && lacksZshHint(f)
		if isAboutWord && !slices.ContainsFunc(bash.verdict.Findings, isSame) {
			c.verdict.Findings[i].Hint = zshHint + advice
		}
	}
}

func hintFor(p effects.Problem, otherwise string) string {
	if p.Portable != "" {
		return zshHint + p.Portable
	}
	switch p.Cause {
	case programs.InArithmetic:
		return `Compare with [ "$a" -gt "$b" ], or compute with expr or awk -v.`
	case programs.InScriptText:
		return `Pass data as arguments, as in sh -c '... "$1"' _ {}, not inside the script's text.`
	case programs.ScriptFromInput:
		return "Save the script to a file and read it first, or give it with -c."
	case programs.InvalidSed:
		return "Fix the script. Each line of an a, i or c text but the last must end in a backslash."
	case programs.Unquoted:
		return "Put it in double quotes."
	case programs.MayBeOptions:
		return "If it is one word, put it in double quotes. Otherwise run the command that gives it first, and write the words out."
	case programs.MayBeOption:
		return "Put -- or -e before it."
	}
	return otherwise
}

func (c *checker) unknownPathHint(p effects.Problem) string {
	hint := hintFor(p, "Write the path out; if it comes from another command, run that first.")
	if c.config.Text(config.OnUnresolved) != "confine" {
		return hint
	}
	return hint + c.confinementHint()
}

func (c *checker) confinementHint() string {
	if gap := c.whyNotHeld(); gap != nil && !errors.Is(gap, errUnconfined) {
		return " Confinement cannot stand in here: " + gap.Error() + "."
	}
	return " A confined run would allow it."
}

// quote shows text in a message: bare if it is plain, shortened if it is long.
func quote(text string) string {
	const longest, head, tail = 200, 120, 60
	if len(text) > longest {
		valid := func(part string) string { return strings.ToValidUTF8(partial.Show(part), "") }
		text = valid(text[:head]) + "…" + valid(text[len(text)-tail:])
	}
	text = partial.Show(text)
	unprintable := func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }
	switch {
	case text == "", strings.ContainsFunc(text, unprintable):
		return strconv.Quote(text)
	case strings.Contains(text, " ") && !strings.ContainsAny(text[:1], `"'`):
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
