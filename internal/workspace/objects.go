package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/shellguard/shellguard/internal/atomicfile"
)

// objects holds file contents by their hash, for all folders at once.
type objects struct {
	dir     string
	buffers sync.Pool
	// added and addedBytes count what was written since the last flush.
	added, addedBytes atomic.Int64
}

const (
	bufferSize = 256 << 10
	// syncEach is how many new objects are flushed one by one. For more, one
	// flush of the whole file system is cheaper.
	syncEach = 16
)

var errStore = errors.New("the store cannot be written")

func (o *objects) path(hash Hash) string {
	name := hash.String()
	return o.dir + "/" + name[:2] + "/" + name[2:]
}

func (o *objects) buffer() *[bufferSize]byte {
	if buffer, ok := o.buffers.Get().(*[bufferSize]byte); ok {
		return buffer
	}
	return new([bufferSize]byte)
}

// save stores the first size bytes of file, and returns what it found there.
func (o *objects) save(file *os.File, size int64) (Hash, int64, error) {
	buffer := o.buffer()
	defer o.buffers.Put(buffer)
	hash, size, err := stream(nil, file, size, buffer[:])
	if err != nil {
		return Hash{}, size, err
	}
	if info, err := os.Lstat(o.path(hash)); err == nil && info.Size() == size {
		return hash, size, nil
	}
	err = o.add(hash, func(object *os.File) (Hash, error) {
		if size <= bufferSize { // it is still in the buffer
			_, err := object.Write(buffer[:size])
			return hash, err
		}
		// The file may have changed since, so the name comes from the copy.
		hash, size, err = duplicate(object, file, size, buffer[:])
		return hash, err
	})
	if err != nil {
		return Hash{}, size, fmt.Errorf("%w: %w", errStore, err)
	}
	o.addedBytes.Add(size)
	return hash, size, nil
}

// add gives an object its name only once it is whole.
func (o *objects) add(expected Hash, fill func(*os.File) (Hash, error)) error {
	scratch := o.path(expected) + "." + newToken()
	var object *os.File
	err := inNewDir(scratch, func() (err error) {
		object, err = os.OpenFile(scratch, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o400)
		return err
	})
	if err != nil {
		return err
	}
	hash, err := fill(object)
	if err == nil && o.added.Add(1) <= syncEach {
		err = object.Sync()
	}
	if err = errors.Join(err, object.Close()); err == nil {
		err = inNewDir(o.path(hash), func() error { return os.Rename(scratch, o.path(hash)) })
	}
	if err != nil {
		return errors.Join(err, os.Remove(scratch))
	}
	return nil
}

// inNewDir calls create again, with the directory of path made, if that was missing.
func inNewDir(path string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return create()
}

// flush makes the new objects durable, and returns about how much disk they take.
func (o *objects) flush() (size int64, err error) {
	const block = 4096
	count := o.added.Swap(0)
	if count > syncEach {
		err = syncFileSystem(o.dir)
	}
	return o.addedBytes.Swap(0) + count*block, err
}

// extract writes a file's content to an empty file, and checks it.
func (o *objects) extract(to *os.File, entry *Entry) error {
	return o.withObject(entry, func(object *os.File) (Hash, error) {
		buffer := o.buffer()
		defer o.buffers.Put(buffer)
		hash, _, err := duplicate(to, object, entry.Size, buffer[:])
		return hash, err
	})
}

// read returns a small file's content.
func (o *objects) read(entry *Entry) (content []byte, err error) {
	err = o.withObject(entry, func(object *os.File) (Hash, error) {
		content, err = io.ReadAll(io.LimitReader(object, entry.Size))
		return sha256.Sum256(content), err
	})
	return content, err
}

func (o *objects) withObject(entry *Entry, use func(*os.File) (Hash, error)) error {
	object, err := os.Open(o.path(entry.Hash))
	if err == nil {
		defer object.Close()
		var hash Hash
		if hash, err = use(object); err != nil || hash == entry.Hash {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// No later snapshot may count on it.
	return errors.Join(errors.New("its saved copy is missing or damaged"),
		removeIfPresent(o.path(entry.Hash)), removeIfPresent(o.dir+"/generation"))
}

// generation changes when objects are found to be lost. A snapshot of another
// generation says nothing about what is stored.
func (o *objects) generation() (string, error) {
	path := o.dir + "/generation"
	generation, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		generation = []byte(newToken())
		err = atomicfile.Write(path, generation, 0o600)
	}
	return string(generation), err
}

// duplicate copies a file into an empty one, by sharing its blocks where the
// file system can, and returns the hash and size of the copy.
func duplicate(to, from *os.File, size int64, buffer []byte) (Hash, int64, error) {
	if size > bufferSize && reflink(to, from) == nil {
		if err := to.Truncate(size); err != nil {
			return Hash{}, 0, err
		}
		return stream(nil, to, size, buffer)
	}
	return stream(to, from, size, buffer)
}

// stream hashes up to size bytes of from, and copies them unless to is nil.
// Long runs of zeros become holes, so a sparse file stays small.
func stream(to, from *os.File, size int64, buffer []byte) (hash Hash, done int64, err error) {
	hasher, hole := sha256.New(), false
	for done < size {
		count, err := from.ReadAt(buffer[:min(int64(len(buffer)), size-done)], done)
		chunk := buffer[:count]
		if errors.Is(err, io.EOF) {
			size, err = done+int64(count), nil
		}
		if err == nil && to != nil {
			if hole = bytes.Count(chunk, []byte{0}) == count; !hole {
				_, err = to.WriteAt(chunk, done)
			}
		}
		if err != nil {
			return hash, done, err
		}
		hasher.Write(chunk)
		done += int64(count)
	}
	if hole {
		err = to.Truncate(done)
	}
	return Hash(hasher.Sum(nil)), done, err
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// newToken returns a name that no other process will pick.
func newToken() string { return strconv.FormatUint(rand.Uint64()|1<<63, 36) }
