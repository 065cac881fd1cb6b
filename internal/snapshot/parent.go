package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A parentLock clears the owner's write bit on a directory for as long as any
// guard in it wants that. Each such guard holds a shared lock, and a file in
// the store says that the bit is owed back; the last one out returns it.
type parentLock struct {
	store *Store
	dir   string
	held  locks
}

const ownerWrite = 0o200

func (p *parentLock) markerFile() string { return p.store.path("parents", keyOf(p.dir)) }

func (p *parentLock) holders() string { return keyOf(p.dir) + ".holders" }

// inTurn keeps the guards in sibling folders from interleaving their steps.
func (p *parentLock) inTurn(work func() error) error {
	turn, err := p.store.lock(keyOf(p.dir)+".turn", unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.release()
	return work()
}

func (p *parentLock) acquire() error {
	err := p.inTurn(func() (err error) {
		if p.held, err = p.store.lock(p.holders(), unix.LOCK_SH); err != nil {
			return err
		}
		info, err := os.Stat(p.dir)
		if err != nil || info.Mode()&ownerWrite == 0 { // by a sibling, or by its owner
			return err
		}
		if err := writeJSON(p.markerFile(), Name(p.dir)); err != nil {
			return err
		}
		step("noted parent")
		return p.setWritable(false)
	})
	if err != nil {
		return fmt.Errorf("cannot lock the parent directory: %w", err)
	}
	return nil
}

// release also settles for guards that died holding the lock.
func (p *parentLock) release() error {
	return p.inTurn(func() error {
		p.held.release()
		p.held = nil
		last, err := p.store.lock(p.holders(), unix.LOCK_EX|unix.LOCK_NB)
		defer last.release()
		if errors.Is(err, unix.EWOULDBLOCK) || err == nil && !p.isOwed() {
			return nil
		}
		if err == nil {
			err = p.setWritable(true)
		}
		if err != nil && !isAbsent(err) {
			return fmt.Errorf("cannot unlock the parent directory: %w", err)
		}
		step("unlocked parent")
		return removeIfPresent(p.markerFile())
	})
}

func (p *parentLock) isOwed() bool {
	_, err := os.Lstat(p.markerFile())
	return !errors.Is(err, fs.ErrNotExist)
}

// lifted does work in the directory, even while guards have it locked.
func (p *parentLock) lifted(work func() error) error {
	return p.inTurn(func() error {
		if !p.isOwed() {
			return work()
		}
		if err := p.setWritable(true); err != nil {
			return err
		}
		return errors.Join(work(), p.setWritable(false))
	})
}

func (p *parentLock) setWritable(writable bool) error {
	info, err := os.Lstat(p.dir)
	if err != nil || !info.IsDir() || writable == (info.Mode()&ownerWrite != 0) {
		return err
	}
	return os.Chmod(p.dir, info.Mode()^ownerWrite)
}
