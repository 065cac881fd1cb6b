package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// locks are open files with flock(2) on them. The kernel lets go when the
// process dies, so none is ever stale.
type locks []*os.File

func (l locks) release() {
	for _, file := range l {
		// A child that is just being started may share the descriptor, so closing is not enough.
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
		_ = file.Close() // nothing was written
	}
}

// lock takes the named lock. With LOCK_NB, a busy one gives EWOULDBLOCK.
func (s *Store) lock(name string, how int) (locks, error) {
	file, err := openFile(s.path("locks", name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := uninterrupted(func() error { return unix.Flock(int(file.Fd()), how) }); err != nil {
		return nil, errors.Join(&os.PathError{Op: "lock", Path: file.Name(), Err: err}, file.Close())
	}
	return locks{file}, nil
}

// lockBy is lock that gives up at a deadline.
func (s *Store) lockBy(limit *deadline, name string, how int) (locks, error) {
	if !limit.isSet() {
		return s.lock(name, how)
	}
	// Most locks are held for less than this, so a late caller still gets one.
	const leastTries = 50
	for try := 0; try < leastTries || !limit.passed(); try++ {
		if held, err := s.lock(name, how|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return held, err
		}
		time.Sleep(time.Millisecond)
	}
	return nil, errTimeUp
}

// objectsLock is shared while objects are added and not yet referred to, and
// exclusive while unused ones are swept.
const objectsLock = "objects"

// A lockKey names the lock on a guarded root. A guard that runs beneath another, on
// the same files, has a key one level deeper, so that it does not wait for it.
type lockKey struct {
	Root  Name `json:"root"`
	Depth int  `json:"depth"`
}

func (t lockKey) root() string { return string(t.Root) }

func (t lockKey) name() string { return keyOf(t.root()) + "." + strconv.Itoa(t.Depth) }

// lockRoot waits until no guard of the same depth works in, above or beneath the root.
func (s *Store) lockRoot(t lockKey) (held locks, err error) {
	dirs := []string{t.root()}
	for dir := filepath.Dir(t.root()); dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	// Everyone locks from the top down, so no two can wait for each other.
	for i, dir := range slices.Backward(dirs) {
		name, how := lockKey{Name(dir), t.Depth}.name(), unix.LOCK_SH
		if i == 0 {
			how = unix.LOCK_EX
		}
		one, err := s.lock(name, how|unix.LOCK_NB)
		if errors.Is(err, unix.EWOULDBLOCK) {
			s.notify("waiting for another guard in %s", Name(dir))
			one, err = s.lock(name, how)
		}
		if err != nil {
			held.release()
			return nil, err
		}
		held = append(held, one...)
	}
	return held, nil
}

// isLocked reports whether a live guard holds the lock.
func (s *Store) isLocked(t lockKey) bool {
	probe, err := s.lock(t.name(), unix.LOCK_SH|unix.LOCK_NB)
	probe.release()
	return errors.Is(err, unix.EWOULDBLOCK)
}
