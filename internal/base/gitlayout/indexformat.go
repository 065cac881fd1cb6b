package gitlayout

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's own checksum
	"crypto/sha256"
	"encoding/binary"
	"os"
)

// LargestIndex is the size of the largest index that is read: some millions of entries.
const LargestIndex = 256 << 20

// An IndexEntry is one path in an index. Its slices hold only until the next entry.
type IndexEntry struct {
	Path, ID []byte
	// Ctime and Mtime are in nanoseconds. Inode and Size are cut to 32 bits.
	Ctime, Mtime      int64
	Mode, Inode, Size uint32
	// Flags are those that alter what git commits: the stage, assume-unchanged, skip-worktree and intent-to-add.
	Flags [3]byte
}

// IsOrdinary reports whether the entry is of a regular file whose changes git looks for.
func (e *IndexEntry) IsOrdinary() bool { return e.Mode&0o170000 == 0o100000 && e.Flags == [3]byte{} }

// EachInIndex visits the entries of an index file, and reports whether it could read them.
func EachInIndex(path string, visit func(*IndexEntry)) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > LargestIndex {
		return false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	_, ok := ParseIndex(data, visit)
	return ok
}

// ParseIndex visits the entries of an index of version 2 to 4, or none if it is not whole. It returns
// the extensions that say what the entries mean, such as a split index's link. See gitformat-index(5).
func ParseIndex(data []byte, visit func(*IndexEntry)) (required []byte, ok bool) {
	// The file does not say which hash its repository uses, but only one makes it parse.
	for _, idSize := range []int{sha1.Size, sha256.Size} {
		if _, ok := parseIndex(data, idSize, func(*IndexEntry) {}); ok {
			return parseIndex(data, idSize, visit)
		}
	}
	return nil, false
}

// HasIndexChecksum reports whether an index ends as git would have it. With index.skipHash that is in zeros.
func HasIndexChecksum(data []byte) bool {
	if len(data) < sha256.Size {
		return false
	}
	short := sha1.Sum(data[:len(data)-sha1.Size]) //nolint:gosec // as above
	if bytes.HasSuffix(data, short[:]) || bytes.HasSuffix(data, make([]byte, sha1.Size)) {
		return true
	}
	long := sha256.Sum256(data[:len(data)-sha256.Size])
	return bytes.HasSuffix(data, long[:])
}

func parseIndex(data []byte, idSize int, visit func(*IndexEntry)) (required []byte, ok bool) {
	const headerSize = 12
	end := len(data) - idSize
	if end < headerSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	r := indexReader{rest: data[headerSize:end], version: binary.BigEndian.Uint32(data[4:]), idSize: idSize}
	r.failed = r.version < 2 || r.version > 4
	for count := binary.BigEndian.Uint32(data[8:]); count > 0 && !r.failed; count-- {
		r.readEntry()
		visit(&r.entry)
	}
	for len(r.rest) > 0 && !r.failed {
		required = append(required, r.readExtension()...)
	}
	return required, !r.failed
}

type indexReader struct {
	rest    []byte
	failed  bool
	version uint32
	idSize  int
	entry   IndexEntry
}

func (r *indexReader) take(count int) (taken []byte) {
	if count > len(r.rest) {
		r.failed = true
		return nil
	}
	taken, r.rest = r.rest[:count], r.rest[count:]
	return taken
}

func (r *indexReader) readEntry() {
	const (
		ctimeAt, mtimeAt, inodeAt, modeAt, sizeAt, idAt = 0, 8, 20, 24, 36, 40

		extended      = 0x40
		stageAndValid = 0xb0
		longestLength = 0xfff
	)
	left, e := len(r.rest), &r.entry
	fixed := r.take(idAt + r.idSize + 2)
	if r.failed {
		return
	}
	number := func(at int) uint32 { return binary.BigEndian.Uint32(fixed[at:]) }
	time := func(at int) int64 { return int64(number(at))*1e9 + int64(number(at+4)) }
	e.Ctime, e.Mtime, e.Inode, e.Mode, e.Size = time(ctimeAt), time(mtimeAt), number(inodeAt), number(modeAt), number(sizeAt)
	flags := fixed[idAt+r.idSize:]
	e.ID, e.Flags = fixed[idAt:idAt+r.idSize], [3]byte{flags[0] & stageAndValid}
	if flags[0]&extended != 0 {
		copy(e.Flags[1:], r.take(2))
	}
	shared := 0
	if r.version == 4 {
		shared = len(e.Path) - r.dropped()
	}
	length := bytes.IndexByte(r.rest, 0)
	if r.failed = r.failed || shared < 0 || length < 0; r.failed {
		return
	}
	e.Path = append(e.Path[:shared], r.take(length + 1)[:length]...)
	r.failed = min(len(e.Path), longestLength) != int(binary.BigEndian.Uint16(flags)&longestLength)
	if r.version < 4 {
		r.take((8 - (left-len(r.rest))%8) % 8)
	}
}

// dropped reads how many bytes of the path before an entry does not share.
func (r *indexReader) dropped() (count int) {
	for count <= len(r.entry.Path) {
		next := r.take(1)
		if r.failed {
			break
		}
		if count = count<<7 | int(next[0]&0x7f); next[0] < 0x80 {
			break
		}
		count++
	}
	return count
}

// readExtension returns nothing of the optional ones, whose names begin with a capital.
func (r *indexReader) readExtension() []byte {
	all, header := r.rest, r.take(8)
	if r.failed {
		return nil
	}
	r.take(int(min(binary.BigEndian.Uint32(header[4:]), LargestIndex)))
	if 'A' <= header[0] && header[0] <= 'Z' {
		return nil
	}
	return all[:len(all)-len(r.rest)]
}
