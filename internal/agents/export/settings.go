package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/config"
)

const recordVersion = 1

// A record says what has been put into each of a harness's files, by their paths.
type record struct {
	Version int                `json:"version"`
	Files   map[string]written `json:"files"`
	// Changed is when any of them last changed. Narrowed has, for each, when that last closed something.
	Changed  time.Time            `json:"changed"`
	Narrowed map[string]time.Time `json:"narrowed"`
}

type written struct {
	Grants Grants `json:"grants"`
	Edits  []Edit `json:"edits,omitempty"`
	// IsNew says that the file was not there before.
	IsNew bool `json:"is_new,omitempty"`
	// Folder is the inode of the one that it is in, by which a project that has been moved is known again.
	Folder uint64 `json:"folder,omitempty"`
}

// recordFile is among shellguard's own files, which no command may change. Each settings folder has its own.
func (f *Format) recordFile(place dirs.Place) string {
	return place.ConfigDir() + "/sandbox-" + f.Name + "-" + files.Digest([]byte(f.Dir(place)))[:8] + ".json"
}

// UserPath returns the file of the user's settings.
func (f *Format) UserPath(place dirs.Place) string { return filepath.Join(f.Dir(place), f.UserFile) }

func (f *Format) projectPath(place dirs.Place) string {
	return filepath.Join(place.Dir, f.ProjectDir, f.ProjectFile)
}

func (f *Format) readRecord(place dirs.Place) (*record, error) {
	r := &record{Version: recordVersion, Files: map[string]written{}, Narrowed: map[string]time.Time{}}
	text, err := os.ReadFile(f.recordFile(place))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil || json.Unmarshal(text, r) != nil || r.Version != recordVersion || r.Files == nil || r.Narrowed == nil {
		return r, fmt.Errorf("%s is damaged, or a later shellguard wrote it", f.recordFile(place))
	}
	here := f.projectPath(place)
	for path, entry := range r.Files {
		if _, isKnown := r.Files[here]; !isKnown && isAbsent(path) && !isAbsent(here) && entry.Folder == folderOf(here) {
			r.Files[here] = entry
			delete(r.Files, path)
		}
	}
	return r, nil
}

func folderOf(file string) (inode uint64) {
	var stat unix.Stat_t
	_ = unix.Stat(filepath.Dir(file), &stat) // none has the inode 0
	return stat.Ino
}

// changeRecord lets one process at a time change the settings, and saves what that has done even if it fails.
func (f *Format) changeRecord(place dirs.Place, change func(*record) error) error {
	if err := os.MkdirAll(place.ConfigDir(), 0o700); err != nil {
		return err
	}
	dir, err := os.Open(place.ConfigDir())
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	r, err := f.readRecord(place)
	if err != nil {
		return err
	}
	if err = change(r); len(r.Files) == 0 {
		return errors.Join(err, files.RemoveRecord(f.recordFile(place)))
	}
	return errors.Join(err, files.WriteRecord(f.recordFile(place), r))
}

// Uninstall takes out of the user's settings, and out of each project's, just what has been put in.
func (f *Format) Uninstall(place dirs.Place) error {
	if r, err := f.readRecord(place); err != nil || len(r.Files) == 0 {
		return err
	}
	return f.changeRecord(place, func(r *record) (err error) {
		for path := range r.Files {
			err = errors.Join(err, f.write(r, path, Grants{}, path != f.UserPath(place)))
		}
		return err
	})
}

// UsersOwn returns the text of a file of settings without what has been put in.
func (f *Format) UsersOwn(place dirs.Place, path string, text []byte) []byte {
	r, _ := f.readRecord(place) // then nothing is known to have been
	if earlier, isKnown := r.Files[path]; isKnown {
		if own, err := f.Remove(text, earlier.Edits); err == nil {
			return own
		}
	}
	return text
}

func isSame(a, b Grants) bool { return reflect.DeepEqual(a, b) }

// write replaces what has been put into one file, and notes that in the record. Empty grants leave nothing.
func (f *Format) write(r *record, path string, g Grants, inProject bool) error {
	earlier, isKnown := r.Files[path]
	isEmpty := isSame(g, Grants{})
	if isEmpty && !isKnown {
		return nil
	}
	now := written{Grants: g, IsNew: earlier.IsNew}
	err := f.edit(path, inProject, func(old []byte) (text []byte, err error) {
		now.IsNew = now.IsNew || old == nil
		if text, err = f.Remove(old, earlier.Edits); err == nil && !isEmpty {
			text, now.Edits, err = f.Add(text, g, inProject)
		}
		if now.IsNew && len(bytes.Trim(text, "{} \n")) == 0 {
			return nil, err
		}
		return text, err
	})
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", path, err)
	}
	if delete(r.Files, path); !isEmpty {
		now.Folder = folderOf(path)
		r.Files[path] = now
	}
	if r.Changed = time.Now(); g.narrows(earlier.Grants) {
		r.Narrowed[path] = r.Changed
	}
	return nil
}

// edit replaces a file at one stroke, or removes it for nil. A project's may be no link, since it comes with a clone.
func (f *Format) edit(path string, inProject bool, change func(old []byte) ([]byte, error)) error {
	var resolver config.Resolver
	target, project := resolver.Resolve(path), filepath.Dir(filepath.Dir(path))
	if inProject && target != filepath.Join(resolver.Resolve(project), f.ProjectDir, f.ProjectFile) {
		return errors.New("it is reached through a link")
	}
	old, err := f.Read(path)
	if err != nil {
		return err
	}
	text, err := change(old)
	ignoreFile, ignored := filepath.Dir(target)+"/.gitignore", "/.gitignore\n/"+f.ProjectFile+"\n"
	switch {
	case err != nil, bytes.Equal(old, text):
		return err
	case text == nil:
		if inProject && files.ReadStart(ignoreFile, int64(len(ignored))+1) == ignored {
			_ = os.Remove(ignoreFile) // it then ignores only itself
		}
		err = os.Remove(target)
		_ = os.Remove(filepath.Dir(path)) // only if it is empty
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if inProject && old == nil && isAbsent(ignoreFile) { // the file has this user's paths
		if err := files.Write(ignoreFile, []byte(ignored), 0o644); err != nil {
			return err
		}
	}
	return files.Write(target, text, 0o600)
}
