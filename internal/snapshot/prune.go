package snapshot

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// The bound on the store.
const (
	// maxIdle is how long an unused folder keeps its snapshot.
	maxIdle = 30 * 24 * time.Hour
	// Unused objects go once a day, or sooner when the store may be too large.
	sweepInterval = 24 * time.Hour
	// retryInterval is the time between sweeps on a full disk, and after one that ran out of time.
	retryInterval = 10 * time.Minute
	// tallyUnit is what one byte of the tally stands for. Appending is the one
	// way for many processes to add to a count without a lock.
	tallyUnit = 64 << 10
)

// addingObjects keeps the sweep away while work adds objects and writes what
// refers to them. It must call flush between the two.
func (s *Store) addingObjects(o *objects, work func(flush func() error) error) error {
	held, err := s.lockBy(&o.deadline, objectsLock, unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer held.release()
	return work(func() error {
		size, err := o.flush()
		return errors.Join(err, s.addToTally(size))
	})
}

func (s *Store) addToTally(size int64) error {
	if size <= 0 {
		return nil
	}
	tally, err := openFile(s.path("tally"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = tally.Write(make([]byte, size/tallyUnit+1))
	return errors.Join(err, tally.Close())
}

// tally returns at least what has been added since the last sweep.
func (s *Store) tally() int64 {
	info, err := os.Stat(s.path("tally"))
	if err != nil {
		return 0
	}
	return info.Size() * tallyUnit
}
