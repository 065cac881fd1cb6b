package confine

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// An activity is a reading of the kernel's counters for all the processes of a call.
// The zero value says that some could not be read.
type activity struct {
	at time.Time
	// dirtied is how many bytes they have put into files on a disk. Pipes, sockets and terminals do not count.
	dirtied int64
	// family changes when one of them starts or ends, and work when one writes anywhere, even to memory.
	family, work string
	// zombies have ended, and their counters cannot be read until their parents collect them.
	zombies string
}

// The fields of /proc/PID/stat, counted from the state.
const (
	ownFaults      = 7
	childrenFaults = 8
	ignoredSignals = 30
)

// readActivity tries again if a process ends while it is being read.
func readActivity() activity {
	a := tryReadingActivity()
	for pause := time.Millisecond; pause < 20*time.Millisecond && (a.at.IsZero() || a.zombies != ""); pause *= 4 {
		time.Sleep(pause)
		a = tryReadingActivity()
	}
	return a
}

func tryReadingActivity() activity {
	var a activity
	if _, err := os.Stat("/proc/thread-self/children"); err != nil { // not every kernel lists them
		return a
	}
	for pids := runner.ChildrenOf("self"); len(pids) > 0; pids = pids[1:] {
		// First, so that a child that ends now is counted twice rather than not at all.
		pids = append(pids, runner.ChildrenOf(pids[0])...)
		stat, _ := os.ReadFile("/proc/" + pids[0] + "/stat")
		io, _ := os.ReadFile("/proc/" + pids[0] + "/io")
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		dirtied, err := strconv.ParseInt(counter(io, "write_bytes"), 10, 64)
		switch {
		case len(fields) <= ignoredSignals:
			return activity{}
		case fields[0] == "Z":
			a.zombies += pids[0] + " "
			continue
		case err != nil, forgetsChildren(fields):
			return activity{}
		}
		a.dirtied += dirtied
		a.family += fmt.Sprintln(pids[0], fields[childrenFaults])
		a.work += fmt.Sprintln(counter(io, "wchar"), fields[ownFaults])
	}
	var ended syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended) != nil {
		return activity{}
	}
	const blockSize = 512
	a.at, a.dirtied, a.family = time.Now(), a.dirtied+ended.Oublock*blockSize, fmt.Sprint(a.family, ended.Minflt)
	return a
}

func counter(io []byte, name string) string {
	_, rest, _ := strings.Cut(string(io), "\n"+name+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// forgetsChildren is true of a process that ignores SIGCHLD. Its children's counters end with them.
func forgetsChildren(stat []string) bool {
	ignored, _ := strconv.ParseUint(stat[ignoredSignals], 10, 64)
	return ignored&(1<<(syscall.SIGCHLD-1)) != 0
}

// The file systems that count what a process puts into a file. On the last two, cp can share blocks instead.
const (
	ext4  = 0xef53
	xfs   = 0x58465342
	btrfs = 0x9123683e
)

// wroteNothingIn reports whether the call has written to no file in a directory since the reading.
func (a activity) wroteNothingIn(dir string) (since time.Time, isCertain bool) {
	if a.at.IsZero() {
		return a.at, false
	}
	now := readActivity()
	isCertain = !now.at.IsZero() && now.dirtied == a.dirtied && now.zombies == a.zombies
	var system syscall.Statfs_t
	_ = syscall.Statfs(dir, &system) // an unknown one needs the most evidence
	switch uint32(system.Type) {
	case ext4:
		return a.at, isCertain
	case xfs, btrfs:
		return a.at, isCertain && now.family == a.family
	}
	return a.at, isCertain && now.family == a.family && now.work == a.work
}
