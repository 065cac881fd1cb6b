package runner

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps descendants that call setsid, or whose parent exits, in
// our tree.
func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = unix.SIGKILL }

// dieBy returns only if sig does not end the process.
func dieBy(sig syscall.Signal) {
	// os/signal cannot restore the default action: Go would print a traceback.
	const maskBytes = 8
	var defaultAction [8]uint64
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // the child's core is the one that matters
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, maskBytes, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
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
