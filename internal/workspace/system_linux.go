package workspace

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func reflink(to, from *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) }

func syncFileSystem(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd()))), dir.Close())
}

// makeSpecial makes a pipe, a socket or a device.
func makeSpecial(dir *os.File, name string, entry *Entry) error {
	return os.NewSyscallError("mknod", unix.Mknodat(int(dir.Fd()), name, entry.statMode(), int(entry.Device)))
}

// parentProcess returns 0 where there is none, or no telling.
func parentProcess(pid int) int {
	// pid (name) state parent ...; the name may hold anything.
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		parent, _ := strconv.Atoi(string(fields[1]))
		return parent
	}
	return 0
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // without it, none can be found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// startingEnvironment returns a live process's variables, each ended by a NUL.
func startingEnvironment(pid int) ([]byte, error) {
	return os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
}

// identify returns the zero identity where there is no telling.
func identify(dir string) (id identity) {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil {
		return id
	}
	id.Inode = stat.Ino
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) == nil && system.Type == unix.OVERLAYFS_SUPER_MAGIC {
		_ = unix.Lchown(dir, -1, -1) // copies it up now; the first write would, and give it a new birth time
	}
	var more unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &more) == nil && more.Mask&unix.STATX_BTIME != 0 {
		id.Born = more.Btime.Sec*1e9 + int64(more.Btime.Nsec)
	}
	if fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8 // FS_IOC_GETVERSION
		generation, _ := unix.IoctlGetInt(fd, getVersion)
		id.Generation = uint32(generation)
		_ = unix.Close(fd) // a directory has nothing to flush
	}
	return id
}

// datesDirectories reports whether an inode and a ctime vouch for a directory's
// names. On FUSE, overlay and network file systems they may not.
func datesDirectories(dir string) bool {
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}
