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
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // the child's core is the one that matters
	raise(sig)
}

// A signalAction is the kernel's. It begins with the handler, and its zero value is the default action.
type signalAction [8]uint64

// swapAction returns a signal's action, and sets another unless that is nil.
func swapAction(sig syscall.Signal, next *signalAction) (previous signalAction) {
	const maskBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(&previous)), maskBytes, 0, 0)
	return previous
}

// raise has sig take its default action, which os/signal cannot restore.
func raise(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	previous := swapAction(sig, &signalAction{})
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	swapAction(sig, &previous)
}

// ignoresStops reports whether Ctrl-Z is ignored, as within $(...). os/signal does not know if that was inherited.
func ignoresStops() bool {
	const ignore = 1
	return swapAction(unix.SIGTSTP, nil)[0] == ignore
}

// stopBy stops this process, and returns when it is continued.
func stopBy(sig syscall.Signal) { raise(sig) }

// Processes lists every process.
func Processes() (all []Status, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if status, ok := StatusOf(pid); ok {
				all = append(all, status)
			}
		}
	}
	return all, err
}

// StatusOf returns a process's status, if there is such a process.
func StatusOf(pid int) (Status, bool) {
	const stateField, parentField, groupField, foregroundField, threadsField, startField = 0, 1, 2, 5, 17, 19
	// pid (name) state parent group ...; the name may hold anything.
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if len(fields) <= startField {
		return Status{}, false
	}
	parent, _ := strconv.Atoi(fields[parentField])
	group, _ := strconv.Atoi(fields[groupField])
	foreground, _ := strconv.Atoi(fields[foregroundField])
	isZombie := fields[stateField] == "Z" && fields[threadsField] == "1"
	start, _ := strconv.ParseInt(fields[startField], 10, 64)
	name := string(stat[bytes.IndexByte(stat, '(')+1 : nameEnd])
	return Status{Pid: pid, Name: name, Parent: parent, Group: group, Foreground: foreground, Zombie: isZombie, StartTicks: start}, true
}

// ArgumentsOf returns a process's arguments as they are now. It can have changed them.
func ArgumentsOf(pid int) []string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}

func widenPipe(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) } // the usual size serves too

func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("shellguard", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "command"), nil
}
