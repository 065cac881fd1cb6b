package policy

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// isContained reports whether the call can do nothing beyond what the policy permits.
func (c *checker) isContained() bool {
	switch {
	case c.config.IsReportOnly(): // the kernel then holds nothing to the roots
		return false
	case c.request.isToolCall(): // the harness runs it, so no kernel holds it
		return len(c.request.URLs) == 0 && !c.plantsCode && !slices.ContainsFunc(c.request.Files, c.readsFolder)
	}
	return c.sawEveryEffect() || len(c.verdict.Reach.Plants) == 0 && c.isHeld()
}

func (c *checker) sawEveryEffect() bool {
	// With no program, "PATH=./bin" is all for a later command of the same shell.
	if len(c.runs) == 0 || c.plantsCode || c.hasUnseenEffects() {
		return false
	}
	mayDoMore := func(r effects.Run) bool { return !programs.ShowsAllItDoes(r.Name.Text, r.Call) }
	// "find . -exec cat {} +" opens whatever it finds.
	isUnnamed := func(a effects.Access) bool { return a.Listed || !partial.Known(a.Path.Text) }
	return !slices.ContainsFunc(c.runs, mayDoMore) && !slices.ContainsFunc(c.accesses, isUnnamed)
}

// startedByTools are what git, an editor or a shell runs by itself, outside any guard.
var startedByTools = []string{gitlayout.Name, ".husky", ".vscode", ".idea", ".envrc", ".mcp.json"}

// startupFiles are those of them that name a command to run, and that no build has a reason to write.
var startupFiles = []string{".envrc", ".mcp.json", ".vscode/tasks.json", ".vscode/mcp.json", ".cursor/mcp.json"}

// StartupFiles returns the project's files that the user's tools run by themselves. They need not exist.
func (p *Engine) StartupFiles() (files []string) {
	for _, name := range startupFiles {
		files = append(files, cmp.Or(p.config.ProjectRoot, p.config.Dir)+"/"+name)
	}
	return files
}

// unnamedStartupFiles leaves out those that the call names, since it then keeps its prompt, and all if it only runs git.
func (c *checker) unnamedStartupFiles() (files []string) {
	reach := c.verdict.Reach
	onlyGitWrites := slices.Contains(reach.Programs, "git") && !c.runsUnknownCode()
	if onlyGitWrites || c.runsAny(programs.RestoresStash) {
		return nil
	}
	for _, file := range c.StartupFiles() {
		if !slices.ContainsFunc(reach.Plants, func(named string) bool { return pathcheck.Within(file, named) }) {
			files = append(files, file)
		}
	}
	return files
}

// runsLater reports whether a file is, or lies in, one of those or a harness's own folder.
func (c *checker) runsLater(file string) bool {
	// The project itself may lie in such a folder, as in .claude/worktrees.
	inProject := strings.TrimPrefix(file, c.config.ProjectRoot+"/")
	return slices.ContainsFunc(strings.Split(foldCase(inProject), "/"), func(name string) bool {
		return slices.Contains(startedByTools, name) || harnessfiles.Owner("/"+name) != nil
	})
}

// readsFolder is true of a search tool, which opens files that the call does not name.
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
