package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// socketTable returns the rows of some of the kernel's tables of sockets, in columns.
func socketTable(leastColumns int, files ...string) (rows [][]string) {
	for _, file := range files {
		text, _ := os.ReadFile(file) // unread, it shows no socket
		for line := range strings.Lines(string(text)) {
			if row := strings.Fields(line); len(row) >= leastColumns {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// The columns of tcpSockets.
const tcpAddress, tcpState, tcpOwner, tcpInode = 1, 3, 7, 9

const tcpListening = "0A"

func tcpSockets() [][]string { return socketTable(tcpInode+1, "/proc/net/tcp", "/proc/net/tcp6") }

// isServedFromOutside reports whether a local port has a server, and whether all
// that listen there are known to be none of this project's calls.
func (s *Supervisor) isServedFromOutside(port int) bool {
	found := false
	for _, row := range tcpSockets() {
		if row[tcpState] != tcpListening || !strings.HasSuffix(row[tcpAddress], fmt.Sprintf(":%04X", port)) {
			continue
		}
		isAnotherUsers := row[tcpOwner] != strconv.Itoa(os.Geteuid())
		if !isAnotherUsers && !isHeldBy(row[tcpInode], func(pid int) bool { return s.supervisorOf(pid) == 0 }) {
			return false
		}
		found = true
	}
	return found
}

// unixServers returns the inodes of the sockets that serve under a path or an abstract name.
func unixServers(call kernel.Syscall, name string) (inodes []string) {
	shown := strings.Join(strings.Fields(strings.ReplaceAll(name, "\x00", "@")), " ")
	return unixServersNamed(call, func(bound string) bool { return bound == shown })
}

// unixServersNamed chooses by the name that each was bound with. The caller may have left this network, and have a socket of either.
func unixServersNamed(call kernel.Syscall, isWanted func(bound string) bool) (inodes []string) {
	const flags, kind, inode, address, listening, datagram = 3, 4, 6, 7, "00010000", "0002"
	for _, row := range socketTable(address+1, "/proc/net/unix", call.Proc("net/unix")) {
		if isWanted(strings.Join(row[address:], " ")) && (row[flags] == listening || row[kind] == datagram) {
			inodes = append(inodes, row[inode])
		}
	}
	return inodes
}

// isHeldBy reports whether one of the processes that count has a socket open.
func isHeldBy(inode string, counts func(pid int) bool) bool {
	all, _ := runner.Processes()
	slices.Reverse(all) // the newest is the likeliest
	return slices.ContainsFunc(all, func(p runner.Status) bool { return holds(p.Pid, inode) && counts(p.Pid) })
}

func holds(pid int, inode string) bool { return slices.Contains(socketsOf(pid), inode) }

// hasServerAmong reports whether a program that counts listens on a socket of the user's. Each socket is looked into once.
func (s *Supervisor) hasServerAmong(call kernel.Syscall, file string, counts func(program string) bool) bool {
	var stat unix.Stat_t
	if unix.Stat(file, &stat) != nil || int(stat.Uid) != os.Geteuid() {
		return false
	}
	identity := [...]any{stat.Dev, stat.Ino, stat.Ctim}
	if known, isKnown := s.socketServers.Load(identity); isKnown {
		return known == true
	}
	// It may have been bound by a relative name, or through a link.
	mayNameIt := func(name string) bool { return path.Base(name) == path.Base(file) }
	servers := unixServersNamed(call, mayNameIt)
	all, _ := runner.Processes()
	isFound := slices.ContainsFunc(all, func(p runner.Status) bool {
		if !counts(p.Name) {
			return false
		}
		servesUnseen := mayHaveMade(p, file) && slices.ContainsFunc(runner.ArgumentsOf(p.Pid), mayNameIt) // ssh-agent -a FILE
		return servesUnseen || slices.ContainsFunc(servers, func(inode string) bool { return holds(p.Pid, inode) })
	})
	s.socketServers.Store(identity, isFound)
	return isFound
}

// socketsOf returns the inodes of the sockets that a process has open.
func socketsOf(pid int) (inodes []string) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	descriptors, _ := os.ReadDir(dir)
	for _, fd := range descriptors {
		target, _ := os.Readlink(dir + fd.Name())
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			inodes = append(inodes, strings.TrimSuffix(inode, "]"))
		}
	}
	return inodes
}

// servesItself reports whether only this project's calls listen on a socket's file.
func (s *Supervisor) servesItself(call kernel.Syscall, file string) bool {
	servers := unixServers(call, file)
	isOurs := func(pid int) bool { return s.supervisorOf(pid) != 0 }
	return servers != nil && !slices.ContainsFunc(servers, func(inode string) bool {
		if isHeldBy(inode, isOurs) {
			return false
		}
		return isHeldBy(inode, func(int) bool { return true }) || !s.startedWith(file)
	})
}

// startedWith reports whether one of the project's calls started a process that may have made a socket unseen.
func (s *Supervisor) startedWith(socket string) bool {
	all, _ := runner.Processes()
	return slices.ContainsFunc(all, func(p runner.Status) bool { return mayHaveMade(p, socket) && s.supervisorOf(p.Pid) != 0 })
}

// mayHaveMade reports whether a process hides its descriptors, as ssh-agent and gpg-agent do,
// and started just when a socket was made. Neither time can be set.
func mayHaveMade(p runner.Status, socket string) bool {
	const slack, tick = time.Second, 10 * time.Millisecond
	var sinceBoot unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) != nil {
		return false
	}
	made := time.Duration(sinceBoot.Nano()) - time.Since(files.Birth(socket))
	if (time.Duration(p.StartTicks)*tick - made).Abs() > slack {
		return false
	}
	_, err := os.Readlink("/proc/" + strconv.Itoa(p.Pid) + "/fd/0")
	return errors.Is(err, fs.ErrPermission)
}
