package snapshot

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// allHolds returns those of our user's processes.
func allHolds() (holds []hold) {
	limited, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// It fails if it cannot see some process, and lists the rest.
	table, _ := exec.CommandContext(limited, "/usr/sbin/lsof", "-nPw", "-F", "pcfaikn", "-u", strconv.Itoa(os.Getuid())).Output()
	var h hold
	for line := range strings.Lines(string(table)) {
		// A line is a letter and a value. A process comes before its files, and a file's name last.
		switch value := strings.TrimSpace(line[1:]); line[0] {
		case 'p':
			h.pid, _ = strconv.Atoi(value)
		case 'c':
			h.program = value
		case 'f':
			h = hold{pid: h.pid, program: h.program, isFolder: value == "cwd"}
		case 'a':
			h.writes = value == "w" || value == "u"
		case 'i':
			h.inode, _ = strconv.ParseUint(value, 10, 64)
		case 'k':
			h.deleted = value == "0"
		case 'n':
			if h.path = value; strings.HasPrefix(value, "/") {
				holds = append(holds, h)
			}
		}
	}
	return holds
}
