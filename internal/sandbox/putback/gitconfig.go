package putback

import (
	"errors"
	"fmt"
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
				notes = append(notes, o.tell(file, note))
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
	if isReadable && (planted == nil || s.isUsers(file, before, now, o)) {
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
