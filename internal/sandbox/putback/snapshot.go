package putback

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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
	// modified is when the latest of them was written.
	modified time.Time
	births   map[string]time.Time // by the same paths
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
			s.births[path[len(top):]] = files.Birth(path)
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
	if info.ModTime().After(s.modified) {
		s.modified = info.ModTime()
	}
	switch {
	case e.Mode&fs.ModeSymlink != 0:
		e.Content, _ = os.Readlink(path)
	case e.Mode.IsRegular():
		startWriteBack(path)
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
	parent, err := openWithoutLinks(filepath.Dir(top), s.repair)
	if errors.Is(err, fs.ErrNotExist) && len(s.entries) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	defer parent.Close()
	now, base := take(top), filepath.Base(top)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(now.entries))) {
		if before, existed := s.entries[name]; !existed || before.Mode.Type() != now.entries[name].Mode.Type() {
			if err := parent.RemoveAll(base + name); err != nil {
				return err
			}
		}
	}
	return s.write(parent, base)
}

// repair makes a name on the way to the snapshot a directory again, if there is anything to put in it.
func (s snapshot) repair(in *os.Root, name string) {
	// What fails here shows when the directory is opened.
	if info, err := in.Lstat(name); err == nil && !info.IsDir() {
		_ = in.Remove(name)
	} else if err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = in.Chmod(name, info.Mode().Perm()|0o700)
	}
	if len(s.entries) > 0 {
		_ = in.Mkdir(name, 0o755)
	}
}

// openWithoutLinks opens a directory, and fails if a job that still runs has put a link on the way. It calls prepare before each step.
func openWithoutLinks(dir string, prepare func(in *os.Root, name string)) (*os.Root, error) {
	if dir == "/" {
		return os.OpenRoot(dir)
	}
	parent, err := openWithoutLinks(filepath.Dir(dir), prepare)
	if errors.Is(err, fs.ErrPermission) && isAnotherUsers(filepath.Dir(dir)) { // such as /home, which no job can change either
		return os.OpenRoot(dir)
	} else if err != nil {
		return nil, err
	}
	defer parent.Close()
	name := filepath.Base(dir)
	prepare(parent, name)
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	opened, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if found, err := opened.Stat("."); err != nil || !os.SameFile(named, found) {
		return nil, errors.Join(errors.New(dir+" has been replaced by a link"), opened.Close())
	}
	return opened, nil
}

func isAnotherUsers(dir string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(dir, &stat) == nil && int(stat.Uid) != os.Geteuid()
}

func (s snapshot) write(in *os.Root, top string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		switch e, path := s.entries[name], top+name; {
		case e.Mode.IsDir():
			err = errors.Join(err, in.MkdirAll(path, 0o700), in.Chmod(path, e.Mode.Perm()))
		case e.Mode&fs.ModeSymlink != 0:
			_ = in.Remove(path) // it may not exist
			err = errors.Join(err, in.Symlink(e.Content, path))
		case e.Mode.IsRegular():
			err = errors.Join(err, files.WriteIn(in, path, []byte(e.Content), e.Mode.Perm()), in.Chmod(path, e.Mode.Perm()))
		}
	}
	return err
}
