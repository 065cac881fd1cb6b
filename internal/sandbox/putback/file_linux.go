package putback

import (
	"time"

	"golang.org/x/sys/unix"
)

// birthOf returns when a file was made, which no program can set. It is zero if that is unknown.
func birthOf(file string) time.Time {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, file, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}

// startWriteBack has a file's pages sent to the disk. Only a write to a clean page counts against the process that makes it.
func startWriteBack(file string) {
	if fd, err := unix.Open(file, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE)
		_ = unix.Close(fd)
	}
}
