package snapshot

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// allHolds returns those of the processes that we can see.
func allHolds() (holds []hold) {
	for _, pid := range allProcesses() {
		dir := "/proc/" + strconv.Itoa(pid)
		program, _ := os.ReadFile(dir + "/comm") // it may have ended
		add := func(h hold) {
			h.pid, h.program = pid, strings.TrimSpace(string(program))
			if h.path, h.deleted = strings.CutSuffix(h.path, " (deleted)"); strings.HasPrefix(h.path, "/") {
				holds = append(holds, h)
			}
		}
		folder, _ := os.Readlink(dir + "/cwd") // another user's cannot be read
		add(hold{path: folder, isFolder: true})
		eachSharedMapping(pid, func(inode uint64, path string) { add(hold{path: path, inode: inode, writes: true}) })
		descriptors, _ := namesIn(dir + "/fd")
		for _, fd := range descriptors {
			name := dir + "/fd/" + fd
			path, _ := os.Readlink(name)
			// The link's own mode says how the file was opened.
			var link, file unix.Stat_t
			writes := strings.HasPrefix(path, "/") && unix.Lstat(name, &link) == nil && link.Mode&ownerWrite != 0 && unix.Stat(name, &file) == nil
			add(hold{path: path, inode: file.Ino, writes: writes})
		}
	}
	return holds
}
