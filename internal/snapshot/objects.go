package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// objects holds file contents by their hash, for all folders at once.
type objects struct {
	// firstDir has those that an earlier release saved.
	dir, firstDir string
	// deadline ends the reading and writing of them.
	deadline deadline
	// unsynced leaves it to the system to write them to disk.
	unsynced bool
	// added and addedBytes count what was written since the last flush.
	added, addedBytes atomic.Int64
}

const (
	// syncEach is how many new objects are flushed one by one. For more, one
	// flush of the whole file system is cheaper.
	syncEach = 16
	// sealTime is the mtime, in seconds, of an object that was found whole. A
	// write gives it another, so a stat shows whether it must be read again.
	sealTime  = 1_000_000_000
	blockSize = 4096
)

var (
	errStore   = errors.New("the store cannot be written")
	errNoCopy  = errors.New("its saved copy is missing or damaged")
	bufferPool sync.Pool
)

func (o *objects) path(hash Hash) string {
	name := hash.fileName()
	return o.dir + "/" + name[:2] + "/" + name[2:]
}

// firstPath is where an earlier release kept an object.
func (o *objects) firstPath(hash Hash) string {
	return o.firstDir + strings.TrimPrefix(o.path(hash), o.dir)
}

// adopt makes an earlier release's object one of today's, if there is one. If that fails, the next sweep tries again.
func (o *objects) adopt(hash Hash) {
	first, path := o.firstPath(hash), o.path(hash)
	if exists(first) && !exists(path) && inNewDir(path, func() error { return os.Link(first, path) }) != nil {
		_ = os.Rename(first, path) // the file system has no hard links
	}
}

func (o *objects) stream() (s stream, done func()) {
	buffer, ok := bufferPool.Get().(*[bufferSize]byte)
	if !ok {
		buffer = new([bufferSize]byte)
	}
	return stream{buffer: buffer[:], deadline: &o.deadline}, func() { bufferPool.Put(buffer) }
}

func wholeBlocks(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// diskFor returns about how much disk a copy of a file takes.
func diskFor(stat *unix.Stat_t) int64 {
	return wholeBlocks(min(stat.Size, max(stat.Blocks*512, blockSize)))
}

// save stores the first size bytes of file, and returns what it found there.
func (o *objects) save(file *os.File, size int64) (Hash, int64, error) {
	s, done := o.stream()
	defer done()
	hash, size, err := s.copy(nil, file, size)
	if err != nil || o.holds(hash, size) {
		return hash, size, err
	}
	err = o.add(hash, func(object *os.File) (Hash, error) {
		if size <= bufferSize { // it is still in the buffer
			_, err := object.Write(s.buffer[:size])
			return hash, err
		}
		// The file may have changed since, so the name comes from the copy.
		hash, size, err = s.duplicate(object, file, size)
		return hash, err
	})
	if err != nil && !errors.Is(err, errTimeUp) {
		err = fmt.Errorf("%w: %w", errStore, err)
	}
	return hash, size, err
}

// holds reports whether an object is there and whole.
func (o *objects) holds(hash Hash, size int64) bool {
	var stat unix.Stat_t
	if unix.Lstat(o.path(hash), &stat) != nil {
		return false
	}
	found := entryOf(&stat)
	if !found.is(File) || found.Size != size || found.Mode&0o400 == 0 {
		return false
	}
	if hash.isShared() {
		return o.withObject(&FileState{Hash: hash}, func(*os.File) (Hash, error) { return hash, nil }) == nil
	}
	if stat.Mtim.Nano() == sealTime*int64(time.Second) {
		return true
	}
	if o.extract(nil, &FileState{Hash: hash, Size: size}) != nil {
		return false
	}
	seal(o.path(hash))
	return true
}

func seal(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Unix(sealTime, 0)) // without it, the object is read each time
}

// add gives an object its name only once it is whole.
func (o *objects) add(expected Hash, fill func(*os.File) (Hash, error)) error {
	scratch := o.path(expected) + "." + newToken()
	var object *os.File
	err := inNewDir(scratch, func() (err error) {
		object, err = openFile(scratch, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o400)
		return err
	})
	if err != nil {
		return err
	}
	hash, err := fill(object)
	seal(scratch)
	var stat unix.Stat_t
	if err == nil && unix.Lstat(scratch, &stat) == nil {
		o.addedBytes.Add(diskFor(&stat))
	}
	if err == nil && !o.unsynced && o.added.Add(1) <= syncEach {
		err = object.Sync()
	}
	err = errors.Join(err, object.Close())
	if err == nil {
		err = inNewDir(o.path(hash), func() error { return unix.Rename(scratch, o.path(hash)) })
	}
	if err != nil {
		return errors.Join(err, os.Remove(scratch))
	}
	return nil
}

// flush makes the new objects durable, and returns about how much disk they take.
func (o *objects) flush() (size int64, err error) {
	if o.added.Swap(0) > syncEach {
		err = syncFileSystem(o.dir)
	}
	return o.addedBytes.Swap(0), err
}

// extract checks a file's content, and writes it to an empty file unless that is nil.
func (o *objects) extract(to *os.File, entry *FileState) error {
	return o.withObject(entry, func(object *os.File) (hash Hash, err error) {
		s, done := o.stream()
		defer done()
		s.plain = !entry.Hash.isSparse()
		if to == nil {
			hash, _, err = s.copy(nil, object, entry.Size)
		} else {
			hash, _, err = s.duplicate(to, object, entry.Size)
		}
		return hash, err
	})
}

// read returns a small file's content.
func (o *objects) read(entry *FileState) (content []byte, err error) {
	if entry.Hash.isSparse() {
		return nil, errTooLarge
	}
	err = o.withObject(entry, func(object *os.File) (Hash, error) {
		content, err = io.ReadAll(io.LimitReader(object, entry.Size))
		return sha256.Sum256(content), err
	})
	return content, err
}

func (o *objects) withObject(entry *FileState, use func(*os.File) (Hash, error)) error {
	o.adopt(entry.Hash)
	object, err := os.Open(o.path(entry.Hash))
	if errors.Is(err, fs.ErrNotExist) {
		return errNoCopy
	}
	if err != nil {
		return err
	}
	defer object.Close()
	switch hash, err := use(object); {
	case err != nil:
		return err
	case entry.Hash.isShared() && !isAsShared(object, entry.Hash):
		return errNoCopy // a link may stand for a later content by now
	case entry.Hash.isShared(), hash == entry.Hash:
		return nil
	}
	// No later snapshot may count on it.
	return errors.Join(errNoCopy, removeIfPresent(o.path(entry.Hash)))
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

// openFile is os.OpenFile for a regular file, without the system calls that try to make it pollable.
func openFile(path string, flags int, mode uint32) (*os.File, error) {
	var fd int
	err := uninterrupted(func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, mode)
		return err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// newToken returns a name that no other process will pick.
func newToken() string { return strconv.FormatUint(rand.Uint64()|1<<63, 36) }
