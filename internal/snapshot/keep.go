package snapshot

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

var (
	errTooLarge = errors.New("it is too large")
	errNoRoom   = fmt.Errorf("%w: %w", errStore, unix.ENOSPC)
	errLinked   = errors.New("it is kept only by a hard link")
)

const (
	// largeSize is the size above which a file is shared, if there is no time to copy it or git never changes it.
	largeSize = 1 << 20
	// slowSize is the size above which a file is blamed for a missed deadline.
	slowSize = 8 << 20
)

// saveFile completes a file's node. fits says that the limit has room for a copy.
func (s *scanner) saveFile(at dirEntry, stat *unix.Stat_t, found, previous *node, fits bool) error {
	opened, err := at.open(found.Mode, s.mayLend(previous, 0o400), unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return err
	}
	wasSlow := previous != nil && previous.slow && found.Size >= previous.Size
	found.slow = wasSlow && s.objects.deadline.isSet()
	if !settled(found.ctime, s.started) || !s.clocks.datesWrites(opened.fd, stat) {
		found.ctime = 0
	}
	err = opened.readXattrs(&found.FileState)
	switch {
	case err != nil:
	case s.limit == 0:
		err = s.copyFile(opened.asFile(), found)
	default:
		err = s.copyOrShare(at, opened.asFile(), found, s.obstacleToCopy(found, diskFor(stat), fits))
	}
	return errors.Join(err, opened.close())
}

// obstacleToCopy returns why a copy is not worth trying, or nil.
func (s *scanner) obstacleToCopy(found *node, disk int64, fits bool) error {
	switch {
	case !fits, found.slow:
		return errTooLarge
	case disk > smallSize && !hasRoom(s.objects.dir, disk):
		return errNoRoom
	}
	return nil
}

// copyOrShare keeps a file in the best way that works. If none does, it returns why there is no copy.
func (s *scanner) copyOrShare(at dirEntry, file *os.File, found *node, obstacle error) error {
	isWorthLinking := obstacle != nil || found.Size > largeSize || s.linksGitObjects
	if isWorthLinking && isGitObject(at.path()) && s.linkGitObject(at, file, found) {
		return nil
	}
	if obstacle == nil {
		obstacle = s.copyFile(file, found)
	}
	switch why := reasonFor(obstacle); {
	case why == TooLarge, why == DiskFull, why == Unfinished && found.Size > largeSize:
		if s.share(at, file, found) {
			return nil
		}
	}
	return obstacle
}

func (s *scanner) copyFile(file *os.File, found *node) error {
	began := time.Now()
	hash, size, err := s.objects.save(file, found.Size)
	if err == nil {
		found.Hash, found.Size = hash, size
	}
	// A file that takes most of the time by itself would hold up every later scan too.
	tookMostTime := time.Since(began) > began.Sub(s.started)
	if errors.Is(err, errTimeUp) && tookMostTime && found.Size > slowSize {
		found.slow = true
		return errTooLarge
	}
	return err
}

// share clones a file, or else links it, and reports whether either worked.
func (s *scanner) share(at dirEntry, file *os.File, found *node) bool {
	if !settled(found.Modified, time.Now()) { // so that the next write moves the mtime
		time.Sleep(clockTick)
	}
	hash, err := s.objects.clone(file, &found.FileState)
	if err != nil {
		// The next write spoils a link, and a process that has the file open is about to make one.
		if busy, _ := hasWriter(int(file.Fd())); busy {
			return false
		}
		hash, err = s.objects.link(at, file, linkMark)
	}
	if err == nil {
		found.Hash = hash
	}
	return err == nil
}

func (s *scanner) linkGitObject(at dirEntry, file *os.File, found *node) bool {
	var stat unix.Stat_t
	hash, err := s.objects.link(at, file, gitLinkMark)
	if err != nil || unix.Fstat(int(file.Fd()), &stat) != nil {
		return false
	}
	found.Hash, found.ctime = hash, stat.Ctim.Nano() // the link has moved it
	return true
}
