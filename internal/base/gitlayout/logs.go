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

// HeadLog returns the log of where the work tree's HEAD has been.
func (r Repository) HeadLog() string { return r.GitDir + "/logs/HEAD" }

// StashLog returns the list of stashes.
func (r Repository) StashLog() string { return r.CommonDir + "/logs/refs/stash" }

// InProgress returns the git command that has stopped half way in the work tree, or "".
func (r Repository) InProgress() string {
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(r.GitDir + "/" + marker[0]); err == nil {
			return marker[1]
		}
	}
	return ""
}

// A Move is one line of a log: a git command that took a reference from one commit to another.
type Move struct{ From, To, Verb string }

// ParseLog reads lines of the form "FROM TO WHO WHEN<tab>pull: Fast-forward".
func ParseLog(text string) (moves []Move) {
	for line := range strings.Lines(text) {
		commits, message, _ := strings.Cut(line, "\t")
		words := strings.Fields(commits)
		if len(words) > 2 && IsHash(words[0]) && IsHash(words[1]) {
			verb := message[:strings.IndexAny(message+":", ": \n")]
			moves = append(moves, Move{words[0], words[1], verb})
		}
	}
	return moves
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
