package putback

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// restoreConfigs takes out the new settings that would have git run a command.
// The rest stay: "git remote add" and "git push -u" write there too.
func (s *Saved) restoreConfigs(o Options, keep keeper) (notes []string) {
	for _, r := range s.repositories {
		for _, file := range r.ConfigFiles() {
			if note := s.restoreConfig(file, o, keep); note != "" {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (s *Saved) restoreConfig(file string, o Options, keep keeper) (note string) {
	now := take(file)
	if o.Spares(file) || len(now.entries) == 0 || now.equal(s.configs[file]) && !now.partial {
		return ""
	}
	before := keep.corrected(file, s.configs[file])
	text, planted := withoutNewCommands(before.entries[""].Content, now.entries[""].Content)
	isReadable := !now.partial && now.entries[""].Mode.IsRegular()
	if isReadable && (planted == nil || s.isUsers(before, now, o)) {
		s.configs[file] = now
		return ""
	}
	kept, _ := keep.save(file, now) // the note says what there was
	var keys, steps []string
	for _, setting := range planted {
		keys = append(keys, setting.Key)
		steps = append(steps, "git config -f "+shellquote.Quote(file)+" "+shellquote.Quote(setting.Name())+" "+shellquote.Quote(setting.Value))
	}
	if !isReadable { // so it all goes
		text, keys, steps = before.entries[""].Content, []string{"a replacement"}, []string{"cp -a " + shellquote.Quote(kept) + " " + shellquote.Quote(file)}
	}
	const mode = 0o644
	s.configs[file] = snapshot{entries: map[string]entry{"": {mode, int64(len(text)), text}}, parent: now.parent, taken: time.Now()}
	note = strings.Join(keys, " and ") + " in " + file + " would run outside the guard, "
	if err := errors.Join(keep.reject(file, now, s.configs[file]), writeWithoutLinks(file, text, mode)); err != nil {
		return fmt.Sprintf("%sand could not be taken out; tell the user: %v", note, err)
	}
	return note + "so it was put back as it was; to accept the change, the user runs: " + strings.Join(steps, " && ")
}

func writeWithoutLinks(file, text string, mode fs.FileMode) error {
	dir, err := openWithoutLinks(filepath.Dir(file), func(*os.Root, string) {})
	if err != nil {
		return err
	}
	return errors.Join(files.WriteIn(dir, filepath.Base(file), []byte(text), mode), dir.Close())
}

// withoutNewCommands returns after without the commands that before lacks, and
// those settings. One that has replaced a command gives way to that again.
func withoutNewCommands(before, after string) (cleaned string, planted []gitlayout.Setting) {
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
		after, planted = after[:setting.Start]+original+after[setting.End:], append(planted, setting)
	}
	return after, planted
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
	moves := movesSince(r.HeadLog(), p.log)
	branch, wasOnBranch := strings.CutPrefix(strings.TrimSpace(p.head), "ref: refs/heads/")
	switch {
	case len(moves) > 0 && p.undoMoves(moves, now, git):
		undone = append(undone, "that "+moves[0].Verb)
	// A commit has followed the checkout, and stays on its branch.
	case len(moves) == 0 && now.head != p.head && wasOnBranch && git("switch", "--", branch) == nil:
		undone = append(undone, "that checkout")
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
