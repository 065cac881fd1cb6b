package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A shared object has the blocks of the file that it keeps, so making it takes
// neither time nor disk. Its hash is not that of its content, but has three
// parts: which file it is, a fingerprint, and one of these marks.
const (
	// cloneMark is for a clone, which no write to the file can reach.
	cloneMark = "\x00cloned\x00"
	// linkMark is for a hard link. A write to the file spoils it.
	linkMark = "\x00linked\x00"
	// gitLinkMark is for a hard link to a file that git never writes again.
	gitLinkMark = "\x00gitobj\x00"

	fingerprintAt, markAt = 12, 24
)

func (h Hash) mark() string { return string(h[markAt:]) }

// isLinked reports whether an object is a hard link, which takes no disk while the user's file lives.
func (h Hash) isLinked() bool { return h.mark() == linkMark || h.mark() == gitLinkMark }

// isShared reports whether an object is a hard link or a clone.
func (h Hash) isShared() bool { return h.isLinked() || h.mark() == cloneMark }

// fileName returns what an object is called in the store. A file has one link there, however often it changes.
func (h Hash) fileName() string {
	if h.isLinked() {
		clear(h[fingerprintAt:markAt])
	}
	return h.String()
}

// sameBytes reports whether two saved files have one content, even if they are kept in different ways.
func sameBytes(a, b *FileState) bool {
	areTwoFiles := a.inode != 0 && b.inode != 0 && a.inode != b.inode // a record has no inodes
	switch {
	case a.Hash == b.Hash:
		return true
	case a.blobIn != "" || b.blobIn != "":
		return unchanged(a, b)
	case !a.Hash.isShared() && !b.Hash.isShared(), areTwoFiles:
		return false
	case a.Hash.mark() == b.Hash.mark():
		return bytes.Equal(a.Hash[fingerprintAt:], b.Hash[fingerprintAt:])
	}
	return a.Size == b.Size && a.Modified == b.Modified
}

// isGitObject reports whether a path is that of a loose object, or of a file of a pack.
func isGitObject(path string) bool {
	dir, name := split(path)
	objects, group := split(dir)
	if !strings.HasSuffix(objects, "/objects") || gitlayout.EnclosingGitDir(objects) == "" {
		return false
	}
	if group == "pack" {
		return strings.HasSuffix(name, ".pack") || strings.HasSuffix(name, ".idx")
	}
	return len(group) == 2 && strings.Trim(group+name, "0123456789abcdef") == ""
}

// sharedHash names an open file without reading much of it. The fingerprint is of
// its size, its mtime, and a few blocks, since a program may set the mtime back.
func sharedHash(file *os.File, mark string) (hash Hash, err error) {
	const samples = 16
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return hash, err
	}
	fingerprint := sha256.New()
	fingerprint.Write(appendNumbers(nil, uint64(stat.Size)))
	if mark != gitLinkMark { // git dates an object anew when it is wanted again
		fingerprint.Write(appendNumbers(nil, uint64(stat.Mtim.Nano())))
	}
	block := make([]byte, min(blockSize, stat.Size))
	last := stat.Size - int64(len(block))
	for at := int64(0); ; at = min(at+max(last/samples, blockSize), last) {
		count, err := file.ReadAt(block, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return hash, err
		}
		if fingerprint.Write(block[:count]); at == last {
			break
		}
	}
	copy(hash[fingerprintAt:], fingerprint.Sum(nil))
	copy(hash[markAt:], mark)
	which := appendNumbers([]byte(mark), uint64(stat.Dev), stat.Ino) //nolint:unconvert // 32 bits on macOS
	if mark == cloneMark {
		which = fingerprint.Sum(which)
	}
	sum := sha256.Sum256(which)
	copy(hash[:fingerprintAt], sum[:])
	return hash, nil
}

