package policy

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/internal/snapshot"
	"github.com/shellguard/shellguard/pathcheck"
)

// checkLosses asks about whatever the call may destroy and no checkpoint keeps, however the call is spelt.
func (c *checker) checkLosses() {
	isSaved := c.request.Checkpoint != nil && c.config.ProjectRoot != ""
	if !isSaved || !c.verdict.Reach.MayWrite() || !c.mayGoAhead() {
		return
	}
	var unnamed []string
	if c.verdict.Reach.Opaque {
		unnamed = c.verdict.Reach.Roots
	}
	for _, w := range c.writes {
		switch harm := c.harmOf(w); harm {
		case rewritesBeneath:
			unnamed = append(slices.Clip(unnamed), w.path)
		case removes, overwrites:
			c.checkNamedLoss(w, harm)
		}
	}
	c.checkUnnamedLosses(unnamed)
}

// mayGoAhead is false once a finding means that nothing will run, so that no checkpoint is taken in vain.
func (c *checker) mayGoAhead() bool { return c.verdict.MayBeApproved() || c.config.IsReportOnly() }

// A harm is what a write can do to the content that is at its path.
type harm int

const (
	harmless harm = iota
	removes       // deletes it, or puts another file in its place
	overwrites
	rewritesBeneath // may overwrite files in a folder, which the call does not name
)

func (c *checker) harmOf(w write) harm {
	isUsedAs := func(is func(string, *programs.Invocation) bool) bool {
		return slices.ContainsFunc(c.runs, func(r effects.Run) bool {
			name := path.Base(r.Name.Text)
			return r.Segment == w.Segment && name == w.Program && r.Call != nil && is(name, r.Call)
		})
	}
	entry, _ := pathcheck.Lstat(w.path)
	switch {
	case w.isFresh, w.Appends, c.holdsNothing(w.path), isUsedAs(programs.KeepsContent):
		return harmless
	case w.Link, isUsedAs(programs.ReplacesFiles):
		return removes
	case entry.Kind != pathcheck.Dir:
		return overwrites
	case w.Whole, w.Places:
		return rewritesBeneath
	}
	return harmless
}

func (c *checker) checkNamedLoss(w write, harm harm) {
	isAsked := func(f Finding) bool { return f.Start == w.Segment.Start && f.Code == RuleMatched && c.isWaivable(f) }
	for _, gap := range c.request.Checkpoint.Missing(c.verdict.Reach, w.path) {
		isKept := gap.Why == snapshot.Ignored || gap.Why == snapshot.Linked && harm == removes
		if isKept || slices.ContainsFunc(c.verdict.Findings, isAsked) {
			continue
		}
		c.report(w.Segment, Finding{
			Decision: Ask, Code: NotSaved, Subject: w.path,
			Message: fmt.Sprintf("%s could destroy %s, which no checkpoint keeps (%s)", cmp.Or(w.Program, "the command"), quote(string(gap.Path)), gap.Why),
			Hint:    "The user must approve it, or run it.",
		})
		return
	}
}

// checkUnnamedLosses asks about each gap that a script could reach, unless the person has accepted it before.
func (c *checker) checkUnnamedLosses(folders []string) {
	for _, folder := range folders {
		for _, gap := range c.request.Checkpoint.Missing(c.verdict.Reach, folder) {
			subject := c.subjectOf(gap)
			if gap.Why == snapshot.Ignored || isClosedToUs(gap) || c.request.Checkpoint.IsAccepted(subject) {
				continue
			}
			what := fmt.Sprintf("%s (%s)", quote(subject), gap.Why)
			if gap.Why.ConcernsStore() {
				what = fmt.Sprintf("all of the project (%s)", gap.Why)
			}
			c.report(partial.Span{}, Finding{
				Decision: Ask, Code: NotAllSaved, Subject: subject,
				Message: "the command may change files that it does not name, and no checkpoint keeps " + what,
				Hint:    "The user decides this once: after a yes, no such command is asked about it again.",
			})
		}
	}
}

// subjectOf returns what a person decides about: a fault of the store, or else
// the file or folder at the top of a root that holds the gap.
func (c *checker) subjectOf(gap snapshot.Gap) string {
	if gap.Why.ConcernsStore() {
		return string(gap.Why)
	}
	_, root := c.roots.Permit(string(gap.Path))
	inside, isInRoot := strings.CutPrefix(string(gap.Path), root+"/")
	if !isInRoot || root == "" {
		return string(gap.Path)
	}
	top, _, _ := strings.Cut(inside, "/")
	return root + "/" + top
}

// isClosedToUs is true of another user's folder that cannot be read, such as a container's volume. No script can empty it either.
func isClosedToUs(gap snapshot.Gap) bool {
	info, err := os.Lstat(string(gap.Path))
	return gap.Why == snapshot.Unreadable && err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
}
