package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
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
	s.migrateRuns(limit)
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

// keepFolders adds to used what guards need outside the histories: snapshots, and runs that have no record yet.
func (s *Store) keepFolders(used usedObjects) error {
	keys, err := namesIn(s.path("folders"))
	for _, key := range keys {
		folder := s.path("folders", key)
		err = errors.Join(err, s.keepSnapshots(folder, used), keepRuns(folder, used))
	}
	return err
}

// keepSnapshots removes them instead if the folder has long been idle.
func (s *Store) keepSnapshots(folder string, used usedObjects) error {
	isIdle := time.Since(modified(folder+"/root")) > maxIdle && !s.hasJournal(folder)
	names, err := namesIn(folder)
	for _, name := range names {
		switch {
		case !strings.HasPrefix(name, "snapshot."):
		case isIdle:
			err = errors.Join(err, os.Remove(folder+"/"+name))
		default:
			err = errors.Join(err, hashesInSnapshot(folder+"/"+name, used.add))
		}
	}
	return err
}

// keepRuns also removes the links to evicted records, but for the last, from which the ids count on.
func keepRuns(folder string, used usedObjects) error {
	ids, err := runIDs(folder)
	for i, id := range ids {
		history, number, isRecorded := recordAt(runPath(folder, id))
		if !isRecorded {
			err = errors.Join(err, hashesInRecord(runPath(folder, id), used.add))
		} else if i < len(ids)-1 && !exists(callPath(history, number)) {
			err = errors.Join(err, os.Remove(runPath(folder, id)))
		}
	}
	return err
}

func (s *Store) removeUnused(dir string, used usedObjects, limit *deadline) error {
	groups, err := namesIn(s.path(dir))
	for _, group := range groups {
		if limit.passed() {
			return errTimeUp
		}
		if strings.HasPrefix(group, scratchPrefix) { // a git directory, not a group of objects
			if isAbandoned(s.path(dir, group)) {
				err = errors.Join(err, os.RemoveAll(s.path(dir, group)))
			}
			continue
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