// isAsShared reports whether a shared object still has the content that its hash stands for.
func isAsShared(object *os.File, hash Hash) bool {
	now, err := sharedHash(object, hash.mark())
	return err == nil && bytes.Equal(now[fingerprintAt:], hash[fingerprintAt:])
}

// clone keeps an open file whole, where the file system can share its blocks.
func (o *objects) clone(file *os.File, entry *FileState) (Hash, error) {
	hash, err := sharedHash(file, cloneMark)
	if err != nil || o.holds(hash, entry.Size) {
		return hash, err
	}
	scratch := o.path(hash) + "." + newToken()
	if err := inNewDir(scratch, func() error { return cloneAt(file, unix.AT_FDCWD, scratch) }); err != nil {
		return hash, err
	}
	err = errors.Join(os.Chmod(scratch, 0o400), os.Chtimes(scratch, time.Time{}, time.Unix(0, entry.Modified)))
	if err == nil && !isAsShared(file, hash) {
		err = errors.New("it was written meanwhile")
	}
	if err != nil {
		return hash, errors.Join(err, os.Remove(scratch))
	}
	return hash, os.Rename(scratch, o.path(hash))
}

// link gives an open file a name in the store. It is still the user's file, so its mode and times stay.
func (o *objects) link(at dirEntry, file *os.File, mark string) (Hash, error) {
	hash, err := sharedHash(file, mark)
	if err != nil {
		return hash, err
	}
	path := o.path(hash)
	err = inNewDir(path, func() error { return unix.Linkat(at.in.fd, at.name, unix.AT_FDCWD, path, 0) })
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return hash, err
	}
	var opened, linked unix.Stat_t
	if unix.Fstat(int(file.Fd()), &opened) == nil && unix.Lstat(path, &linked) == nil && idOf(&opened) == idOf(&linked) {
		return hash, nil
	}
	if err == nil { // another file has taken the name
		err = os.Remove(path)
	}
	return hash, errors.Join(errMovedAway, err)
}

// placeShared gives a shared object a new name in dir, and reports whether that
// worked. The file keeps its mtime, by which later rewinds know it.
func (o *objects) placeShared(dir *os.Root, name string, entry *FileState) bool {
	parent, err := dir.Open(".")
	if err != nil {
		return false
	}
	defer parent.Close()
	return o.withObject(entry, func(object *os.File) (Hash, error) {
		if cloneAt(object, int(parent.Fd()), name) == nil {
			return entry.Hash, dir.Chtimes(name, time.Time{}, time.Unix(0, entry.Modified))
		}
		if !o.mayLinkBack(entry, dir.Name()) {
			return entry.Hash, errors.ErrUnsupported
		}
		return entry.Hash, unix.Linkat(unix.AT_FDCWD, o.path(entry.Hash), int(parent.Fd()), name, 0)
	}) == nil
}

// mayLinkBack is false for a file that lives on under another name, if there is
// room for a copy. A write to the one would change the other.
func (o *objects) mayLinkBack(entry *FileState, dir string) bool {
	var stat unix.Stat_t
	if !entry.Hash.isLinked() || unix.Lstat(o.path(entry.Hash), &stat) != nil {
		return false
	}
	return stat.Nlink == 1 || entry.Hash.mark() == gitLinkMark || !hasRoom(dir, diskFor(&stat))
}

// diskOf returns the disk that only the store holds for an object. How much a clone still shares cannot be told, so it counts as none.
func (o *objects) diskOf(hash Hash) int64 {
	var stat unix.Stat_t
	if unix.Lstat(o.path(hash), &stat) != nil || hash.mark() == cloneMark || hash.isLinked() && stat.Nlink > 1 {
		return 0
	}
	return diskFor(&stat)
}

// hasRoom reports whether a copy would leave as much disk free as it takes, or there is no telling.
func hasRoom(dir string, disk int64) bool {
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil || system.Blocks == 0 {
		return true
	}
	return system.Bavail*uint64(system.Bsize) >= 2*uint64(disk)
}
