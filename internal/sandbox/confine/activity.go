package confine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
	"github.com/shellguard/shellguard/pathcheck"
)

// An activity is a reading of the kernel's counters for all the processes of a call.
// The zero value says that some could not be read.
type activity struct {
	at time.Time
	// dirtied is how many bytes they have put into files on a disk. Pipes, sockets and terminals do not count.
	dirtied int64
	// written is how many bytes the living ones and their children have written anywhere.
	written int64
	// logs has the size of each file that they may be adding to.
	logs map[string]int64
	// processes changes when one of them starts or ends, and faults when one touches new memory.
	processes, faults string
	// endedFaults changes when one ends that had no parent left.
	endedFaults int64
	// zombies have ended, and their counters cannot be read until their parents collect them.
	zombies string
}

// The fields of /proc/PID/stat, counted from the state.
const (
	ownFaults      = 7
	childrenFaults = 8
	ignoredSignals = 30
)

// readActivity tries again if a process ends or writes while it is being read.
func readActivity(logs []string) activity {
	a := tryReadingActivity(logs)
	for pause := time.Millisecond; pause < 20*time.Millisecond; pause *= 4 {
		again := tryReadingActivity(logs)
		if !a.at.IsZero() && a.zombies == "" && again.written == a.written {
			break
		}
		time.Sleep(pause)
		a = tryReadingActivity(logs)
	}
	return a
}

func tryReadingActivity(logs []string) activity {
	a := activity{logs: map[string]int64{}}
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
		written, _ := strconv.ParseInt(counter(io, "wchar"), 10, 64) // it comes with the other
		a.dirtied, a.written = a.dirtied+dirtied, a.written+written
		a.processes += fmt.Sprintln(pids[0], fields[childrenFaults])
		a.faults += fields[ownFaults] + " "
		logs = append(slices.Clip(logs), openFiles(pids[0])...)
	}
	for _, file := range logs {
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			a.logs[file] = info.Size()
		}
	}
	var ended syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended) != nil {
		return activity{}
	}
	const blockSize = 512
	a.at, a.dirtied, a.endedFaults = time.Now(), a.dirtied+ended.Oublock*blockSize, ended.Minflt
	return a
}

// openFiles returns a process's first few, among which its logs are.
func openFiles(pid string) (names []string) {
	const most = 32
	descriptors, _, _ := readDir("/proc/"+pid+"/fd", most)
	for _, fd := range descriptors {
		if name, _ := os.Readlink("/proc/" + pid + "/fd/" + fd.Name()); filepath.IsAbs(name) {
			names = append(names, name)
		}
	}
	return names
}

// onlyLogged reports whether the growth of its logs, other than a file, accounts for every byte written since an earlier reading.
func (a activity) onlyLogged(earlier activity, file string) bool {
	unexplained := a.written - earlier.written
	for log, size := range a.logs {
		if before, wasOpen := earlier.logs[log]; wasOpen && !pathcheck.Within(log, file) {
			unexplained -= size - before
		}
	}
	return a.written > earlier.written && unexplained == 0 && a.endedFaults == earlier.endedFaults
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

// hasNotWritten reports whether it is certain that the call has put nothing into a file since the reading.
func (a activity) hasNotWritten(file string) (since time.Time, isCertain bool) {
	if a.at.IsZero() {
		return a.at, false
	}
	now := readActivity(slices.Collect(maps.Keys(a.logs)))
	isComplete := !now.at.IsZero() && now.zombies == a.zombies
	leftFilesAlone := isComplete && (now.dirtied == a.dirtied || now.onlyLogged(a, file))
	startedNothing := now.processes == a.processes && now.endedFaults == a.endedFaults
	var system syscall.Statfs_t
	_ = syscall.Statfs(filepath.Dir(file), &system) // an unknown one needs the most evidence
	switch uint32(system.Type) {
	case ext4:
		return a.at, leftFilesAlone
	case xfs, btrfs:
		return a.at, leftFilesAlone && startedNothing
	}
	isIdle := now.written == a.written && now.faults == a.faults
	return a.at, isComplete && startedNothing && (isIdle || now.onlyLogged(a, file))
}
