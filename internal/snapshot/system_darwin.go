package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// reflink fails: macOS clones only to a new name, never into an open file.
func reflink(_, _ *os.File) error { return errors.ErrUnsupported }

// cloneAt makes a new file that shares the blocks of another.
func cloneAt(from *os.File, dir int, name string) error {
	return unix.Fclonefileat(int(from.Fd()), dir, name, 0)
}

func syncFileSystem(string) error { return unix.Sync() }

// makeSpecial makes a pipe, a socket or a device. It goes by name, since macOS
// before 13 has no mknodat.
func makeSpecial(dir *os.File, name string, entry *FileState) error {
	path := filepath.Join(dir.Name(), name)
	if entry.Kind == Pipe {
		return os.NewSyscallError("mkfifo", unix.Mkfifo(path, uint32(entry.Mode)))
	}
	return os.NewSyscallError("mknod", unix.Mknod(path, entry.statMode(), int(entry.Device)))
}

// parentProcess returns 0 where there is none, or no telling.
func parentProcess(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(process.Eproc.Ppid)
}

func allProcesses() (pids []int) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without it, none can be found
	for _, process := range table {
		pids = append(pids, int(process.Proc.P_pid))
	}
	return pids
}

// startingEnvironment returns a live process's arguments and variables, each ended by a NUL.
func startingEnvironment(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }

// identify returns the zero identity where there is no telling. APFS reuses no
// inode, and moves a birth time back with the mtime.
func identify(dir string) identity {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil {
		return identity{}
	}
	return identity{Inode: stat.Ino}
}

// fileSystemOf trusts a file's ctime everywhere: macOS moves it when a mapping is written back.
func fileSystemOf(fd int) fileSystem {
	var system unix.Statfs_t
	isAPFS := unix.Fstatfs(fd, &system) == nil && unix.ByteSliceToString(system.Fstypename[:]) == "apfs"
	return fileSystem{datesNames: isAPFS, datesMappings: true}
}

func isUserXattr(name string) bool { return !strings.HasPrefix(name, "com.apple.system.") }

// hasWriter cannot tell: macOS has no leases.
func hasWriter(int) (busy, known bool) { return false, false }

// mappedInodes finds none: macOS has no list that is cheap enough for every scan.
func mappedInodes() map[uint64]bool { return nil }

// swapIn is rename for a file that only saves time.
func swapIn(from, to string) error { return os.Rename(from, to) }

// searchOnly opens a directory that may be passed through, though not read.
const searchOnly = unix.O_SEARCH
