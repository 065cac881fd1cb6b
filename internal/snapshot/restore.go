package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A restorer takes paths from the After of their changes to the Before. A file
// comes back by rename, so nothing is written through a link, hard or soft.
type restorer struct {
	cursor
	objects *objects
	scratch string
	// refuge is where a file goes that a process is still writing, and written are such files by inode.
	refuge  string
	written map[uint64]hold
	// shown returns a path as the user would write it.
	shown func(Name) Name
	// failed are the paths that it could not take back, and notes what else the user should know.
	failed map[Name]error
	notes  []string
}

func (s *Store) newRestorer(root string, o *objects, scratch string) *restorer {
	asItIs := func(path Name) Name { return path }
	return &restorer{cursor: cursor{root: root}, objects: o, scratch: scratch, refuge: s.path("open"), shown: asItIs, failed: map[Name]error{}}
}

var (
	errMovedOn = errors.New("it changed again during the rollback")
	errUnsaved = errors.New("what is there could not be saved, and would be lost")
	// errHoldsOthers is no fault: a new directory stays for the ignored files in it.
	errHoldsOthers = errors.New("it holds ignored files")
)

// dirModes returns, each before those beneath it, the directories that the
// changes bring back or must first open up, with the modes that they end with.
func dirModes(changes []Change, current *node) []dirMode {
	modes, seen := map[string]*FileState{}, map[string]bool{}
	for _, c := range changes {
		for dir := string(c.Path); !seen[dir]; dir = parentOf(dir) {
			seen[dir] = true
			if now := current.find(dir).entry(); now.is(Dir) && now.Mode&0o700 != 0o700 && int(now.UID) == os.Geteuid() {
				modes[dir] = now
			}
		}
	}
	for _, c := range changes {
		if c.Before.is(Dir) {
			modes[string(c.Path)] = c.Before
		}
	}
	var dirs []dirMode
	for _, path := range slices.SortedFunc(maps.Keys(modes), inTreeOrder) {
		dirs = append(dirs, dirModeOf(path, modes[path]))
	}
	return dirs
}

// inTreeOrder sorts paths as a comparison lists them.
func inTreeOrder(a, b string) int {
	key := func(path string) string {
		if path == "." {
			return ""
		}
		return strings.ReplaceAll(path, "/", "\x00")
	}
	return strings.Compare(key(a), key(b))
}

// restore goes on past a failure, to take back as much as it can.
func (r *restorer) restore(changes []Change, dirs []dirMode) {
	defer r.close()
	r.failed = map[Name]error{}
	r.withDirsOpen(dirs, func() { r.apply(changes) })
}

// apply first removes what is to go, and then brings back the rest.
func (r *restorer) apply(changes []Change) {
	for _, c := range slices.Backward(changes) {
		if c.After != nil && (c.Before == nil || c.Before.is(Dir) != c.After.is(Dir)) {
			r.try(c.Path, r.remove(c))
			step("removed")
		}
	}
	for _, c := range changes {
		if c.Before != nil && r.failed[c.Path] == nil {
			r.try(c.Path, r.bringBack(c))
			step("restored")
		}
	}
}

func (r *restorer) try(path Name, err error) {
	if err != nil && r.failed[path] == nil {
		r.failed[path] = err
	}
}

// withDirsOpen lets the owner work in the directories, and then gives them their modes.
func (r *restorer) withDirsOpen(dirs []dirMode, work func()) {
	for _, d := range dirs {
		d.Mode |= 0o700
		_ = r.setDirMode(d) // if this matters, the work fails and says so
		step("opened directory")
	}
	work()
	for _, d := range slices.Backward(dirs) {
		r.try(d.Path, r.setDirMode(d))
		step("closed directory")
	}
}

