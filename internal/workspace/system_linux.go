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
