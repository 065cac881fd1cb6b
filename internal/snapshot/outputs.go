package snapshot

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A fileID tells a file from every other, whatever its name.
type fileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

func idOf(stat *unix.Stat_t) fileID {
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // 32 bits on macOS
}

// outputFiles returns the files that our stdout and stderr are redirected to.
func outputFiles() (files []fileID) {
	for _, fd := range []int{unix.Stdout, unix.Stderr} {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
			files = append(files, idOf(&stat))
		}
	}
	return files
}

// isOutput reports whether a change only wrote to one of those files, as
// "guard ... > log" asks for.
func (j *journal) isOutput(c Change) bool {
	if len(j.Outputs) == 0 || !c.Before.is(File) || !c.After.is(File) || c.Before.inode != c.After.inode || c.Before.Mode != c.After.Mode {
		return false
	}
	var stat unix.Stat_t
	return unix.Lstat(j.root()+"/"+string(c.Path), &stat) == nil && slices.Contains(j.Outputs, idOf(&stat))
}
