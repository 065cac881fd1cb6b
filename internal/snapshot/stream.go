package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const (
	bufferSize = 256 << 10
	// maxHashedZeros is how much of a file's empty chunks goes into its hash as
	// bytes. The rest go in by place and length, or a 1 TiB hole would take half an hour.
	maxHashedZeros = 64 << 20
	// sparseMark ends the hash of a file with more empty chunks than that.
	sparseMark = "\x00sparse\x00"
)

func (h Hash) isSparse() bool { return h.mark() == sparseMark }

// A contentHash depends on content alone, whether its zeros are holes or written out.
type contentHash struct {
	data hash.Hash
	// plain is set to hash every zero, however many.
	plain bool
	// zeros counts the empty chunks' bytes, and skipped those since the last data that were not hashed.
	zeros, skipped int64
	// layout takes the place and length of each skipped run.
	layout hash.Hash
}

func (c *contentHash) addData(at int64, chunk []byte) {
	c.endRun(at)
	c.data.Write(chunk)
}

func (c *contentHash) addZeros(count int64, buffer []byte) {
	hashed := count
	if !c.plain {
		hashed = min(count, max(maxHashedZeros-c.zeros, 0))
	}
	c.zeros += count
	c.skipped += count - hashed
	clear(buffer[:min(hashed, bufferSize)])
	for ; hashed > 0; hashed -= bufferSize {
		c.data.Write(buffer[:min(hashed, bufferSize)])
	}
}

func (c *contentHash) endRun(at int64) {
	if c.skipped == 0 {
		return
	}
	if c.layout == nil {
		c.layout = sha256.New()
	}
	c.layout.Write(appendNumbers(nil, uint64(at), uint64(c.skipped)))
	c.skipped = 0
}

func (c *contentHash) sum(size int64) Hash {
	c.endRun(size)
	if c.layout == nil {
		return Hash(c.data.Sum(nil))
	}
	sum := sha256.Sum256(c.layout.Sum(c.data.Sum(nil)))
	copy(sum[len(sum)-len(sparseMark):], sparseMark)
	return sum
}

// A stream reads files a chunk at a time, and skips their holes.
type stream struct {
	buffer   []byte
	deadline *deadline
	// plain asks for the SHA-256 of every byte, which the first release gave all files.
	plain bool
}

// duplicate copies a file into an empty one, by sharing its blocks where the
// file system can, and returns the hash and size of the copy.
func (s stream) duplicate(to, from *os.File, size int64) (Hash, int64, error) {
	if size <= bufferSize || reflink(to, from) != nil {
		return s.copy(to, from, size)
	}
	if err := to.Truncate(size); err != nil {
		return Hash{}, 0, err
	}
	return s.copy(nil, to, size)
}

// copy hashes up to size bytes of from, and copies them unless to is nil.
// Empty chunks become holes, so a sparse file stays small.
func (s stream) copy(to, from *os.File, size int64) (Hash, int64, error) {
	content := contentHash{data: sha256.New(), plain: s.plain}
	var done, written int64
	for done < size {
		if s.deadline.passed() {
			return Hash{}, done, errTimeUp
		}
		count, err := from.ReadAt(s.buffer[:min(bufferSize, size-done)], done)
		if errors.Is(err, io.EOF) {
			size = done + int64(count)
		} else if err != nil {
			return Hash{}, done, err
		}
		chunk := s.buffer[:count]
		if bytes.Count(chunk, []byte{0}) == count {
			zeros := int64(count) + holeAt(from, done+int64(count), size)
			content.addZeros(zeros, s.buffer)
			done += zeros
			continue
		}
		if to != nil {
			if _, err := to.WriteAt(chunk, done); err != nil {
				return Hash{}, done, err
			}
		}
		content.addData(done, chunk)
		done += int64(count)
		written = done
	}
	if to != nil && written < done {
		return content.sum(done), done, to.Truncate(done)
	}
	return content.sum(done), done, nil
}

// holeAt returns how many bytes from offset, in whole chunks, are known to be zeros.
func holeAt(file *os.File, offset, size int64) int64 {
	if size-offset < bufferSize {
		return 0
	}
	data, err := file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) { // there is no more data
		data, err = file.Seek(0, io.SeekEnd)
	}
	if err != nil || data < offset {
		return 0
	}
	return (min(data, size) - offset) / bufferSize * bufferSize
}
