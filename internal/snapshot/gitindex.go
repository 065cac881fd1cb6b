package snapshot

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's own checksum
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

// maxIndexBytes is the size of the largest index that is read: some millions of entries.
const maxIndexBytes = 256 << 20

// sameIndex reports whether two git indexes stage the same things. An absent
// one stages nothing, and one that cannot be read is like no other.
func (o *objects) sameIndex(a, b *FileState) bool {
	first, ok := o.staged(a)
	if !ok {
		return false
	}
	second, ok := o.staged(b)
	return ok && first == second
}

func (o *objects) staged(index *FileState) (Hash, bool) {
	if index == nil {
		return sha256.Sum256(nil), true
	}
	if index.Kind != File || index.Unsaved || index.Size > maxIndexBytes {
		return Hash{}, false
	}
	data, err := o.read(index)
	if err != nil {
		return Hash{}, false
	}
	// The file does not say which hash its repository uses.
	if digest, ok := digestIndex(data, sha1.New()); ok { //nolint:gosec // as above
		return digest, true
	}
	return digestIndex(data, sha256.New())
}

// digestIndex hashes all of an index, of version 2 to 4, but the file times and
// caches that a refresh rewrites. See gitformat-index(5).
func digestIndex(data []byte, checksum hash.Hash) (Hash, bool) {
	return readIndex(data, checksum, func([]byte) {})
}

// readIndex is digestIndex that also shows each entry's path to visit.
func readIndex(data []byte, checksum hash.Hash, visit func(path []byte)) (Hash, bool) {
	const headerSize = 12
	size := checksum.Size()
	end := len(data) - size
	if end < headerSize || string(data[:4]) != "DIRC" {
		return Hash{}, false
	}
	checksum.Write(data[:end])
	if sum := data[end:]; !bytes.Equal(sum, checksum.Sum(nil)) && !bytes.Equal(sum, make([]byte, size)) { // index.skipHash writes zeros
		return Hash{}, false
	}
	r := indexReader{decoder: decoder{rest: data[headerSize:end]}, version: binary.BigEndian.Uint32(data[4:]), hashSize: size, digest: sha256.New()}
	r.failed = r.version < 2 || r.version > 4
	for count := binary.BigEndian.Uint32(data[8:]); count > 0 && !r.failed; count-- {
		r.entry()
		visit(r.path)
	}
	for len(r.rest) > 0 && !r.failed {
		r.extension()
	}
	return Hash(r.digest.Sum(nil)), !r.failed
}

type indexReader struct {
	decoder
	version  uint32
	hashSize int
	path     []byte // of the entry before
	digest   hash.Hash
}

func (r *indexReader) entry() {
	const (
		modeAt, hashAt = 24, 40
		extended       = 0x40
		stageAndValid  = 0xb0
	)
	left := len(r.rest)
	fixed := r.bytes(hashAt + r.hashSize + 2)
	if r.failed {
		return
	}
	// Skip-worktree and intent-to-add, like assume-unchanged, alter what git commits.
	flags := [3]byte{fixed[len(fixed)-2] & stageAndValid}
	if fixed[len(fixed)-2]&extended != 0 {
		copy(flags[1:], r.bytes(2))
	}
	shared := 0
	if r.version == 4 {
		shared = len(r.path) - r.dropped()
	}
	length := bytes.IndexByte(r.rest, 0)
	if r.failed = r.failed || shared < 0 || length < 0; r.failed {
		return
	}
	r.path = append(r.path[:shared], r.bytes(length+1)...)
	if r.version < 4 {
		r.bytes((8 - (left-len(r.rest))%8) % 8)
	}
	for _, part := range [][]byte{fixed[modeAt : modeAt+4], fixed[hashAt : hashAt+r.hashSize], flags[:], r.path} {
		r.digest.Write(part)
	}
	r.path = r.path[:len(r.path)-1]
}

// dropped reads how many bytes of the path before an entry does not share.
func (r *indexReader) dropped() (count int) {
	for count <= len(r.path) {
		next := r.bytes(1)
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

// extension skips the optional ones, whose names begin with a capital. The
// others, such as a split index's link, say what the entries mean.
func (r *indexReader) extension() {
	header := r.bytes(8)
	if r.failed {
		return
	}
	body := r.bytes(int(min(binary.BigEndian.Uint32(header[4:]), maxIndexBytes)))
	if header[0] < 'A' || header[0] > 'Z' {
		r.digest.Write(header)
		r.digest.Write(body)
	}
}
