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

const lineStart = `{"version":`

// maxLineBytes is well above the longest line that Record can write.
const maxLineBytes = 4 << 20

// Read calls visit with each entry of the log at path, oldest first. A log
// that does not exist is empty.
func Read(path string, visit func(Line)) (Unread, error) {
	var unread Unread
	log, err := openSnapshot(path)
	if err != nil {
		return unread, err
	}
	defer log.close()
	err = log.scan(func(line []byte, _ position) error {
		unread.decode(line, visit)
		return nil
	})
	return unread, err
}

// A snapshot is the log's files, oldest first, at the sizes that they had when they were opened.
type snapshot []part

type part struct {
	*os.File
	info fs.FileInfo
	// start and size bound what is read of it.
	start, size int64
}

// A position is where a line is in a snapshot.
type position struct {
	offset       int64
	part, length int32
}

func openSnapshot(path string) (snapshot, error) {
	// The current file is opened first: a rotation between the two opens then
	// shows as the same file twice, and not as a gap.
	var log snapshot
	var current fs.FileInfo
	for _, name := range []string{path, path + config.RotatedSuffix} {
		file, info, err := openRegular(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			log.close()
			return nil, err
		case os.SameFile(info, current):
			_ = file.Close() // it was only read
		default:
			log, current = append(snapshot{{File: file, info: info, size: info.Size()}}, log...), info
		}
	}
	return log, nil
}

func openRegular(name string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(err, fmt.Errorf("%s is not a regular file", name), file.Close())
	}
	return file, info, nil
}

func (s snapshot) close() {
	for _, p := range s {
		_ = p.Close() // it was only read
	}
}

// scan visits each line that is not blank. One that is too long comes in pieces, which decode as damaged.
func (s snapshot) scan(visit func(line []byte, at position) error) error {
	for i, p := range s {
		lines := bufio.NewScanner(io.NewSectionReader(p, p.start, p.size-p.start))
		lines.Buffer(make([]byte, 64<<10), maxLineBytes)
		lines.Split(splitLines)
		for offset := p.start; lines.Scan(); offset += int64(len(lines.Bytes())) {
			line := lines.Bytes()
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if err := visit(line, position{offset, int32(i), int32(len(line))}); err != nil {
				return err
			}
		}
		if err := lines.Err(); err != nil {
			return err
		}
	}
	return nil
}

// splitLines keeps each line's end, so that the lengths add up to offsets.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if len(data) > 0 && (atEOF || len(data) >= maxLineBytes) {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (u *Unread) decode(line []byte, visit func(Line)) {
	var entry Line
	err := json.Unmarshal(line, &entry)
	// A full disk can leave half a line, with the next one joined to it. Inside
	// a JSON string these quotes would be escaped, so a command cannot forge one.
	joined := bytes.LastIndex(line, []byte(lineStart))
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
