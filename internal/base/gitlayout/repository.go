// Package gitlayout knows where git keeps things. It reads files, and never starts git.
//
// An agent can write anything inside a project, so a pointer that leads out of
// one counts only if the other end points back.
package gitlayout

import (
	"errors"
	"os"
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/pathcheck"
)

// Name is the entry that marks the top of a work tree: the git directory, or a file that points to it.
const Name = ".git"

// A Repository is one work tree and git's files for it. Its paths are free of links.
type Repository struct {
	Top string
	// GitDir holds the work tree's HEAD and index, and CommonDir what all worktrees
	// share. Both are "" if Top has a pointer that is not returned.
	GitDir, CommonDir string
}

// Find returns the nearest repository at or above dir, which must be free of links.
func Find(dir string) (Repository, bool) {
	for ; path.IsAbs(dir) && dir != "/"; dir = path.Dir(dir) {
		if repository, ok := At(dir); ok {
			return repository, true
		}
	}
	return Repository{}, false
}

// At returns the repository whose work tree has dir as its top.
func At(dir string) (Repository, bool) {
	marker := dir + "/" + Name
	switch entry, _ := pathcheck.Lstat(marker); entry.Kind {
	case pathcheck.Missing:
		return Repository{}, false
	case pathcheck.Dir:
		if isEmpty(marker) { // as Codex's sandbox leaves them
			return Repository{}, false
		}
		return Repository{Top: dir, GitDir: marker, CommonDir: marker}, true
	}
	gitDir := pointer(marker, "gitdir: ")
	common := path.Dir(path.Dir(gitDir))
	if path.Base(path.Dir(gitDir)) == "worktrees" && pointer(gitDir+"/gitdir", "") == marker && isGitDir(common) {
		return Repository{Top: dir, GitDir: gitDir, CommonDir: common}, true
	}
	if belongsTo(gitDir, dir) {
		return Repository{Top: dir, GitDir: gitDir, CommonDir: gitDir}, true
	}
	return Repository{Top: dir}, true
}

// belongsTo reports whether a git directory is that of the work tree at top. A
// submodule's names its work tree. One from --separate-git-dir names none, and
// is known by being neither bare nor in any work tree's .git.
func belongsTo(gitDir, top string) bool {
	if gitDir == "" || !isGitDir(gitDir) {
		return false
	}
	bare := true
	for _, setting := range ParseConfig(files.ReadStart(gitDir+"/config", LargestConfig)) {
		switch setting.Key {
		case "core.worktree":
			named, _ := pathcheck.Resolve(gitDir, setting.Value)
			return named == top
		case "core.bare":
			bare = setting.Value != "false"
		}
	}
	return !bare && EnclosingGitDir(gitDir) == ""
}

// Worktrees returns the tops of all the repository's work trees, this one first.
func (r Repository) Worktrees() []string {
	tops := []string{r.Top}
	if r.CommonDir == "" {
		return tops
	}
	candidates := []string{r.Main()}
	linked, _ := os.ReadDir(r.CommonDir + "/worktrees")
	for _, entry := range linked {
		candidates = append(candidates, path.Dir(pointer(r.CommonDir+"/worktrees/"+entry.Name()+"/gitdir", "")))
	}
	for _, top := range candidates {
		if top == r.Top || !path.IsAbs(top) {
			continue
		}
		if other, _ := At(top); other.CommonDir == r.CommonDir {
			tops = append(tops, top)
		}
	}
	return tops
}

// IsLinkedWorktree reports whether "git worktree add" made the work tree.
func (r Repository) IsLinkedWorktree() bool { return r.GitDir != r.CommonDir }

// Main returns the top of the main worktree, which names the repository. A
// bare repository has none, and goes by its git directory.
func (r Repository) Main() string {
	if !r.IsLinkedWorktree() {
		return r.Top
	}
	return strings.TrimSuffix(r.CommonDir, "/"+Name)
}

// HooksDir returns where the scripts are that git runs, unless its configuration moves them.
func (r Repository) HooksDir() string { return r.CommonDir + "/hooks" }

// Alternates returns the file that lists where the repository borrows objects from.
func (r Repository) Alternates() string { return r.CommonDir + "/objects/info/alternates" }

// MovedHooks returns the folders that core.hooksPath names in the repository's configuration
// and in the user's. One that holds the work tree itself is left out.
func (r Repository) MovedHooks(home string) (dirs []string) {
	if r.CommonDir == "" {
		return nil
	}
	for _, file := range []string{home + "/.config/git/config", home + "/.gitconfig", r.CommonDir + "/config", r.GitDir + "/config.worktree"} {
		for _, setting := range ParseConfig(files.ReadStart(file, LargestConfig)) {
			if setting.Key != "core.hookspath" {
				continue
			}
			if rest, ok := strings.CutPrefix(setting.Value, "~/"); ok {
				setting.Value = home + "/" + rest
			}
			if dir, err := pathcheck.Resolve(r.Top, setting.Value); err == nil && dir != os.DevNull && !pathcheck.Within(r.Top, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// InMainWorktree returns the same place as file in the main worktree. Outside
// a linked worktree, that is file itself.
func InMainWorktree(file string) string {
	if r, ok := Find(path.Dir(file)); ok {
		return r.Main() + strings.TrimPrefix(file, r.Top)
	}
	return file
}

// EnclosingGitDir returns the outermost .git that a path is or lies in, or "".
func EnclosingGitDir(file string) string {
	if i := strings.Index("/"+file+"/", "/"+Name+"/"); i >= 0 {
		return file[:i+len(Name)]
	}
	return ""
}

func isEmpty(gitDir string) bool {
	if head, _ := pathcheck.Lstat(gitDir + "/HEAD"); head.Kind != pathcheck.Missing { // this only saves time
		return false
	}
	entries, err := os.ReadDir(gitDir)
	return err == nil && len(entries) == 0
}

func isGitDir(dir string) bool {
	head, _ := pathcheck.Lstat(dir + "/HEAD")
	objects, _ := pathcheck.Lstat(dir + "/objects")
	return head.Kind == pathcheck.File && objects.Kind != pathcheck.Missing
}

// pointer returns where the path that a file holds after prefix leads, or "".
func pointer(file, prefix string) string {
	target, ok := strings.CutPrefix(strings.TrimRight(files.ReadStart(file, 4096), "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	resolved, _ := pathcheck.Resolve(path.Dir(file), target)
	return resolved
}

// MakeEmpty makes a git directory that holds nothing.
func MakeEmpty(dir string) error {
	return errors.Join(os.MkdirAll(dir+"/objects", 0o700), os.Mkdir(dir+"/refs", 0o700),
		os.WriteFile(dir+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600))
}
