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
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(WriteIn(root, filepath.Base(path), content, perm), root.Close())
}

// WriteIn is Write for a name that must stay inside root.
func WriteIn(root *os.Root, name string, content []byte, perm fs.FileMode) error {
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
		perm = info.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(name), ".shellguard-"+strconv.FormatUint(rand.Uint64(), 36))
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(perm), file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.Remove(temporary))
	}
	return nil
}
