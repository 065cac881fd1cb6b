package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/shellguard/shellguard/internal/config"
)

// Unread counts the lines that Read passed over.
type Unread struct {
	Damaged int
	Newer   int // in a later version of the format
}

// maxLineBytes is well above the longest line that Record can write.
const maxLineBytes = 4 << 20

// Read calls visit with each entry of the log at path, oldest first. A log
// that does not exist is empty.
func Read(path string, visit func(Entry)) (Unread, error) {
	// The current file is opened first: a rotation between the two opens then
	// shows as the same file twice, and not as a gap.
	var files []*os.File
	var current fs.FileInfo
	for _, name := range []string{path, path + config.RotatedSuffix} {
		file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return Unread{}, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return Unread{}, errors.Join(err, fmt.Errorf("%s is not a regular file", name))
		}
		if !os.SameFile(info, current) {
			files, current = append([]*os.File{file}, files...), info
		}
	}
	var unread Unread
	for _, file := range files {
		if err := unread.scan(file, visit); err != nil {
			return unread, err
		}
	}
	return unread, nil
}

func (u *Unread) scan(file io.Reader, visit func(Entry)) error {
	lines := bufio.NewReaderSize(file, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			u.decode(line, visit)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (u *Unread) decode(line []byte, visit func(Entry)) {
	var entry Entry
	err := json.Unmarshal(line, &entry)
	// A full disk can leave half a line, with the next one joined to it. Inside
	// a JSON string these quotes would be escaped, so a command cannot forge one.
	joined := bytes.LastIndex(line, []byte(`{"version":`))
	switch {
	case entry.Version > FormatVersion:
		u.Newer++
	case err == nil && entry.Version == FormatVersion:
		visit(entry)
	case joined > 0:
		u.Damaged++
		u.decode(line[joined:], visit)
	default:
		u.Damaged++
	}
}
