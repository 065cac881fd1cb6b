package audit

import (
	"bytes"
	"os"
)

// A Tail reads the lines that are added to the log, across its rotations.
type Tail struct {
	path string
	// read has the files as far as they have been read. They stay open, so that no new file can pass for one of them.
	read snapshot
}

// NewTail starts at the present end of the log at path, which need not exist yet.
func NewTail(path string) (*Tail, error) {
	log, err := openSnapshot(path)
	return &Tail{path: path, read: log}, err
}

// Close lets go of the log's files.
func (t *Tail) Close() { t.read.close() }

// Next returns the lines that have been added since the last call, without those that cannot be read.
func (t *Tail) Next() (lines []Line, err error) {
	log, err := openSnapshot(t.path)
	if err != nil {
		return nil, err
	}
	for i, p := range log {
		log[i].start = t.placeIn(p)
	}
	t.read.close()
	t.read = log
	var unread Unread
	err = log.scan(func(line []byte, at position) error {
		if isHalfWritten := !bytes.HasSuffix(line, []byte("\n")) && len(line) < maxLineBytes; isHalfWritten {
			log[at.part].size = at.offset
			return nil
		}
		unread.decode(line, func(l Line) { lines = append(lines, l) })
		return nil
	})
	return lines, err
}

// placeIn returns how far a file has been read. That is 0 for one that is new, or has been emptied.
func (t *Tail) placeIn(now part) int64 {
	for _, before := range t.read {
		if os.SameFile(before.info, now.info) && before.size <= now.size {
			return before.size
		}
	}
	return 0
}
