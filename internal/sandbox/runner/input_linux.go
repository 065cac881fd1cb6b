package runner

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

type termiosFlags = uint32

// awaitedBytes returns how much some descendant is waiting to read from a terminal, or 0.
// Where the kernel does not tell, it assumes that one is waiting.
func awaitedBytes(terminal int) int {
	var stat unix.Stat_t
	flags, _ := unix.FcntlInt(uintptr(terminal), unix.F_GETFL, 0)
	triesWithoutWaiting := flags&unix.O_NONBLOCK != 0
	if triesWithoutWaiting || !showsWaits() || unix.Fstat(terminal, &stat) != nil {
		return longestLine
	}
	for pids := ChildrenOf("self"); len(pids) > 0; pids = append(pids[1:], ChildrenOf(pids[0])...) {
		threads, _ := filepath.Glob("/proc/" + pids[0] + "/task/*") // the pattern is sound
		for _, dir := range threads {
			if size := thread(dir).awaitedBytes(stat.Rdev); size > 0 {
				return size
			}
		}
	}
	return 0
}

func showsWaits() bool {
	return unix.Access("/proc/thread-self/syscall", unix.F_OK) == nil && unix.Access("/proc/thread-self/children", unix.F_OK) == nil
}

// A thread is its directory in /proc.
type thread string

// newerCalls maps the calls that amd64 has kept to their successors, which begin with the same arguments.
var newerCalls = map[int]int{7: unix.SYS_PPOLL, 23: unix.SYS_PSELECT6, 232: unix.SYS_EPOLL_PWAIT}

func (t thread) awaitedBytes(device uint64) int {
	text, err := os.ReadFile(string(t) + "/syscall")
	if errors.Is(err, fs.ErrPermission) && t.isAsleep() { // as is sudo, at its prompt
		return longestLine
	}
	var call int
	var args [3]uint64
	if _, err := fmt.Sscan(string(text), &call, &args[0], &args[1], &args[2]); err != nil {
		return 0 // it is running
	}
	if newer, ok := newerCalls[call]; ok && runtime.GOARCH == "amd64" {
		call = newer
	}
	isTerminal := func(fd uint64) bool {
		var stat unix.Stat_t
		isDevice := unix.Stat(fmt.Sprint(t, "/fd/", fd), &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFCHR
		return isDevice && (stat.Rdev == device || stat.Rdev == unix.Mkdev(5, 0)) // which is /dev/tty
	}
	switch {
	case !slices.ContainsFunc(t.awaitedBy(call, args), isTerminal):
		return 0
	case call == unix.SYS_READ:
		return int(min(args[2], longestLine))
	}
	return longestLine
}

func (t thread) isAsleep() bool {
	status, _ := os.ReadFile(string(t) + "/status")
	return strings.Contains(string(status), "\nState:\tS")
}

// awaitedBy returns the descriptors from which a system call waits for input.
func (t thread) awaitedBy(call int, args [3]uint64) (fds []uint64) {
	const most = 1024
	switch call {
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_SPLICE:
		return args[:1]
	case unix.SYS_PPOLL, unix.SYS_RESTART_SYSCALL: // a poll goes on as the latter after a stop
		polled := make([]unix.PollFd, min(args[1], most))
		t.readMemory(args[0], polled)
		for _, p := range polled {
			if p.Events&unix.POLLIN != 0 {
				fds = append(fds, uint64(p.Fd))
			}
		}
	case unix.SYS_PSELECT6:
		count := min(args[0], most)
		bits := make([]uint64, (count+63)/64)
		t.readMemory(args[1], bits)
		for fd := range count {
			if bits[fd/64]>>(fd%64)&1 != 0 {
				fds = append(fds, fd)
			}
		}
	case unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		info, _ := os.ReadFile(fmt.Sprint(t, "/fdinfo/", args[0]))
		for line := range strings.Lines(string(info)) {
			var fd, events uint64
			if _, err := fmt.Sscanf(line, "tfd: %d events: %x", &fd, &events); err == nil && events&unix.EPOLLIN != 0 {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

// readMemory leaves into as it is if the thread has moved on.
func (t thread) readMemory(address uint64, into any) {
	memory, err := os.Open(string(t) + "/mem")
	if err != nil {
		return
	}
	defer memory.Close()
	_ = binary.Read(io.NewSectionReader(memory, int64(address), int64(binary.Size(into))), binary.NativeEndian, into)
}
