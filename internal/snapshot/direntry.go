package snapshot

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A dirEntry is a name in a directory that a scan has open.
type dirEntry struct {
	in   *scanDir
	name string
	// only is what to visit beneath it.
	only scope
	// noise says that it is on the guard's ignore list, or beneath what is. For a checkpoint, most of it is left out.
	noise bool
}

// dirEntryAt returns the entry for an absolute path.
func dirEntryAt(path string) dirEntry {
	return dirEntry{in: &scanDir{handle: handle{fd: unix.AT_FDCWD}}, name: path}
}

func (at dirEntry) path() string {
	if at.in.path == "" { // the root, whose name is absolute
		return "."
	}
	return join(at.in.path, at.name)
}

func (at dirEntry) lstat(stat *unix.Stat_t) error {
	return uninterrupted(func() error { return unix.Fstatat(at.in.fd, at.name, stat, unix.AT_SYMLINK_NOFOLLOW) })
}

// kind returns "" where there is nothing, or no telling.
func (at dirEntry) kind() Kind {
	var stat unix.Stat_t
	if at.lstat(&stat) != nil {
		return ""
	}
	return entryOf(&stat).Kind
}

func (at dirEntry) chmod(mode Mode) error {
	err := unix.Fchmodat(at.in.fd, at.name, uint32(mode), unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EOPNOTSUPP) { // Linux before 6.6; the caller has just seen that it is no link
		err = unix.Fchmodat(at.in.fd, at.name, uint32(mode), 0)
	}
	return err
}

func readLink(at dirEntry) (Name, error) {
	target := make([]byte, unix.PathMax)
	length, err := unix.Readlinkat(at.in.fd, at.name, target)
	return Name(target[:max(length, 0)]), err
}

// A handle is a file or directory that is open for reading.
type handle struct {
	fd   int
	file *os.File // owns fd, if set
	// lent says that the owner was given bits to read it, and that it is to end with mode.
	lent bool
	mode Mode
}

// open lends the owner those of the bits in lend that mode lacks, until the handle is closed.
func (at dirEntry) open(mode, lend Mode, flags int) (handle, error) {
	h := handle{mode: mode}
	if mode&lend != lend && os.Geteuid() != 0 {
		h.lent = at.chmod(mode|lend) == nil
	}
	err := uninterrupted(func() (err error) {
		h.fd, err = unix.Openat(at.in.fd, at.name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil && h.lent {
		err = errors.Join(err, at.chmod(mode))
	}
	return h, err
}

func (h *handle) asFile() *os.File {
	if h.file == nil {
		h.file = os.NewFile(uintptr(h.fd), "")
	}
	return h.file
}

// readXattrs fills in an entry's ACL and attributes, as they are without the bits lent.
func (h *handle) readXattrs(entry *FileState) error {
	err := readXattrs(h.fd, entry)
	if h.lent {
		entry.ACL = entry.ACL.withOwnerRights(h.mode)
	}
	return err
}

func (h *handle) close() (err error) {
	if h.lent {
		err = unix.Fchmod(h.fd, uint32(h.mode))
	}
	if h.file != nil {
		return errors.Join(err, h.file.Close())
	}
	return errors.Join(err, unix.Close(h.fd))
}

// maxOpenDepth is how many nested directories are kept open. A tree may be
// deeper than a process has descriptors.
const maxOpenDepth = 16

// A scanDir is a directory that a scan is in.
type scanDir struct {
	handle
	parent *scanDir
	path   string
	id     fileID
	depth  int
	only   scope
	noise  bool
	// isSearchOnly says that it is on the way to the scope, and may not be read.
	isSearchOnly bool
	// parked is what the directory is known by while its descriptor is closed.
	parked fileID
}

const noDescriptor = -1

var errMovedAway = errors.New("it was moved during the scan")

// canReopen reports whether the directory can be opened by its path once the scan has left it.
func (d *scanDir) canReopen() bool {
	for above := d; above != nil; above = above.parent {
		if above.lent {
			return false
		}
	}
	return d.path != "" && len(d.path) < unix.PathMax/2
}

// isDeep reports whether the directory gives up its descriptor while the scan
// is beneath it. Only one worker can then be in it.
func (d *scanDir) isDeep() bool { return d.depth > maxOpenDepth }

func (d *scanDir) entry(name string) dirEntry {
	return dirEntry{in: d, name: name, only: d.only[name], noise: d.noise}
}

func (at dirEntry) enter(mode, lend Mode) (*scanDir, error) {
	opened, err := at.open(mode, lend, unix.O_DIRECTORY)
	isSearchOnly := errors.Is(err, unix.EACCES) && at.only != nil
	if isSearchOnly {
		opened, err = at.open(mode, 0, unix.O_DIRECTORY|searchOnly)
	}
	if err != nil {
		return nil, err
	}
	parent := at.in
	var stat unix.Stat_t
	if parent.isDeep() && unix.Fstatat(opened.fd, "..", &stat, 0) == nil {
		_ = unix.Close(parent.fd) // a directory has nothing to flush
		parent.fd, parent.parked = noDescriptor, idOf(&stat)
	}
	dir := &scanDir{handle: opened, parent: parent, path: at.path(), depth: parent.depth + 1, only: at.only, noise: at.noise}
	dir.isSearchOnly = isSearchOnly
	return dir, nil
}

// leave closes the directory, and opens its parent again if that was parked.
func (d *scanDir) leave() (err error) {
	if d.parent.fd == noDescriptor {
		err = d.reopenParent()
	}
	return errors.Join(err, d.close())
}

func (d *scanDir) reopenParent() error {
	fd, err := unix.Openat(d.fd, "..", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || idOf(&stat) != d.parent.parked {
		return errors.Join(errMovedAway, unix.Close(fd))
	}
	d.parent.fd = fd
	return nil
}

// readNames returns the directory's names, sorted.
func (d *scanDir) readNames() ([]string, error) {
	fd, err := unix.FcntlInt(uintptr(d.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), d.path)
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, errors.Join(err, dir.Close())
}

// uninterrupted repeats a system call that a signal has cut short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
