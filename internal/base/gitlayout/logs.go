package gitlayout

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

// ConfigFiles returns the repository's own configuration files, and its submodules'. They need not exist.
func (r Repository) ConfigFiles() []string {
	files := []string{r.CommonDir + "/config", r.GitDir + "/config.worktree"}
	const mostLevels = 4 // a submodule's name may have slashes in it
	level := []string{r.CommonDir + "/modules"}
	for range mostLevels {
		var next []string
		for _, dir := range level {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if module := filepath.Join(dir, entry.Name()); isGitDir(module) {
					files, next = append(files, module+"/config"), append(next, module+"/modules")
				} else {
					next = append(next, module)
				}
			}
		}
		level = next
	}
	return files
}

// InProgress returns the git command that has stopped half way in the work tree, or "".
func (r Repository) InProgress() string {
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"REVERT_HEAD", "revert"},
		{"MERGE_MSG", "cherry-pick"}, // CHERRY_PICK_HEAD may be in a reftable
	} {
		if _, err := os.Lstat(r.GitDir + "/" + marker[0]); err == nil {
			return marker[1]
		}
	}
	return ""
}

// OwnFiles returns what belongs to this worktree alone in the repository's git
// directory: its HEAD, its index and the like, and the branch that it is on.
func (r Repository) OwnFiles() []string {
	own := []string{r.GitDir}
	if !r.IsLinkedWorktree() {
		own = nil
		for name := range strings.FieldsSeq(mainWorktreeFiles) {
			own = append(own, r.GitDir+"/"+name)
		}
	}
	if branch, ok := strings.CutPrefix(strings.TrimSpace(files.ReadStart(r.GitDir+"/HEAD", 4096)), "ref: "); ok {
		own = append(own, r.CommonDir+"/"+branch, r.CommonDir+"/logs/"+branch)
	}
	return own
}

const mainWorktreeFiles = `HEAD index logs/HEAD ORIG_HEAD FETCH_HEAD MERGE_HEAD MERGE_MSG MERGE_MODE AUTO_MERGE COMMIT_EDITMSG
	CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD rebase-merge rebase-apply sequencer`
