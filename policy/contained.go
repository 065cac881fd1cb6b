package policy

import (
	"os"
	"slices"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/effects"
	"github.com/shellguard/shellguard/internal/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// isContained reports whether the call can do nothing beyond what the policy permits.
func (c *checker) isContained() bool {
	if c.request.isToolCall() { // the harness runs it, so no kernel holds it
		return len(c.request.URLs) == 0 && !slices.ContainsFunc(c.request.Files, c.readsFolder)
	}
	sawEverything := !c.hasUnseenEffects() && !slices.ContainsFunc(c.runs, readsWholeFolders)
	return sawEverything || c.isHeld()
}

// readsWholeFolders is true of "grep -r key .", which may meet a denied file or a link.
func readsWholeFolders(r effects.Run) bool { return programs.ReadsWholeFolders(r.Name.Text, r.Call) }

// readsFolder is true of a search tool, for the same reason.
func (c *checker) readsFolder(file File) bool {
	resolved, err := pathcheck.Resolve(c.dir, file.Path)
	if err != nil {
		return true
	}
	info, err := os.Stat(resolved)
	isFolder := err == nil && info.IsDir()
	return isFolder && !file.Write && !file.Remove
}

// hasUnseenEffects is true of a script, a build tool, or a word that could not be worked out.
func (c *checker) hasUnseenEffects() bool {
	skipsWords := !c.config.Bool(config.ExpandPaths)
	if skipsWords || len(c.problems) > 0 {
		return true
	}
	return slices.ContainsFunc(c.runs, c.isOpaque) || slices.ContainsFunc(c.accesses, hidesWrites)
}
