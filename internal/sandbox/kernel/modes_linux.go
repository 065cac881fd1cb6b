package kernel

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// modeFilter hands over chmod, which Landlock does not govern. fchmod needs a file that could be opened.
func modeFilter(c convention) (code []unix.SockFilter) {
	for _, kind := range []CallKind{chmod, fchmodat, fchmodat2} {
		code = append(code, c.on(kind, supervise())...)
	}
	return code
}

// changeMode carries out a chmod for its caller, if the file is writable under the plan.
func (c Syscall) changeMode() error {
	dir, pathIndex, flags := c.Int(0), 1, 0
	switch c.Kind {
	case chmod:
		dir, pathIndex = unix.AT_FDCWD, 0
	case fchmodat2:
		flags = c.Int(3)
	}
	name, err := c.path(pathIndex)
	if err != nil {
		return err
	}
	openFlags := unix.O_PATH | unix.O_CLOEXEC
	switch {
	case name == "" && flags&unix.AT_EMPTY_PATH == 0:
		return unix.ENOENT
	case name != "" && flags&unix.AT_SYMLINK_NOFOLLOW != 0:
		openFlags |= unix.O_NOFOLLOW
	}
	return c.AsCaller(func() error {
		fd, err := unix.Open(c.ourNameFor(dir, name), openFlags, 0)
		if err != nil {
			return err
		}
		defer release(fd)
		file, _ := os.Readlink(NameOf(fd)) // unread, it is in no root
		if !within(file, c.listener.plan.Writable) {
			return unix.EACCES
		}
		return unix.Chmod(NameOf(fd), uint32(c.Int(pathIndex+1)))
	})
}

// ourNameFor returns how this process reaches what the caller names from one of its directories.
func (c Syscall) ourNameFor(dir int, name string) string {
	for prefix, own := range map[string]string{"/proc/self/": "", "/proc/thread-self/": "", "/dev/fd/": "fd/"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return c.Proc(own + rest)
		}
	}
	start := c.Proc("fd/" + strconv.Itoa(dir))
	if dir == unix.AT_FDCWD {
		start = c.Proc("cwd")
	}
	switch {
	case name == "":
		return start
	case name[0] == '/':
		return name
	}
	return start + "/" + name
}
