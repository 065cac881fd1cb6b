package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// isServedFromOutside reports whether a local port has a server, and whether all
// that listen there are known to be none of this project's calls.
func (s *Supervisor) isServedFromOutside(port int) bool {
	const address, state, owner, inode, listening = 1, 3, 7, 9, "0A"
	found := false
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // unread, it shows no server
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if len(fields) <= inode || fields[state] != listening || !strings.HasSuffix(fields[address], fmt.Sprintf(":%04X", port)) {
				continue
			}
			isAnotherUsers := fields[owner] != strconv.Itoa(os.Geteuid())
			if !isAnotherUsers && !s.isHeldOutside("socket:["+fields[inode]+"]") {
				return false
			}
			found = true
		}
	}
	return found
}

// isHeldOutside reports whether a process that no call has started has a socket open.
func (s *Supervisor) isHeldOutside(socket string) bool {
	all, _ := runner.Processes()
	for _, p := range slices.Backward(all) {
		dir := "/proc/" + strconv.Itoa(p.Pid) + "/fd/"
		descriptors, _ := os.ReadDir(dir)
		for _, fd := range descriptors {
			if target, _ := os.Readlink(dir + fd.Name()); target == socket && s.supervisorOf(p.Pid) == 0 {
				return true
			}
		}
	}
	return false
}
