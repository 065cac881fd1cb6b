package kernel

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// This file reaches into the process that has made a system call.

// Proc returns the path of one of the calling thread's files under /proc.
func (c Syscall) Proc(name string) string { return "/proc/" + strconv.Itoa(c.Thread) + "/" + name }

// Info returns the lines of /proc about one of the caller's descriptors.
func (c Syscall) Info(fd int) (info ProcFile) {
	_ = c.AsCaller(func() error { // unread, it has no lines
		info = readProcFile(c.Proc("fdinfo/" + strconv.Itoa(fd)))
		return nil
	})
	return info
}

// A ProcFile is lines of the form "key: value".
type ProcFile string

func readProcFile(name string) ProcFile {
	text, _ := os.ReadFile(name) // unread, it has no lines
	return ProcFile(text)
}

// Field returns the value of a key, or "".
func (f ProcFile) Field(key string) string {
	_, rest, _ := strings.Cut(string(f), "\n"+key+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (f ProcFile) numbers(key string) (numbers []int) {
	for word := range strings.FieldsSeq(f.Field(key)) {
		if number, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Link returns where one of the caller's links under /proc leads, or "".
func (c Syscall) Link(name string) (target string) {
	_ = c.AsCaller(func() (err error) {
		target, err = os.Readlink(c.Proc(name))
		return err
	})
	return target
}

// Process returns the id of the process whose thread made the call, or 0.
func (c Syscall) Process() int {
	pid, _ := strconv.Atoi(readProcFile(c.Proc("status")).Field("Tgid"))
	return pid
}

// Descriptors returns those of the caller's descriptors that lead to something with this ending.
func (c Syscall) Descriptors(ending string) (fds []int) {
	_ = c.AsCaller(func() error { // unread, there are none
		entries, err := os.ReadDir(c.Proc("fd"))
		for _, entry := range entries {
			target, _ := os.Readlink(c.Proc("fd/" + entry.Name()))
			if fd, err := strconv.Atoi(entry.Name()); err == nil && strings.HasSuffix(target, ending) {
				fds = append(fds, fd)
			}
		}
		return err
	})
	return fds
}

// Descriptor returns a copy of one of the caller's descriptors. A container may forbid that.
func (c Syscall) Descriptor(fd int) (int, error) {
	process, err := unix.PidfdOpen(c.Process(), 0)
	if err != nil {
		return 0, err
	}
	defer release(process)
	if err := c.stillWaits(); err != nil {
		return 0, err
	}
	return unix.PidfdGetfd(process, fd, 0)
}

// Read copies up to size bytes from the caller's memory.
func (c Syscall) Read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(c.Thread, []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) { // as in some containers
		err = c.AsCaller(func() (err error) {
			n, err = readAt(c.Proc("mem"), data, address)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return data[:n], c.stillWaits()
}

func readAt(file string, data []byte, offset uint64) (int, error) {
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer release(fd)
	return unix.Pread(fd, data, int64(offset))
}

// Write copies data into the caller's memory.
func (c Syscall) Write(address uint64, data []byte) error {
	return c.AsCaller(func() error {
		fd, err := unix.Open(c.Proc("mem"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer release(fd)
		if err := c.stillWaits(); err != nil {
			return err
		}
		_, err = unix.Pwrite(fd, data, int64(address))
		return err
	})
}

// path returns an argument that is a path.
func (c Syscall) path(index int) (string, error) {
	data, err := c.Read(c.Args[index], unix.PathMax)
	name, _, ends := bytes.Cut(data, []byte{0})
	if err == nil && !ends {
		err = unix.ENAMETOOLONG
	}
	return string(name), err
}

// AsCaller runs act with the caller's user and groups. They differ from ours where
// root has run su, and root in a container may not look into another user's process.
func (c Syscall) AsCaller(act func() error) error {
	if os.Geteuid() != 0 {
		return act()
	}
	const effective = 1
	status := readProcFile(c.Proc("status"))
	users, groups := status.numbers("Uid"), status.numbers("Gid")
	switch {
	case len(users) <= effective || len(groups) <= effective:
		return unix.ESRCH
	case users[effective] == 0:
		return act()
	}
	return onSpareThread(func() error {
		err := errors.Join(unix.Setgroups(status.numbers("Groups")),
			setEffectiveID(unix.SYS_SETRESGID, groups[effective]), setEffectiveID(unix.SYS_SETRESUID, users[effective]))
		if err != nil {
			return err
		}
		return act()
	})
}

// setEffectiveID changes this thread alone, where the library's calls would change them all.
func setEffectiveID(call uintptr, id int) error {
	const unchanged = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}

// onSpareThread runs f on a thread that ends with it, so f may change the thread for good.
func onSpareThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			result <- f()
			return
		}
		// The first thread never ends. While it is locked here, the next try gets another.
		defer runtime.UnlockOSThread()
		result <- onSpareThread(f)
	}()
	return <-result
}

// NameOf returns a path that leads to whatever one of this process's descriptors is open on.
func NameOf(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
