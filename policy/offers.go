package policy

// A sandbox can grant only a path that exists, and cannot let that path's own name be
// changed. This file keeps a person from being asked where their yes would not help.

import (
	"path"
	"slices"

	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/internal/shell/effects"
	"github.com/shellguard/shellguard/internal/shell/partial"
	"github.com/shellguard/shellguard/internal/shell/programs"
	"github.com/shellguard/shellguard/pathcheck"
)

// A NewFolder is a writable root, or one that a yes would grant, that the call is about to create.
// A sandbox can grant it only if it is made first.
type NewFolder struct {
	Path string
	// ByMkdir says that mkdir names the folder itself, and so must be told that it may be there.
	ByMkdir bool
}

// An opener is a [Sandbox] that knows what it lets any program reach, such as the system's files and the tools' caches.
type opener interface {
	Opens(file string, forWriting bool) bool
}

// isSupervised reports whether shellguard's own sandbox holds the call, and not a harness's.
func (c *checker) isSupervised() bool {
	_, isOurs := c.request.Sandbox.(opener)
	return isOurs && c.isHeld()
}

// isClosed reports whether a sandbox will keep the command from a path, unless a grant opens it.
func (c *checker) isClosed(file string, op effects.Op) bool {
	sandbox, ok := c.request.Sandbox.(opener)
	return ok && !c.request.isToolCall() && !sandbox.Opens(file, op == effects.Write)
}

func kindOf(file string) pathcheck.Kind {
	entry, _ := pathcheck.Lstat(file)
	return entry.Kind
}

func isAbsent(file string) bool {
	entry, err := pathcheck.Lstat(file)
	return err == nil && entry.Kind == pathcheck.Missing
}

// noteNewFolder is for "git worktree add ../wt" and "mkdir ../new".
func (c *checker) noteNewFolder(a effects.Access, file string) {
	if a.Op != effects.Write || c.request.Sandbox == nil || a.Program != "git" && a.Program != "mkdir" {
		return
	}
	access, root := c.roots.Permit(file)
	if access != pathcheck.Writable {
		root = c.scopeOf(file)
	}
	if !partial.Known(root) || !isAbsent(root) || c.isNewFolder(root) || !c.isClosed(root, a.Op) {
		return
	}
	if c.hasRun(a, programs.AcceptsEmptyFolder) && c.isFirstToName(a, root) {
		folder := NewFolder{Path: root, ByMkdir: a.Program == "mkdir" && file == root}
		c.verdict.Reach.NewFolders = append(c.verdict.Reach.NewFolders, folder)
	}
}

func (c *checker) isNewFolder(dir string) bool {
	return slices.ContainsFunc(c.verdict.Reach.NewFolders, func(folder NewFolder) bool { return folder.Path == dir })
}

// hasRun reports whether the call that makes an access passes a test.
func (c *checker) hasRun(a effects.Access, test func(name string, call *programs.Invocation) bool) bool {
	return slices.ContainsFunc(c.runs, func(r effects.Run) bool {
		return r.Segment == a.Segment && r.Call != nil && path.Base(r.Name.Text) == a.Program && test(a.Program, r.Call)
	})
}

// isFirstToName is false of the clone in "[ -d ../copy ] || git clone . ../copy", which a folder made first would skip.
func (c *checker) isFirstToName(a effects.Access, dir string) bool {
	for _, earlier := range c.accesses[:min(len(c.accesses), maxLookBack)] {
		if earlier.Segment == a.Segment {
			return true
		}
		files, _ := c.tree.Resolve(earlier.Dir, earlier.Path.Text, !earlier.Link)
		if slices.ContainsFunc(files, func(file string) bool { return pathcheck.Within(file, dir) }) {
			return false
		}
	}
	return false
}

// denyIfUngrantable turns a path outside the roots into a plain denial, if the command would fail even with a grant.
func (c *checker) denyIfUngrantable(a effects.Access, file string, v *violation) *violation {
	if !v.is(PathOutside) || v.access == "" || a.Guessed || c.request.Sandbox == nil {
		return v
	}
	hint := c.whyNoGrantHelps(a, file)
	if hint == "" || !c.isClosed(file, a.Op) {
		return v
	}
	return &violation{code: PathOutside, why: v.why, hint: hint, entry: v.entry}
}

// whyNoGrantHelps returns a hint that says what to do instead, or "".
func (c *checker) whyNoGrantHelps(a effects.Access, file string) string {
	scope := c.scopeOf(file)
	writes, removes := a.Op == effects.Write, a.Link && !a.Places
	switch {
	case c.isBroad(scope) && (writes || c.hasRun(a, programs.ListsFolders)):
		return "No approval opens a folder that holds so much. Name a folder inside it, or ask the user to run the command."
	case !writes:
		return ""
	case scope == file && kindOf(file) == pathcheck.File && (a.Link || c.hasRun(a, programs.ReplacesFiles)):
		return "That replaces or removes the file, and no approval opens the folder that it is in. Ask the user to run the command."
	case removes || !isAbsent(scope) || c.isNewFolder(scope):
		return ""
	case a.Program == "git" && !c.hasRun(a, programs.AcceptsEmptyFolder): // git config --global
		return "No approval opens the folder that it would be in. Ask the user to run the command."
	}
	return "The sandbox can open only what exists. If " + quote(scope) + " is to be a folder, begin the command with `mkdir -p " +
		shellquote.Word(partial.Show(scope)) + "`. If it is to be a file, ask the user to create it, or to run the command."
}
