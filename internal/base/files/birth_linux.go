package files

import (
	"time"

	"golang.org/x/sys/unix"
)

// Birth returns when a file was made, which no program can set. It is zero if that is unknown.
func Birth(file string) time.Time {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, file, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
