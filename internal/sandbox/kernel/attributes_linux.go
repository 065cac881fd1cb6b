package kernel

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An attributeCall changes a file's mode, owner, times or access list, none of which Landlock governs.
// Those that take a descriptor are left alone, since they need a file that could be opened.
type attributeCall struct {
	// hasDir says that a directory's descriptor comes before the path.
	hasDir bool
	// flagsIndex is the argument with the AT_ flags. It is 0 if the call has none, and behaves as with flags.
	flagsIndex, flags int
}

var attributeCalls = map[CallKind]attributeCall{
	chmod:        {},
	fchmodat:     {hasDir: true},
	fchmodat2:    {hasDir: true, flagsIndex: 3},
	chown:        {},
	lchown:       {flags: unix.AT_SYMLINK_NOFOLLOW},
	fchownat:     {hasDir: true, flagsIndex: 4},
	utimensat:    {hasDir: true, flagsIndex: 3},
	setxattr:     {},
	lsetxattr:    {flags: unix.AT_SYMLINK_NOFOLLOW},
	removexattr:  {},
	lremovexattr: {flags: unix.AT_SYMLINK_NOFOLLOW},
}

func attributeFilter(c convention) (code []unix.SockFilter) {
	const pathHigh = 16 + 8*1 + 4
	for _, kind := range slices.Sorted(maps.Keys(attributeCalls)) {
		if kind == utimensat { // with no path, it takes a descriptor
			code = append(code, c.on(kind, argument(1), when(0, load(pathHigh), when(0, allow())), supervise())...)
			continue
		}
		code = append(code, c.on(kind, supervise())...)
	}
	return code
}

// changeAttribute answers such a call. It passes if the file is writable under the plan.
func (c Syscall) changeAttribute(call attributeCall) {
	dir, pathIndex := unix.AT_FDCWD, 0
	if call.hasDir {
		dir, pathIndex = c.Int(0), 1
	}
	if call.flagsIndex != 0 {
		call.flags = c.Int(call.flagsIndex)
	}
	// A mode is set here, so that the path cannot be swapped after the check.
	isMode := c.Kind == chmod || c.Kind == fchmodat || c.Kind == fchmodat2
	err := c.withWritable(dir, pathIndex, call.flags, func(file string) error {
		if isMode {
			return unix.Chmod(file, uint32(c.Int(pathIndex+1)))
		}
		return nil
	})
	if err != nil || isMode {
		c.Return(err)
		return
	}
	c.Continue()
}

// withWritable gives act a name for the file that an argument leads to, unless the plan keeps it from being written.
func (c Syscall) withWritable(dir, pathIndex, flags int, act func(file string) error) error {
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
		return act(NameOf(fd))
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
