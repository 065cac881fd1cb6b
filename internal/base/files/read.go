package files

import (
	"bytes"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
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

// LinesBackward yields a file's lines from the last, without their ends. It stops where it cannot read.
func LinesBackward(file *os.File) iter.Seq[[]byte] {
	const leastRead = 64 << 10
	return func(yield func([]byte) bool) {
		unread, err := file.Seek(0, io.SeekEnd)
		var partial []byte // the end of a line that begins in what is unread
		for err == nil && unread > 0 {
			block := make([]byte, min(unread, int64(max(leastRead, len(partial)))))
			unread -= int64(len(block))
			if _, err := file.ReadAt(block, unread); err != nil {
				return
			}
			lines := bytes.Split(append(block, partial...), []byte("\n"))
			if unread > 0 {
				partial, lines = lines[0], lines[1:]
			}
			for _, line := range slices.Backward(lines) {
				if !yield(line) {
					return
				}
			}
		}
	}
}