// expect returns a path's directory and name if what is there is still what
// the scan saved. Someone may be at work in the folder.
func (r *restorer) expect(path Name, want *FileState) (*os.Root, string, error) {
	dir, name, info, err := r.lstat(string(path))
	switch {
	case r.objects.deadline.passed():
		return nil, "", errTimeUp
	case want != nil && want.Unsaved:
		return nil, "", errUnsaved
	case dir == nil || err != nil && !isAbsent(err):
		return nil, "", err
	case (err == nil) != (want != nil):
		return nil, "", errMovedOn
	case want == nil:
		return dir, name, nil
	}
	stat := info.Sys().(*syscall.Stat_t)
	if kindOf(uint32(stat.Mode)) != want.Kind || //nolint:unconvert // 16 bits on macOS
		want.Kind == File && (stat.Ino != want.inode || stat.Size != want.Size || info.ModTime().UnixNano() != want.Modified) {
		return nil, "", errMovedOn
	}
	return dir, name, nil
}

func (r *restorer) remove(c Change) error {
	dir, name, err := r.expect(c.Path, c.After)
	if err == nil {
		err = r.spareWriter(dir, name, c.Path)
	}
	if err != nil {
		return err
	}
	if err = dir.Remove(name); !errors.Is(err, unix.ENOTEMPTY) && !errors.Is(err, unix.EEXIST) {
		return err
	}
	if c.Before == nil {
		return errHoldsOthers
	}
	aside := keptName(name)
	r.notes = append(r.notes, fmt.Sprintf("moved the directory %s to %s, since %v", r.shown(c.Path), Name(aside), errHoldsOthers))
	return dir.Rename(name, aside)
}

func (r *restorer) bringBack(c Change) error {
	present := c.After
	switch {
	case c.Before.is(Dir) && present.is(Dir):
		return nil // only its mode differs
	case c.Before.is(Dir) || present.is(Dir):
		present = nil // it has been removed
	}
	dir, name, err := r.expect(c.Path, present)
	switch {
	case err != nil:
		return err
	case c.Before.is(Dir):
		return dir.Mkdir(name, 0o700)
	case c.Before.is(File) && sameContent(c.Before, present) && (c.Before.inode == present.inode || c.Before.Hash.isShared()):
		return setAttributes(dir, name, c.Before)
	}
	err = r.objects.place(dir, r.scratch, c.Before)
	step("wrote scratch file")
	if err == nil { // a large file takes time, so look again
		_, _, err = r.expect(c.Path, present)
	}
	if err == nil {
		err = r.spareWriter(dir, name, c.Path)
	}
	if err == nil {
		r.warnOfOrphan(c)
		err = dir.Rename(r.scratch, name)
	}
	if err != nil {
		_ = dir.Remove(r.scratch) // it may not have been made
	}
	return err
}

// place makes anything but a directory under a new name.
func (o *objects) place(dir *os.Root, name string, entry *FileState) error {
	if entry.Hash.isShared() && o.placeShared(dir, name, entry) {
		return setAttributes(dir, name, entry)
	}
	return create(dir, name, entry, func(file *os.File) error { return o.extract(file, entry) })
}

// create makes anything but a directory under a new name, with fill for a file's content.
func create(dir *os.Root, name string, entry *FileState, fill func(*os.File) error) (err error) {
	var file *os.File
	switch entry.Kind {
	case File:
		if file, err = dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			err = errors.Join(fill(file), file.Close())
		}
		if err == nil {
			err = dir.Chtimes(name, time.Time{}, time.Unix(0, entry.Modified))
		}
	case Link:
		err = dir.Symlink(string(entry.Target), name)
	default:
		if file, err = dir.Open("."); err == nil {
			err = errors.Join(makeSpecial(file, name, entry), file.Close())
		}
	}
	if err != nil {
		return err
	}
	return setAttributes(dir, name, entry)
}

func setAttributes(dir *os.Root, name string, entry *FileState) error {
	mode := entry.Mode.fileMode()
	// The owner goes first, since a chown clears the setuid bit.
	err := dir.Lchown(name, int(entry.UID), int(entry.GID))
	if err != nil && entry.Kind == File { // it must not run as someone that it did not belong to
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	if err = unlessForbidden(err); err != nil || entry.Kind == Link {
		return err
	}
	if entry.Kind == File || entry.Kind == Dir {
		err = writeXattrs(dir, name, entry)
	}
	if err != nil && entry.ACL != "" { // the group's bits were the ACL's mask, not the group's rights
		mode &^= 0o070
	}
	return errors.Join(err, dir.Chmod(name, mode))
}
