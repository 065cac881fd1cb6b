package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/shell/credentials"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/pathcheck"
)

// checkStaging refuses a "git add" that would take a private file, where no stand-in will leave that out.
func (c *checker) checkStaging(r effects.Run) {
	hasStandIn := c.request.Sandbox != nil && r.Name.Text == credentials.Git && r.SearchPath == c.config.Getenv("PATH")+":"
	if path.Base(r.Name.Text) != credentials.Git || hasStandIn || c.request.PrivateFiles == nil {
		return
	}
	staging, takesUntracked := credentials.ParseStaging(r.ArgTexts())
	repository, isInRepository := gitlayout.Find(r.Dir)
	if !takesUntracked || staging.IsStash || !isInRepository {
		return
	}
	excludes := repository.Excludes(c.config.Getenv)
	for _, file := range c.request.PrivateFiles() {
		isNamed := func(pathspec string) bool {
			return strings.ContainsAny(pathspec, ":*") || pathcheck.Within(file, path.Join(r.Dir, pathspec))
		}
		owner, _ := gitlayout.Find(path.Dir(file))
		isReached := owner == repository && (staging.Pathspecs == nil || slices.ContainsFunc(staging.Pathspecs, isNamed))
		isTaken := isReached && !isAbsent(file) && (staging.IsForced || !excludes.Ignores(file, repository.Top))
		if !isTaken || !c.holdsSecrets(file, &c.tracker) || c.tracker.IsTracked(file) {
			continue
		}
		v := keptPrivate(cmp.Or(c.private.matching(file), c.denied.matching(file)), "Put it in .gitignore first, or name the files to add.")
		c.report(r.Segment, v.finding(file, "git would add "+quote(file)+", "+v.why))
		return
	}
}
