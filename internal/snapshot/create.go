package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/shellquote"
	"github.com/shellguard/shellguard/pathcheck"
)

const viaNew = "new"

// Create makes dir as a full copy of base; both are absolute. The folder
// appears whole or not at all, and never in place of something.
func (s *Store) Create(dir, base string) error {
	base, err := s.checkRoot(base)
	if err != nil {
		return err
	}
	exists := fmt.Errorf("%s exists already; a new workspace never replaces anything", Name(dir))
	if _, err := os.Lstat(filepath.Clean(dir)); err == nil {
		return exists
	}
	if dir, err = pathcheck.Resolve("/", dir); err != nil {
		return err
	}
	if pathcheck.Within(dir, base) {
		return fmt.Errorf("%s would lie inside %s, which it is to be a copy of", Name(dir), Name(base))
	}
	if _, err := os.Lstat(s.journalPath(lockKey{Root: Name(dir)})); err == nil {
		return fmt.Errorf("a run in an earlier %s was cut short; first use `shellguard recover --root %s`, with or without --abandon", Name(dir), shellquote.Word(dir))
	}
	if info, err := os.Lstat(base + "/" + gitlayout.Name); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a linked git worktree or a submodule, so a copy would share its HEAD and index; use `git worktree add` or `git clone`", Name(base))
	}
	// In the middle of a run, the base has locked modes and changes still to be reverted.
	g, _, err := s.enter(base, false)
	if err != nil {
		return err
	}
	defer g.held.release()
	run := newRun(Name(dir), viaNew, []string{"shellguard", "workspace", "new", dir, "--from", base})
	if err := s.copyAs(dir, base); errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	run.Status, run.Ended = 0, time.Now()
	if err := s.prepareFolder(dir); err != nil {
		return err
	}
	if err := s.addRun(run); err != nil {
		return err
	}
	return s.recordUnlisted(run)
}

func (s *Store) copyAs(dir, base string) error {
	parent := parentLock{store: s, dir: filepath.Dir(dir)}
	if err := os.MkdirAll(parent.dir, 0o777); err != nil {
		return err
	}
	var interrupted deadline
	defer interrupted.passAfterSignal(0, unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)()
	scratch := parent.dir + "/" + scratchPrefix + newToken()
	done, err := s.noteCopy(scratch)
	if err != nil {
		return err
	}
	defer done()
	if err := parent.lifted(func() error { return os.Mkdir(scratch, 0o700) }); err != nil {
		return err
	}
	c := copier{to: cursor{root: scratch}, stream: stream{buffer: make([]byte, bufferSize), deadline: &interrupted}}
	stop := reportProgress(s.Progress, &c.copied)
	err = c.copyTree(base)
	stop()
	return parent.lifted(func() error {
		// Mkdir claims the name, and rename may replace an empty directory.
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
		if err == nil {
			if err = unix.Rename(scratch, dir); err != nil {
				err = errors.Join(err, os.Remove(dir))
			}
		}
		if err != nil {
			return errors.Join(err, removeTree(scratch))
		}
		return nil
	})
}

// A copier copies a tree with its modes, times and links, as the current user's own.
type copier struct {
	to     cursor
	dirs   []dirMode
	stream stream
	copied atomic.Int64
}

func (c *copier) copyTree(base string) error {
	defer c.to.close()
	err := filepath.WalkDir(base, func(from string, _ fs.DirEntry, err error) error {
		if path, _ := relative(base, from); err == nil {
			err = c.copyOne(from, path)
		}
		if err != nil {
			return fmt.Errorf("cannot copy %s: %w", Name(from), err)
		}
		return nil
	})
	// Last, since a read-only directory could be neither filled nor cleared away.
	for i := len(c.dirs) - 1; i >= 0 && err == nil; i-- {
		err = c.to.setDirMode(c.dirs[i])
	}
	return err
}

func readXattrsAt(path string, entry *FileState) error {
	opened, err := dirEntryAt(path).open(entry.Mode, 0, unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	return errors.Join(opened.readXattrs(entry), opened.close())
}

func (c *copier) copyOne(from, path string) error {
	step("copying")
	if c.stream.deadline.passed() {
		return errTimeUp
	}
	c.copied.Add(1)
	var stat unix.Stat_t
	if err := unix.Lstat(from, &stat); err != nil {
		return err
	}
	entry := entryOf(&stat)
	if int(entry.UID) != os.Geteuid() { // setuid must not pass to a new owner
		entry.UID, entry.Mode = uint32(os.Geteuid()), entry.Mode&^0o6000
	}
	parent, name := split(path)
	dir, err := c.to.open(parent)
	if err == nil && entry.Kind == Link {
		entry.Target, err = readLink(dirEntryAt(from))
	}
	if err == nil && (entry.Kind == File || entry.Kind == Dir) {
		err = readXattrsAt(from, &entry)
	}
	switch {
	case err != nil || entry.Kind == Socket: // which belongs to the process that listens on it
		return err
	case entry.Kind == Dir:
		c.dirs = append(c.dirs, dirModeOf(path, &entry))
		return dir.MkdirAll(name, 0o700)
	}
	return create(dir, name, &entry, func(to *os.File) error {
		file, err := os.OpenFile(from, os.O_RDONLY|unix.O_NOFOLLOW, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, _, err = c.stream.duplicate(to, file, entry.Size)
		return err
	})
}
