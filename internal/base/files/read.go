package files

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// ReadStart returns the beginning of a regular file, or "". It follows no
// final link, and never waits on a FIFO.
func ReadStart(name string, size int64) string {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, size)) // only a regular file has offsets
	return string(text)
}

// ReadLinked is ReadStart for a name that may be a link. It leaves a named pipe
// unopened, since a password manager that serves one would ask the user.
func ReadLinked(name string, size int64) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(name)
	return ReadStart(resolved, size)
}
