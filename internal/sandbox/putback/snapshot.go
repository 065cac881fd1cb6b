package putback

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
)

// Settings and hooks are small. Past these, a snapshot can tell that they have changed, but not restore them.
const (
	maxFileBytes = 4 << 20
	maxEntries   = 2000
)

// A snapshot is a file or a directory with all in it. It is empty if there is nothing.
type snapshot struct {
	entries map[string]entry // by path from the top, which is ""
	// parent is where the directory above it leads. A link there would replace the file as well.
	parent  string
	partial bool
	taken   time.Time
	births  map[string]time.Time // by the same paths
}

type entry struct {
	Mode    fs.FileMode
	Size    int64
	Content string // of a file, or a link's target
}

func take(top string) snapshot {
	s := snapshot{entries: map[string]entry{}, births: map[string]time.Time{}, taken: time.Now()}
	_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err != nil || strings.HasSuffix(path, ".sample") { // git never runs those
			return nil
		}
		if len(s.entries) == maxEntries {
			s.partial = true
			return fs.SkipAll
		}
		if info, err := d.Info(); err == nil {
			s.entries[path[len(top):]] = s.read(path, info)
			s.births[path[len(top):]] = birthOf(path)
		}
		return nil
	})
	if len(s.entries) > 0 {
		s.parent, _ = filepath.EvalSymlinks(filepath.Dir(top))
	}
	return s
}

func (s *snapshot) read(path string, info fs.FileInfo) entry {
	e := entry{Mode: info.Mode()}
	switch {
	case e.Mode&fs.ModeSymlink != 0:
		e.Content, _ = os.Readlink(path)
	case e.Mode.IsRegular():
		e.Size, e.Content = info.Size(), files.ReadStart(path, maxFileBytes)
		s.partial = s.partial || int64(len(e.Content)) != e.Size
	}
	return e
}

func (s snapshot) equal(other snapshot) bool {
	return s.parent == other.parent && maps.Equal(s.entries, other.entries)
}

// restore makes top as the snapshot has it. It never writes through a link that the call has made.
func (s snapshot) restore(top string) error {
	if s.partial {
		return errors.New("it was too large to save, or could not be read")
	}
	for _, dir := range ancestors(top) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			if err := os.Remove(dir); err != nil {
				return err
			}
		} else if err == nil && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(dir, info.Mode().Perm()|0o700) // it may be another user's, and then was so before
		}
	}
	now := take(top)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(now.entries))) {
		if before, existed := s.entries[name]; !existed || before.Mode.Type() != now.entries[name].Mode.Type() {
			if err := os.RemoveAll(top + name); err != nil {
				return err
			}
		}
	}
	if len(s.entries) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(top), 0o755); err != nil {
		return err
	}
	return s.write(top)
}

// ancestors returns the directories above a path, outermost first.
func ancestors(path string) (dirs []string) {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

func (s snapshot) write(top string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		switch e, path := s.entries[name], top+name; {
		case e.Mode.IsDir():
			err = errors.Join(err, os.MkdirAll(path, 0o700), os.Chmod(path, e.Mode.Perm()))
		case e.Mode&fs.ModeSymlink != 0:
			_ = os.Remove(path) // it may not exist
			err = errors.Join(err, os.Symlink(e.Content, path))
		case e.Mode.IsRegular():
			err = errors.Join(err, files.Write(path, []byte(e.Content), e.Mode.Perm()), os.Chmod(path, e.Mode.Perm()))
		}
	}
	return err
}
