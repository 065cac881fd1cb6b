package putback

import (
	"golang.org/x/sys/unix"
)

// startWriteBack has a file's pages sent to the disk. Only a write to a clean page counts against the process that makes it.
func startWriteBack(file string) {
	if fd, err := unix.Open(file, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE)
		_ = unix.Close(fd)
	}
}
