// Package doctor examines a set-up, and words what it finds.
package doctor

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/audit"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/confine"
	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/install"
	"github.com/shellguard/shellguard/internal/state"
)

// A Report is text for a person, still to be escaped.
type Report struct {
	Lines    []string
	Problems int
}

func (r *Report) heading(title string) { r.Lines = append(r.Lines, title) }

func (r *Report) say(format string, args ...any) {
	r.Lines = append(r.Lines, "  "+fmt.Sprintf(format, args...))
}

func (r *Report) problem(format string, args ...any) {
	r.Problems++
	r.say("PROBLEM: "+format, args...)
}

// Examine reports on each layer. setup is the zero value if the policy did not load.
func Examine(place state.Place, setup call.Setup) *Report {
	r := &Report{}
	r.examinePolicy(setup)
	r.examineConfinement(setup)
	r.examineCheckpoints(place, setup.Config)
	r.examineHarnesses(place, setup.Config)
	r.examineAuditLog(cmp.Or(setup.Config, config.Empty(place)))
	return r
}

func (r *Report) examinePolicy(setup call.Setup) {
	r.heading("Policy")
	c := setup.Config
	switch {
	case c == nil:
		r.problem("it does not load, so every call is refused; the cause is at the end")
		return
	case len(c.Sources) == 0:
		r.problem("there is none, so nothing is granted; `shellguard init` writes one")
		return
	}
	for _, source := range c.Sources {
		r.say("from %s (%s)", cmp.Or(source.File, source.Preset), source.Role)
	}
	if c.IsReportOnly() {
		r.say("report_only is on: only deny rules, denied paths and the guard's own files are enforced")
	}
	if c.Source(config.FromLocal) == nil {
		r.say("your own additions for this repository can go in %s", c.LocalFile)
	}
	r.describe(c, func(*config.Entry) bool { return true })
	if len(c.Dropped) > 0 {
		r.say("A higher file's preset replaces yours, and --preset or a version 1 file replaces your sections. That drops:")
	}
	for _, e := range c.Dropped {
		r.say("  %s: %s (%s)", e.Key.ShortName(), e, e.Origin)
	}
	for _, problem := range slices.Concat(c.Notices, setup.Policy.Problems()) {
		r.problem("%s", problem)
	}
	examples, wrong := setup.Policy.VerifyExamples()
	r.say("rule examples: %d of %d hold", examples-len(wrong), examples)
}

func (r *Report) examineConfinement(setup call.Setup) {
	r.heading("Confinement")
	if setup.Config == nil {
		r.say("not examined, as the policy did not load")
		return
	}
	terms := setup.SandboxTerms()
	if terms.Mode == "off" {
		r.say(`mode: off, so the kernel enforces nothing; mode = "auto" in [confine] would give:`)
	} else {
		r.say("mode: %s", terms.Mode)
	}
	for _, p := range confine.Protections(terms) {
		switch {
		case !p.Wanted:
			r.say("off  %s: the policy does not have %s", p.Name, p.Means)
		case p.Lack != nil:
			r.say("off  %s: %v", p.Name, p.Lack)
		default:
			r.say("on   %s: %s", p.Name, p.Means)
		}
	}
	if _, err := confine.ForCommands(terms); err != nil {
		r.problem("every run is refused: %v", err)
	}
}

func (r *Report) examineCheckpoints(place state.Place, c *config.Config) {
	r.heading("Checkpoints")
	switch {
	case c == nil || !c.Bool(config.CheckpointsEnabled):
		r.say("off")
	case c.ProjectRoot == "":
		r.problem("none are taken in the home directory; start in a project")
	default:
		r.say("on for %s, up to %s in all", c.ProjectRoot, c.Text(config.CheckpointsMaxSize))
	}
	if size, err := call.Store(place).Size(); err != nil {
		r.problem("the store cannot be read: %v", err)
	} else {
		r.say("the store takes %.1f MiB", float64(size)/(1<<20))
	}
}

func (r *Report) examineHarnesses(place state.Place, c *config.Config) {
	needsAfterEvent := c != nil && (c.Bool(config.CheckpointsEnabled) || c.Bool(config.RememberApprovals))
	r.heading("Harnesses")
	binary, _ := os.Executable() // only to know the hook by, if it has an unusual name
	for _, h := range harness.All {
		status := install.Examine(h, place, binary)
		if len(status.Installed) == 0 {
			r.say("%s: not installed", h.Name)
		}
		for _, found := range status.Installed {
			if len(found.Flags) > 0 {
				found.Path += ", with " + strings.Join(found.Flags, " ")
			}
			r.say("%s: installed in %s", h.Name, found.Path)
		}
		if status.LacksAfterEvent && needsAfterEvent {
			r.problem("%s: the hook is not told when a call ends, which checkpoints and remembered answers need; install it again", h.Name)
		}
		for _, custom := range status.Custom {
			r.say("%s: %s", h.Name, custom)
		}
		for _, unreadable := range status.Unreadable {
			r.say("%s: cannot read %s", h.Name, unreadable)
		}
		for _, problem := range slices.Concat(status.Problems, status.Switches) {
			r.problem("%s: %s", h.Name, problem)
		}
	}
}

func (r *Report) examineAuditLog(c *config.Config) {
	r.heading("Audit log")
	if !c.Bool(config.AuditEnabled) {
		r.say("off")
		return
	}
	switch err := audit.Probe(c); {
	case err == nil:
		r.say("%s", c.AuditFile())
	case audit.IsOptional(c, err):
		r.problem("calls are not logged: %v", err)
	default:
		r.problem("no command can run, as the log cannot be written: %v", err)
	}
}
