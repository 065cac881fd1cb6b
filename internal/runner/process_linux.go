package runner

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps descendants that call setsid, or whose parent exits, in
// our tree, and has the child die if we are killed.
func adoptOrphans(attr *syscall.SysProcAttr) error {
	attr.Pdeathsig = unix.SIGKILL
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func processes() (all []process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// pid (name) state parent group ...; the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 17 {
			parent, _ := strconv.Atoi(fields[1])
			group, _ := strconv.Atoi(fields[2])
			all = append(all, process{pid, parent, group, fields[0] == "Z" && fields[17] == "1"})
		}
	}
	return all, err
}

func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("shellguard", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "command"), nil
}
