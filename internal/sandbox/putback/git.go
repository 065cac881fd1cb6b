package putback

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// restoreConfigs takes out the new settings that would have git run a command.
// The rest stay: "git remote add" and "git push -u" write there too.
func (s *Saved) restoreConfigs(o Options, keep keeper) (notes []string) {
	for _, file := range s.repository.ConfigFiles() {
		now := take(file)
		text := now.entries[""].content
		switch {
		case o.Spares(file), len(now.entries) == 0, text == s.configs[file] && !now.partial:
			continue
		case now.partial || !now.entries[""].mode.IsRegular(): // not all of it can be read, so it all goes
			text = s.configs[file]
			notes = append(notes, replace(file, text, "a replacement", keep, now))
			continue
		}
		if cleaned, planted := withoutNewCommands(s.configs[file], text); planted != nil {
			notes = append(notes, replace(file, cleaned, strings.Join(planted, " and "), keep, now))
		}
	}
	return notes
}

func replace(file, text, what string, keep keeper, now snapshot) string {
	kept, _ := keep.save(file, now) // the note says what there was
	if err := files.Write(file, []byte(text), 0o644); err != nil {
		return fmt.Sprintf("%s in %s would run outside the guard, and could not be taken out; tell the user: %v", what, file, err)
	}
	return fmt.Sprintf("%s in %s would run outside the guard, so it was put back as it was; only the user may set that (the changed file is kept as %s)", what, file, kept)
}

// withoutNewCommands returns after without the commands that before lacks, and
// their keys. One that has replaced a command gives way to that again.
func withoutNewCommands(before, after string) (cleaned string, keys []string) {
	old := gitlayout.ParseConfig(before)
	for _, setting := range slices.Backward(gitlayout.ParseConfig(after)) {
		sameKey := func(o gitlayout.Setting) bool { return o.Key == setting.Key && o.Subsection == setting.Subsection }
		existed := slices.ContainsFunc(old, func(o gitlayout.Setting) bool { return sameKey(o) && o.Value == setting.Value })
		// git itself sets this in a submodule that it has just cloned.
		isRoutine := setting.Key == "core.worktree" && before == ""
		if !setting.RunsCode() || existed || isRoutine {
			continue
		}
		original := "\n"
		if i := slices.IndexFunc(old, sameKey); i >= 0 {
			original = strings.TrimRight(before[old[i].Start:old[i].End], "\n") + "\n"
		}
		after, keys = after[:setting.Start]+original+after[setting.End:], append(keys, setting.Key)
	}
	return after, keys
}

// A position is how far git's logs of HEAD and of the stash have got, and where HEAD is.
type position struct {
	head       string
	log, stash int64
	inProgress string
}

func positionOf(r gitlayout.Repository) position {
	size := func(file string) int64 {
		info, err := os.Lstat(file)
		if err != nil {
			return 0
		}
		return info.Size()
	}
	return position{files.ReadStart(r.GitDir+"/HEAD", 4096), size(r.HeadLog()), size(r.StashLog()), r.InProgress()}
}

// goBack has git undo its last operation since the position, so that the tree is
// not left half way between two commits. It returns what it has undone, or "".
// It undoes no commit, and git itself refuses where work would be lost.
func (p position) goBack(r gitlayout.Repository, git func(...string) error) string {
	now := positionOf(r)
	if now.inProgress != "" && p.inProgress == "" {
		if git(now.inProgress, "--abort") != nil {
			return ""
		}
		return "that " + now.inProgress
	}
	var undone []string
	if moves := movesSince(r.HeadLog(), p.log); len(moves) > 0 && p.undoMoves(moves, now, git) {
		undone = append(undone, "that "+moves[0].Verb)
	}
	if now.stash > p.stash && git("stash", "pop", "--index") == nil {
		undone = append(undone, "that stash")
	}
	return strings.Join(undone, " and ")
}

// movesSince returns the moves of HEAD after the last commit that the call made.
func movesSince(log string, offset int64) (moves []gitlayout.Move) {
	file, err := os.Open(log)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, offset, 1<<20))
	for _, move := range gitlayout.ParseLog(string(text)) {
		if move.Verb == "commit" {
			moves = nil
		} else if move.From != move.To || move.Verb == "checkout" {
			moves = append(moves, move)
		}
	}
	return moves
}

func (p position) undoMoves(moves []gitlayout.Move, now position, git func(...string) error) bool {
	switched := slices.IndexFunc(moves, func(m gitlayout.Move) bool { return m.Verb == "checkout" })
	if switched < 0 || now.head == p.head {
		return git("reset", "--keep", moves[0].From) == nil
	}
	branch, isBranch := strings.CutPrefix(strings.TrimSpace(p.head), "ref: refs/heads/")
	if !isBranch {
		return git("switch", "--detach", moves[0].From) == nil
	}
	return git("switch", "--", branch) == nil
}
