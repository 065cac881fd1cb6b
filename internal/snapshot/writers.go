package snapshot

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/pathcheck"
)

// spareWriter keeps the file at a name alive under another, if a process has it
// open for writing. Once it is removed or replaced, what that process writes would be lost.
func (r *restorer) spareWriter(dir *os.Root, name string, path Name) error {
	if !r.isBeingWritten(dir, name) {
		return nil
	}
	parent, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer parent.Close()
	aside := keptName(name)
	kept := r.refuge + "/" + aside
	err = inNewDir(kept, func() error { return unix.Linkat(int(parent.Fd()), name, unix.AT_FDCWD, kept, 0) })
	if err != nil { // the store is on another file system
		kept = join(parentOf(string(r.shown(path))), aside)
		err = dir.Link(name, aside)
	}
	if err != nil {
		return fmt.Errorf("a process has it open for writing, and it cannot be kept under another name: %w", err)
	}
	r.notes = append(r.notes, fmt.Sprintf("a process still has %s open; what it writes now goes to %s", r.shown(path), Name(kept)))
	return nil
}

// keptName returns a new name for something that is moved out of the way.
func keptName(name string) string { return name[:min(len(name), 200)] + ".kept-" + newToken() }

func (r *restorer) isBeingWritten(dir *os.Root, name string) bool {
	info, err := dir.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if file, err := dir.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0); err == nil {
		defer file.Close()
		fd := int(file.Fd())
		if busy, known := hasWriter(fd); busy || known && fileSystemOf(fd).knowsWriters {
			return busy
		}
	}
	_, open := r.openFiles()[info.Sys().(*syscall.Stat_t).Ino]
	return open
}

// warnOfOrphan says so if the file that comes back was deleted or replaced under a process that writes to it.
func (r *restorer) warnOfOrphan(c Change) {
	replaced := c.Before.is(File) && (c.After == nil || c.After.inode != c.Before.inode)
	if replaced && c.Before.inode != 0 && r.openFiles()[c.Before.inode].deleted {
		r.notes = append(r.notes, fmt.Sprintf("a process still has the deleted %s open; restart it, or what it writes is lost", r.shown(c.Path)))
	}
}

// A hold is a process's use of a file, open or mapped, or on the folder that it runs in.
type hold struct {
	pid           int
	program, path string
	// inode is known if it writes.
	inode                     uint64
	writes, deleted, isFolder bool
}

// isShellsFolder reports whether the hold only says where we, or the shell that started us, stand.
func (h hold) isShellsFolder() bool {
	return h.isFolder && (h.pid == os.Getpid() || h.pid == os.Getppid())
}

// openFiles returns by inode the holds that write beneath the root.
func (r *restorer) openFiles() map[uint64]hold {
	if r.written == nil {
		r.written = map[uint64]hold{}
		for _, h := range allHolds() {
			if h.writes && pathcheck.Within(foldCase(h.path), foldCase(r.root)) {
				r.written[h.inode] = h
			}
		}
	}
	return r.written
}
