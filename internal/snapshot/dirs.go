package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A cursor opens the directories of a tree without following a link, which
// os.Root alone would do for one that stays inside. It keeps the way to the
// last one open, since the next is usually near.
type cursor struct {
	root  string
	names []string
	dirs  []*os.Root // the root, and then one for each name; nil for those far above the last
}

// open returns the directory at a relative path. It is valid until the next call.
func (c *cursor) open(path string) (*os.Root, error) {
	if len(c.dirs) == 0 {
		root, err := openDir(c.root, os.Lstat, os.OpenRoot)
		if err != nil {
			return nil, err
		}
		c.dirs = []*os.Root{root}
	}
	var names []string
	if path != "." {
		names = strings.Split(path, "/")
	}
	shared := 0
	for shared < min(len(names), len(c.names)) && names[shared] == c.names[shared] {
		shared++
	}
	for c.dirs[shared] == nil {
		shared--
	}
	c.closeFrom(shared + 1)
	for i, name := range names[shared:] {
		dir, err := c.openNext(name)
		isPassedThrough := errors.Is(err, fs.ErrPermission) && shared+i < len(names)-1
		if err != nil && !isPassedThrough {
			return nil, err
		}
		c.names, c.dirs = append(c.names, name), append(c.dirs, dir)
		if far := len(c.dirs) - 1 - maxOpenDepth; far > 0 && c.dirs[far] != nil {
			_ = c.dirs[far].Close() // a directory has nothing to flush
			c.dirs[far] = nil
		}
	}
	return c.dirs[len(c.dirs)-1], nil
}

// openNext opens a name in the last directory, by its whole path if that one may not be read.
func (c *cursor) openNext(name string) (*os.Root, error) {
	if parent := c.dirs[len(c.dirs)-1]; parent != nil {
		return openDir(name, parent.Lstat, parent.OpenRoot)
	}
	return openDir(filepath.Join(c.root, filepath.Join(c.names...), name), os.Lstat, os.OpenRoot)
}

func openDir(name string, lstat func(string) (fs.FileInfo, error), open func(string) (*os.Root, error)) (*os.Root, error) {
	notDir := &fs.PathError{Op: "open", Path: name, Err: unix.ENOTDIR}
	seen, err := lstat(name)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, notDir
	}
	dir, err := open(name)
	if err != nil {
		return nil, err
	}
	opened, err := dir.Stat(".")
	if err == nil && !os.SameFile(seen, opened) {
		err = notDir
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

func (c *cursor) closeFrom(depth int) {
	for _, dir := range c.dirs[depth:] {
		if dir != nil {
			_ = dir.Close() // a directory has nothing to flush
		}
	}
	c.dirs, c.names = c.dirs[:depth], c.names[:max(depth-1, 0)]
}

func (c *cursor) close() { c.closeFrom(0) }

// lstat returns the directory that holds path, the name in it, and what is there.
func (c *cursor) lstat(path string) (dir *os.Root, name string, info fs.FileInfo, err error) {
	parent, name := split(path)
	if dir, err = c.open(parent); err == nil {
		info, err = dir.Lstat(name)
	}
	return dir, name, info, err
}

// isAbsent reports whether an error says that nothing is at a path.
func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// A dirMode is the mode and owner that a directory is to have.
type dirMode struct {
	Path   Name   `json:"path"`
	Mode   Mode   `json:"mode"`
	UID    uint32 `json:"uid"`
	GID    uint32 `json:"gid"`
	ACL    Xattrs `json:"acl,omitempty"`
	Xattrs Xattrs `json:"xattrs,omitempty"`
}

func dirModeOf(path string, dir *FileState) dirMode {
	return dirMode{Name(path), dir.Mode, dir.UID, dir.GID, dir.ACL, dir.Xattrs}
}

// setDirMode does nothing where there is no directory.
func (c *cursor) setDirMode(d dirMode) error {
	if d.Path == "." { // which may not be open to us yet
		if info, err := os.Lstat(c.root); err != nil || !info.IsDir() {
			return nil
		}
		if err := os.Chmod(c.root, (d.Mode | 0o700).fileMode()); err != nil {
			return err
		}
	}
	dir, name, info, err := c.lstat(string(d.Path))
	if isAbsent(err) || err == nil && !info.IsDir() {
		return nil
	}
	if err != nil {
		return err
	}
	return setAttributes(dir, name, &FileState{Kind: Dir, Mode: d.Mode, UID: d.UID, GID: d.GID, ACL: d.ACL, Xattrs: d.Xattrs})
}

// unlessForbidden drops the error of a chown that only a privileged user could make.
func unlessForbidden(err error) error {
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EINVAL) {
		return nil
	}
	return err
}
