package putback

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// Git runs git in the work tree, and returns what it printed.
type Git func(args ...string) (string, error)

func (g Git) succeeds(args ...string) bool {
	_, err := g(args...)
	return err == nil
}

// A history is where HEAD has been, the latest first, and what else git has under way.
// git itself reads the logs, since a repository may keep them in a reftable.
type history struct {
	moves      []move
	stashes    int
	inProgress string
}

// A move is one step of HEAD, with a message such as "pull: Fast-forward".
type move struct{ commit, message string }

func (m move) verb() string { return m.message[:strings.IndexAny(m.message+":", ": ")] }

func readHistory(r gitlayout.Repository, git Git) history {
	h := history{inProgress: r.InProgress()}
	// A repository with no commit has no log.
	logs, _ := git("log", "--walk-reflogs", "--no-show-signature", "--format=%gD %H %gs", "--ignore-missing", "HEAD", "refs/stash", "--")
	for line := range strings.Lines(logs) {
		log, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		commit, message, _ := strings.Cut(rest, " ")
		if strings.HasPrefix(log, "HEAD@") {
			h.moves = append(h.moves, move{commit, message})
		} else {
			h.stashes++
		}
	}
	return h
}

// replacedFiles reports whether a move put a commit's files into the work tree. A stash's own reset goes nowhere.
func (h history) replacedFiles(i int) bool {
	goesNowhere := i+1 < len(h.moves) && h.moves[i+1].commit == h.moves[i].commit
	return h.moves[i].verb() != "commit" && !goesNowhere
}

// lastCheckedOut returns the commit whose files git last put into the work tree, or "".
func (h history) lastCheckedOut() string {
	for i, m := range h.moves {
		if h.replacedFiles(i) {
			return m.commit
		}
	}
	return ""
}

// goBack has git undo what it has done since an earlier history, so that the tree is
// not left half way between two commits. It returns what it has undone, or "".
// It undoes no commit, and git itself refuses where work would be lost.
func (h history) goBack(before history, git Git) string {
	if h.inProgress != "" && before.inProgress == "" {
		if !git.succeeds(h.inProgress, "--abort") {
			return ""
		}
		return "that " + h.inProgress
	}
	var undone []string
	count := max(0, len(h.moves)-len(before.moves))
	if verb, undo := h.undoOf(count); undo != nil && git.succeeds(undo...) {
		undone = append(undone, "that "+verb)
	}
	// Worktrees share their stashes. One that was made here has left a reset in this one's log.
	isReset := func(m move) bool { return m.message == "reset: moving to HEAD" }
	hasStashed := h.stashes == before.stashes+1 && slices.ContainsFunc(h.moves[:count], isReset)
	if hasStashed && git.succeeds("stash", "pop", "--index") {
		undone = append(undone, "that stash")
	}
	return strings.Join(undone, " and ")
}

// undoOf returns the git command that takes back the latest moves, if they need one.
func (h history) undoOf(count int) (verb string, undo []string) {
	var start, end string
	for _, m := range slices.Backward(h.moves[:count]) {
		var from string
		if _, err := fmt.Sscanf(m.message, "checkout: moving from %s to %s", &from, &end); err == nil && start == "" {
			start = from
		}
	}
	switch {
	case start != end && gitlayout.IsHash(start):
		return "checkout", []string{"switch", "--detach", start}
	case start != end: // a commit that followed stays on its branch
		return "checkout", []string{"switch", "--", start}
	}
	for i := 0; i < count && h.moves[i].verb() != "commit"; i++ {
		if h.replacedFiles(i) {
			verb, undo = h.moves[i].verb(), []string{"reset", "--keep", fmt.Sprintf("HEAD@{%d}", i+1)}
		}
	}
	return verb, undo
}

// mayBeGitsWork reports whether git is at work, or has been since a version was written. git writes its index last.
func mayBeGitsWork(r gitlayout.Repository, version snapshot) bool {
	if _, err := os.Lstat(r.GitDir + "/index.lock"); err == nil {
		return true
	}
	index, err := os.Lstat(r.GitDir + "/index")
	return err == nil && !index.ModTime().Before(version.modified)
}
