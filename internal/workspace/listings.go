package workspace

import (
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// listings saves the scan after a run from reading again the directories whose
// ctime shows that no name came or went. A nil one remembers nothing.
type listings struct {
	device uint64
	known  sync.Map // listingKey to sorted names
}

type listingKey struct {
	inode uint64
	ctime int64
}

// newListings returns nil unless root's file system is known to keep a directory's ctime.
func newListings(root string) *listings {
	var stat unix.Stat_t
	if !datesDirectories(root) || unix.Lstat(root, &stat) != nil {
		return nil
	}
	return &listings{device: uint64(stat.Dev)} //nolint:unconvert // 32 bits on macOS
}

// names returns the sorted names in dir, which must not be altered.
func (l *listings) names(dir *os.File) ([]string, error) {
	var stat unix.Stat_t
	usable := l != nil && unix.Fstat(int(dir.Fd()), &stat) == nil &&
		uint64(stat.Dev) == l.device && settled(stat.Ctim.Nano(), time.Now()) //nolint:unconvert // as above
	key := listingKey{stat.Ino, stat.Ctim.Nano()}
	if usable {
		if names, found := l.known.Load(key); found {
			return names.([]string), nil
		}
	}
	names, err := dir.Readdirnames(-1)
	if slices.Sort(names); usable && err == nil {
		l.known.Store(key, names)
	}
	return names, err
}
