package workspace

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The bound on the store.
const (
	// A folder keeps maxRuns runs of each kind, which refer to at most maxRunBytes
	// together: those that took something back, that only kept changes, and that had none.
	maxRuns     = 100
	maxRunBytes = 1 << 30
	// minRevertedAge is how long a run with the only copy of something is kept, whatever the bound.
	minRevertedAge = 7 * 24 * time.Hour
	// maxIdle is how long an unused folder keeps its snapshot, and a deleted one its runs.
	maxIdle = 30 * 24 * time.Hour
	// Unused objects go once a day, or sooner when this much has been added.
	sweepInterval = 24 * time.Hour
	sweepBytes    = 256 << 20
	// tallyUnit is what one byte of the tally stands for. Appending is the one
	// way for many processes to add to a count without a lock.
	tallyUnit = 64 << 10
)

// addingObjects keeps the sweep away while work adds objects and writes what
// refers to them. It must call flush between the two.
func (s *Store) addingObjects(o *objects, work func(flush func() error) error) error {
	held, err := s.lock(objectsLock, unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer held.release()
	return work(func() error {
		size, err := o.flush()
		if err != nil || size == 0 {
			return err
		}
		tally, err := os.OpenFile(s.path("tally"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		_, err = tally.Write(make([]byte, size/tallyUnit+1))
		return errors.Join(err, tally.Close())
	})
}

// prune holds the store to its bound after a run.
func (s *Store) prune(latest *Run) error {
	if err := s.dropOldRuns(latest); err != nil {
		return err
	}
	swept, err := os.Stat(s.path("swept"))
	if errors.Is(err, fs.ErrNotExist) { // a new store
		return os.WriteFile(s.path("swept"), nil, 0o600)
	}
	tally, noTally := os.Stat(s.path("tally"))
	if err == nil && (time.Since(swept.ModTime()) > sweepInterval || noTally == nil && tally.Size()*tallyUnit > sweepBytes) {
		return s.sweep()
	}
	return err
}

func (s *Store) dropOldRuns(latest *Run) error {
	folder := s.folder(string(latest.Root))
	runs, err := loadRuns(folder, false)
	near, noJournals := s.journalsNear(string(latest.Root))
	if noJournals != nil {
		return noJournals
	}
	var quiet, busy, reverting allowance
	for _, r := range slices.Backward(runs) {
		var expired bool
		switch {
		case r.Reverted > 0 || r.Via == viaUndo:
			expired = reverting.exceededBy(r) && time.Since(r.Started) > minRevertedAge && time.Since(r.Ended) > minRevertedAge
		case r.Kept > 0:
			expired = busy.exceededBy(r)
		default:
			expired = quiet.exceededBy(r)
		}
		unfinished := slices.ContainsFunc(near, func(j *journal) bool { return j.Root == r.Root && j.Run == r.ID })
		if expired && r.ID != latest.ID && !unfinished {
			err = errors.Join(err, removeIfPresent(runPath(folder, r.ID)))
		}
	}
	return err
}

// An allowance counts the runs of one kind, newest first. The first always fits.
type allowance struct{ runs, bytes int64 }

func (a *allowance) exceededBy(r *Run) bool {
	a.runs, a.bytes = a.runs+1, a.bytes+r.Bytes
	return a.runs > maxRuns || a.runs > 1 && a.bytes > maxRunBytes
}

// sweep removes the objects that nothing refers to, unless a guard is adding some.
func (s *Store) sweep() error {
	held, err := s.lock(objectsLock, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	}
	defer held.release()
	folders, noFolders := namesIn(s.path("folders"))
	err = errors.Join(err, noFolders)
	var used usedObjects
	for i := 0; i < len(folders) && err == nil; i++ {
		if err = s.expire(folders[i]); err == nil {
			err = used.addFolder(s.path("folders", folders[i]))
		}
	}
	if err != nil { // with any reference unread, no object is surely unused
		return err
	}
	slices.Sort(used)
	groups, err := namesIn(s.path("objects"))
	for _, group := range groups {
		names, _ := namesIn(s.path("objects", group)) // not all are directories
		for _, name := range names {
			if !used.has(group + name) {
				err = errors.Join(err, removeIfPresent(s.path("objects", group, name)))
			}
		}
	}
	return errors.Join(err, removeIfPresent(s.path("tally")), unix.Utimes(s.path("swept"), nil))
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
type usedObjects []uint64

func (u *usedObjects) add(entry *Entry) {
	if entry.is(File) {
		*u = append(*u, binary.BigEndian.Uint64(entry.Hash[:]))
	}
}

func (u usedObjects) has(name string) bool {
	var hash Hash
	if hash.UnmarshalText([]byte(name)) != nil { // left by a guard that was killed
		return false
	}
	_, found := slices.BinarySearch(u, binary.BigEndian.Uint64(hash[:]))
	return found
}

func (u *usedObjects) addFolder(folder string) error {
	snapshots, err := snapshotsIn(folder)
	if err != nil {
		return err
	}
	for _, path := range snapshots {
		saved, err := loadSnapshot(path)
		if err != nil {
			return &fs.PathError{Op: "read", Path: path, Err: err}
		}
		saved.tree.walk(func(n *node) { u.add(&n.Entry) })
	}
	runs, err := loadRuns(folder, true)
	for _, r := range runs {
		for _, c := range r.Changes {
			u.add(c.Before)
			u.add(c.After)
		}
	}
	// Copies of one experiment refer to much the same objects.
	slices.Sort(*u)
	*u = slices.Compact(*u)
	return err
}
