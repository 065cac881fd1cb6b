package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/shellguard/shellguard/pathcheck"
)

// A noExecLock is a file whose execute bits are cleared for a run, with its mode before.
type noExecLock struct {
	Path  Name   `json:"path"`
	Mode  Mode   `json:"mode"`
	Inode uint64 `json:"inode"`
}

// resolveNoExec returns the absolute paths that the names lead to.
func resolveNoExec(root string, names []string) (paths []string, err error) {
	for _, name := range names {
		path, err := pathcheck.Resolve(root, name)
		if err == nil && strings.Contains(path, "\n") {
			err = errors.New("a path with a line break cannot be passed to hooks")
		}
		if err != nil {
			return nil, fmt.Errorf("no-exec %s: %w", Name(name), err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// findExecutables returns the files to lock. One outside the root may be in
// use by others, so its mode is left alone.
func findExecutables(root string, paths []string) (found []noExecLock, err error) {
	for _, path := range paths {
		if !pathcheck.Within(path, root) {
			continue
		}
		err := filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			info, err := entry.Info()
			if err == nil && info.Mode()&0o111 != 0 {
				name, _ := relative(root, path)
				stat := info.Sys().(*syscall.Stat_t)
				found = append(found, noExecLock{Name(name), Mode(stat.Mode & 0o7777), stat.Ino})
			}
			return err
		})
		if err != nil && !isAbsent(err) { // the program may be about to write it
			return nil, err
		}
	}
	return found, nil
}

func clearExecuteBits(root string, files []noExecLock) error {
	return changeModes(root, files, func(_ noExecLock, now Mode, _ *syscall.Stat_t) Mode { return now &^ 0o111 })
}

// restoreExecuteBits also covers a file that the program has replaced, as
// editors do, or given another mode: whoever can read it gets the bit back.
func restoreExecuteBits(root string, files []noExecLock) error {
	return changeModes(root, files, func(file noExecLock, now Mode, stat *syscall.Stat_t) Mode {
		switch {
		case stat.Ino != file.Inode && stat.Nlink > 1: // a hard link to some other file
			return now
		case now == file.Mode&^0o111:
			return file.Mode
		}
		return now | file.Mode&0o111&(now>>2)
	})
}

func changeModes(root string, files []noExecLock, modeFor func(noExecLock, Mode, *syscall.Stat_t) Mode) (failures error) {
	c := cursor{root: root}
	defer c.close()
	for _, file := range files {
		dir, name, info, err := c.lstat(string(file.Path))
		if err == nil && info.Mode().IsRegular() {
			stat := info.Sys().(*syscall.Stat_t)
			now := Mode(stat.Mode & 0o7777)
			if mode := modeFor(file, now, stat); mode != now {
				err = dir.Chmod(name, mode.fileMode())
			}
		}
		if err != nil && !isAbsent(err) {
			failures = errors.Join(failures, fmt.Errorf("cannot change the execute bits of %s: %w", file.Path, err))
		}
		step("changed execute bits")
	}
	return failures
}
