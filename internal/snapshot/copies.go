package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const scratchPrefix = ".shellguard-"

// noteCopy records a hidden copy that is about to be made. The note stays locked
// until done is called, so an unlocked one is that of a process that died.
func (s *Store) noteCopy(scratch string) (done func(), err error) {
	path := s.path("copies", filepath.Base(scratch))
	var note *os.File
	err = inNewDir(path, func() (err error) {
		note, err = openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	if err != nil {
		return nil, err
	}
	done = func() {
		if _, err := os.Lstat(scratch); isAbsent(err) {
			_ = os.Remove(path) // or else the next command does
		}
		locks{note}.release()
	}
	err = uninterrupted(func() error { return unix.Flock(int(note.Fd()), unix.LOCK_EX) })
	if err == nil {
		_, err = note.WriteString(scratch)
	}
	if err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// clearDeadCopies removes what a killed [Store.Create] left.
func (s *Store) clearDeadCopies() {
	names, _ := namesIn(s.path("copies")) // tidying must not stop other work
	for _, name := range names {
		path := s.path("copies", name)
		if isLocked(path) {
			continue
		}
		text, _ := os.ReadFile(path)
		scratch := string(text)
		if !strings.HasPrefix(name, scratchPrefix) || filepath.Base(scratch) != name {
			continue
		}
		parent := parentLock{store: s, dir: filepath.Dir(scratch)}
		if parent.lifted(func() error { return removeTree(scratch) }) == nil {
			s.notify("removed %s, an unfinished copy", Name(scratch))
			_ = os.Remove(path) // or else the next command does
		}
	}
}

// removeTree is os.RemoveAll for a tree of our own that may have read-only directories.
func removeTree(root string) error {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // if this matters, the removal fails and says so
		}
		return nil
	})
	return os.RemoveAll(root)
}

// isLocked reports whether a live process has an exclusive lock on a file.
func isLocked(path string) bool {
	file, err := openFile(path, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer locks{file}.release()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
