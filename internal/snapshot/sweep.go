package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// sweep removes the objects that nothing refers to, unless someone is adding some.
func (s *Store) sweep() error { return s.sweepTo(bound{}, new(deadline)) }

// sweepTo first gives up what is worth least, to keep to a bound.
func (s *Store) sweepTo(b bound, limit *deadline) (failure error) {
	if err := s.migrate(); err != nil {
		return err
	}
	held, err := s.lock(objectsLock, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	}
	if err != nil {
		return err
	}
	defer held.release()
	// With any reference unread, no object is surely unused.
	used := usedObjects{}
	kept, err := s.keepCheckpoints(b, used, limit)
	if err != nil {
		return err
	}
	if err := s.keepFolders(used); err != nil {
		return err
	}
	if kept.noteDropped() != nil { // on a full disk, there may be room afterwards
		defer func() { failure = errors.Join(failure, kept.noteDropped()) }()
	}
	if err := errors.Join(s.removeUnused(objectsDir, used, limit), s.removeUnused(firstObjectsDir, used, limit), s.expireOpenFiles()); err != nil {
		return err
	}
	if err := removeIfPresent(s.path("tally")); err != nil {
		return err
	}
	return os.WriteFile(s.path("swept"), strconv.AppendInt(nil, kept.taken, 10), 0o600)
}

func (s *Store) keepFolders(used usedObjects) error {
	keys, err := namesIn(s.path("folders"))
	for _, key := range keys {
		err = errors.Join(err, s.expire(key), used.addFolder(s.path("folders", key)))
	}
	return err
}

func (s *Store) removeUnused(dir string, used usedObjects, limit *deadline) error {
	groups, err := namesIn(s.path(dir))
	for _, group := range groups {
		if limit.passed() {
			return errTimeUp
		}
		if strings.HasPrefix(group, scratchPrefix) { // the git directory of a process that was killed
			err = errors.Join(err, os.RemoveAll(s.path(dir, group)))
		}
		names, _ := namesIn(s.path(dir, group)) // not all are directories
		for _, name := range names {
			if !used.hasName(group + name) {
				err = errors.Join(err, removeIfPresent(s.path(dir, group, name)))
			}
		}
		_ = unix.Rmdir(s.path(dir, group)) // if it is empty
	}
	return err
}

// expireOpenFiles removes the files that spareWriter kept, once they have long been left alone.
func (s *Store) expireOpenFiles() error {
	names, err := namesIn(s.path("open"))
	for _, name := range names {
		var stat unix.Stat_t
		if unix.Lstat(s.path("open", name), &stat) == nil && time.Since(time.Unix(stat.Ctim.Unix())) > maxIdle {
			err = errors.Join(err, removeIfPresent(s.path("open", name)))
		}
	}
	return err
}

// expire drops what a folder that has long been idle no longer needs.
func (s *Store) expire(key string) error {
	folder := s.path("folders", key)
	label, err := os.Stat(folder + "/root")
	if err != nil || time.Since(label.ModTime()) < maxIdle {
		return nil
	}
	journals, err := namesIn(s.path("journals"))
	if err != nil || slices.ContainsFunc(journals, func(name string) bool { return strings.HasPrefix(name, key) }) {
		return err
	}
	root, err := os.ReadFile(folder + "/root")
	if _, missing := os.Lstat(string(root)); err == nil && isAbsent(missing) {
		return os.RemoveAll(folder)
	}
	snapshots, err := snapshotsIn(folder)
	for _, path := range snapshots {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

func snapshotsIn(folder string) (paths []string, err error) {
	names, err := namesIn(folder)
	for _, name := range names {
		if strings.HasPrefix(name, "snapshot.") {
			paths = append(paths, folder+"/"+name)
		}
	}
	return paths, err
}

// usedObjects has the first eight bytes of each hash in use. A collision only
// spares an object.
type usedObjects map[uint64]bool

func (u usedObjects) add(hash Hash) { u[binary.BigEndian.Uint64(hash[:])] = true }

func (u usedObjects) has(hash Hash) bool { return u[binary.BigEndian.Uint64(hash[:])] }

// hasName is false for a scratch file, which a process that was killed has left.
func (u usedObjects) hasName(name string) bool {
	var hash Hash
	return hash.UnmarshalText([]byte(name)) == nil && u.has(hash)
}

func (u usedObjects) addFolder(folder string) error {
	snapshots, err := snapshotsIn(folder)
	for _, path := range snapshots {
		err = errors.Join(err, hashesInSnapshot(path, u.add))
	}
	ids, unlisted := runIDs(folder)
	for _, id := range ids {
		if _, _, isInHistory := recordAt(runPath(folder, id)); !isInHistory {
			err = errors.Join(err, hashesInRecord(runPath(folder, id), u.add))
		}
	}
	return errors.Join(err, unlisted)
}

// hashesInSnapshot finds none in a damaged snapshot, from which nothing can be restored.
func hashesInSnapshot(path string, visit func(Hash)) error {
	saved, err := loadSnapshot(path)
	if errors.Is(err, errDamagedSnapshot) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	saved.tree.walk(func(n *node) {
		if n.Kind == File && !n.Unsaved && !n.isLeftToGit() {
			visit(n.Hash)
		}
	})
	return nil
}

// hashesInRecord searches the text of a run or a call, so that one that is
// damaged still keeps all that it names.
func hashesInRecord(path string, visit func(Hash)) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for rest := range bytes.SplitSeq(text, []byte(`"sha256":"`)) {
		var hash Hash
		if hash.UnmarshalText(rest[:min(len(rest), 2*len(hash))]) == nil {
			visit(hash)
		}
	}
	return err
}
