package snapshot

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func reflink(to, from *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) }

// cloneAt makes a new file that shares the blocks of another.
func cloneAt(from *os.File, dir int, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(fd, int(from.Fd())), unix.Close(fd)); err != nil {
		return errors.Join(err, unix.Unlinkat(dir, name, 0))
	}
	return nil
}

func syncFileSystem(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd()))), dir.Close())
}

// makeSpecial makes a pipe, a socket or a device.
func makeSpecial(dir *os.File, name string, entry *FileState) error {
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

// fileSystemOf trusts a network, FUSE or overlay file system with a file's ctime, and no more.
func fileSystemOf(fd int) fileSystem {
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil {
		return fileSystem{}
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
		return fileSystem{datesNames: true, datesMappings: true, knowsWriters: true}
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.HUGETLBFS_MAGIC:
		return fileSystem{datesNames: true, knowsWriters: true}
	}
	return fileSystem{datesMappings: true}
}

func isUserXattr(name string) bool { return strings.HasPrefix(name, "user.") }

// hasWriter asks whether anyone has a file open for writing, by taking a read
// lease for a moment. Only the file's owner can ask.
func hasWriter(fd int) (busy, known bool) {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends it too
		return false, true
	}
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil {
		return false, false
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC: // which refuse a lease for other reasons too
		return false, false
	}
	busy = errors.Is(err, unix.EAGAIN)
	return busy, busy
}

// mappedInodes returns the files that the processes we can see have mapped as shared.
func mappedInodes() map[uint64]bool {
	inodes := map[uint64]bool{}
	for _, pid := range allProcesses() {
		eachSharedMapping(pid, func(inode uint64, _ string) { inodes[inode] = true })
	}
	return inodes
}

func eachSharedMapping(pid int, visit func(inode uint64, path string)) {
	table, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/maps") // another user's cannot be read
	for line := range strings.Lines(string(table)) {
		// addresses rw-s offset device inode path
		_, rest, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(rest, "rw-s") && !strings.HasPrefix(rest, "rwxs") {
			continue
		}
		if fields := strings.SplitN(rest, " ", 5); len(fields) == 5 {
			inode, _ := strconv.ParseUint(fields[3], 10, 64)
			visit(inode, strings.TrimSpace(fields[4]))
		}
	}
}

// swapIn is rename for a file that only saves time. Where a rename replaces a
// file, ext4 first starts to write the new one to disk; an exchange does not.
func swapIn(from, to string) error {
	if unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_EXCHANGE) != nil {
		return os.Rename(from, to)
	}
	return os.Remove(from)
}

// searchOnly opens a directory that may be passed through, though not read.
const searchOnly = unix.O_PATH
