package snapshot

import (
	"encoding/hex"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// isRepository reports whether dir is the git directory of a repository, submodule or worktree in the snapshot.
func isRepository(dir string, snapshot *node) bool {
	return gitlayout.EnclosingGitDir(dir) != "" && snapshot.find(dir).child("HEAD") != nil
}

func isIndex(path string, snapshot *node) bool {
	dir, name := split(path)
	return name == "index" && isRepository(dir, snapshot)
}

// isRefresh reports whether a change rewrote an index and left what is staged as it was.
func (o *objects) isRefresh(c Change, snapshot *node) bool {
	return isIndex(string(c.Path), snapshot) && c.After != nil && (c.What == "modified" || c.What == "created") && o.sameIndex(c.Before, c.After)
}

// isGitRoutine reports whether a change is one that git makes without being
// asked to alter anything: a refreshed index, or a new object. It holds only in
// a repository, submodule or worktree that the snapshot has.
func (o *objects) isGitRoutine(c Change, snapshot *node) bool {
	path := string(c.Path)
	if gitlayout.EnclosingGitDir(path) == "" || c.After == nil {
		return false
	}
	dir, name := split(path)
	if name == "index" {
		return o.isRefresh(c, snapshot)
	}
	if c.Before == nil && strings.HasPrefix(name, gitlayout.SharedIndexPrefix) {
		return c.After.is(File) && isRepository(dir, snapshot)
	}
	i := strings.LastIndex(path, "/objects/")
	if i < 0 || c.Before != nil || !isRepository(path[:i], snapshot) {
		return false
	}
	// Not all of objects/ is data: info/alternates sends git to another store.
	group, object, nested := strings.Cut(path[i+len("/objects/"):], "/")
	if group == "pack" {
		return nested && c.After.is(File) && strings.HasPrefix(object, "pack-")
	}
	_, err := hex.DecodeString(group + object)
	return err == nil && len(group) == 2 && (nested && c.After.is(File) || !nested && c.After.is(Dir))
}
