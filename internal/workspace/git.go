package workspace

import (
	"encoding/hex"
	"strings"
)

// gitDirOf returns the outermost .git that path is or lies in, or "".
func gitDirOf(path string) string {
	if i := strings.Index("/"+path+"/", "/.git/"); i >= 0 {
		return path[:i+len(".git")]
	}
	return ""
}

// isGitRoutine reports whether a change is one that git makes without being
// asked to alter anything: a rewritten index, or a new object. It holds only in
// a repository, submodule or worktree that the snapshot has.
func isGitRoutine(c Change, snapshot *node) bool {
	path := string(c.Path)
	if gitDirOf(path) == "" || c.After == nil {
		return false
	}
	isRepository := func(dir string) bool { return gitDirOf(dir) != "" && snapshot.find(dir).child("HEAD") != nil }
	dir, name := split(path)
	if name == "index" || c.Before == nil && strings.HasPrefix(name, "sharedindex.") {
		return c.After.is(File) && (c.Before == nil || c.Before.is(File)) && isRepository(dir)
	}
	i := strings.LastIndex(path, "/objects/")
	if i < 0 || c.Before != nil || !isRepository(path[:i]) {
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
