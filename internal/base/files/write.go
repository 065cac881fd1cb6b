// Package files reads and writes files for the other packages: within a limit,
// and so that a reader, or a crash, finds either the old content or the new.
package files

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// Write puts content at path. A file that is there keeps its mode; a new one
// gets perm. A link at path is replaced, not followed.
func Write(path string, content []byte, perm fs.FileMode) error {
	return write(path, content, perm, (*os.File).Sync)
}

// WriteTransient is Write for a private file that may be lost in a crash, such as a cache. It does not wait for the disk.
func WriteTransient(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return write(path, content, 0o600, func(*os.File) error { return nil })
}

func write(path string, content []byte, perm fs.FileMode, flush func(*os.File) error) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(writeIn(root, filepath.Base(path), content, perm, flush), root.Close())
}

// WriteIn is Write for a name that must stay inside root.
func WriteIn(root *os.Root, name string, content []byte, perm fs.FileMode) error {
	return writeIn(root, name, content, perm, (*os.File).Sync)
}

func writeIn(root *os.Root, name string, content []byte, perm fs.FileMode, flush func(*os.File) error) error {
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
		perm = info.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(name), ".shellguard-"+strconv.FormatUint(rand.Uint64(), 36))
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(perm), flush(file), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temporary))
	}
	return nil
}
