package workspace

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A scanner reads a tree and saves every file that the snapshot before it does
// not vouch for. It works from directory descriptors, and follows no link.
type scanner struct {
	rules    *matcher
	objects  *objects
	listings *listings
	// own are shellguard's own files, relative to the root, which are left out.
	own []string
	// afterRun has it open what the program made unreadable, and go on past
	// what it cannot save. Otherwise the first failure ends the scan.
	afterRun bool
	// scratch is a name that is never ignored.
	scratch string

	workers chan struct{}
	seen    atomic.Int64
	failed  atomic.Bool

	mu       sync.Mutex
	failures []failure
	ignored  []Name
}

// A failure is a path that could not be read or saved.
type failure struct {
	path  string
	cause error
}

func (f failure) Error() string { return fmt.Sprintf("cannot save %s: %v", Name(f.path), f.cause) }

func (f failure) Unwrap() error { return f.cause }

// A spot is a name in an open directory.
type spot struct {
	fd        int
	dir, name string
}

func (at spot) path() string {
	if at.dir == "" { // the root, whose name is absolute
		return "."
	}
	return join(at.dir, at.name)
}

// scan returns the tree at root, or nil if nothing is there.
func (s *scanner) scan(root string, previous *node, progress func(files int64)) *node {
	// More workers than cores, since on a first scan they wait for the disk.
	s.workers = make(chan struct{}, min(2*runtime.GOMAXPROCS(0), 16))
	defer reportProgress(progress, &s.seen)()
	return s.visit(spot{unix.AT_FDCWD, "", root}, previous, false)
}

// reportProgress calls progress now and then during long work, and with -1 at its end.
func reportProgress(progress func(int64), count *atomic.Int64) (stop func()) {
	if progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for wait, shown := time.Second, false; ; wait, shown = 200*time.Millisecond, true {
			select {
			case <-time.After(wait):
				progress(count.Load())
			case <-done:
				if shown {
					progress(-1)
				}
				return
			}
		}
	})
	return func() { close(done); reporter.Wait() }
}

func (s *scanner) visit(at spot, previous *node, noise bool) *node {
	var stat unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(at.fd, at.name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	entry, children := entryOf(&stat), []*node(nil)
	switch {
	case err != nil:
	case entry.Kind == File && previous != nil && unchanged(&previous.Entry, &entry):
		return previous
	case entry.Kind == File:
		err = s.saveFile(at, &entry)
	case entry.Kind == Link:
		entry.Target, err = readLink(at)
	case entry.Kind == Dir:
		children, err = s.visitDir(at, entry.Mode, previous, noise)
	}
	if errors.Is(err, unix.ENOENT) && !errors.Is(err, errStore) {
		return nil // it went while we looked
	}
	if err != nil {
		s.fail(at.path(), err)
		if entry.Unsaved = true; entry.Kind == Dir {
			children = previous.members() // unknown, so not to be taken for deleted
		}
	}
	if previous != nil && previous.Entry == entry && slices.Equal(previous.children, children) {
		return previous
	}
	return &node{at.name, entry, children}
}

// unchanged reports whether a file is surely as it was when it was saved. The
// kernel moves the ctime on every write, and no program can set it back.
func unchanged(saved, now *Entry) bool {
	return saved.Kind == File && saved.ctime != 0 && saved.ctime == now.ctime && saved.inode == now.inode &&
		saved.Size == now.Size && saved.Modified == now.Modified && saved.Mode == now.Mode
}

// settled reports whether a write from now on would give a file another ctime.
// Within one tick of the file system's clock it might not.
func settled(ctime int64, now time.Time) bool {
	tick := 20 * time.Millisecond
	if ctime%int64(10*time.Millisecond) == 0 { // a file system with coarse times
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, ctime)) > tick
}

func (s *scanner) fail(path string, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure{path, cause})
	s.failed.Store(!s.afterRun)
}

func (s *scanner) saveFile(at spot, entry *Entry) error {
	if !settled(entry.ctime, time.Now()) {
		entry.ctime = 0
	}
	file, done, err := s.open(at, entry.Mode, 0o400, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return err
	}
	entry.Hash, entry.Size, err = s.objects.save(file, entry.Size)
	return errors.Join(err, done())
}

// open opens a file or directory for reading. After a run it lends the owner
// the bits that this needs, until done is called.
func (s *scanner) open(at spot, mode, needed Mode, flags int) (file *os.File, done func() error, err error) {
	lent := s.afterRun && mode&needed != needed && os.Geteuid() != 0 && chmodAt(at, mode|needed) == nil
	var fd int
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(at.fd, at.name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	takeBack := func() error {
		if !lent {
			return nil
		}
		return chmodAt(at, mode)
	}
	if err != nil {
		return nil, nil, errors.Join(err, takeBack())
	}
	file = os.NewFile(uintptr(fd), at.name)
	return file, func() error { return errors.Join(takeBack(), file.Close()) }, nil
}

func chmodAt(at spot, mode Mode) error {
	err := unix.Fchmodat(at.fd, at.name, uint32(mode), unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EOPNOTSUPP) { // Linux before 6.6; the caller has just seen that it is no link
		err = unix.Fchmodat(at.fd, at.name, uint32(mode), 0)
	}
	return err
}

func readLink(at spot) (Name, error) {
	target := make([]byte, unix.PathMax)
	length, err := unix.Readlinkat(at.fd, at.name, target)
	return Name(target[:max(length, 0)]), err
}

// batchSize is how many names of one directory a worker takes.
const batchSize = 256

func (s *scanner) visitDir(at spot, mode Mode, previous *node, noise bool) ([]*node, error) {
	dir, done, err := s.open(at, mode, 0o500, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	names, err := s.listings.names(dir)
	known := align(names, previous.members())
	fd, path, children := int(dir.Fd()), at.path(), make([]*node, len(names))
	var helpers sync.WaitGroup
	for start := 0; start < len(names) && !s.failed.Load(); {
		from, to := start, endOfBatch(known, start)
		work := func() {
			for i := from; i < to; i++ {
				children[i] = s.visitMember(spot{fd, path, names[i]}, known[i], noise)
			}
			s.seen.Add(int64(to - from))
		}
		if start = to; start == len(names) {
			work()
			break
		}
		select {
		case s.workers <- struct{}{}:
			helpers.Go(func() { work(); <-s.workers })
		default:
			work()
		}
	}
	helpers.Wait()
	return slices.DeleteFunc(children, func(n *node) bool { return n == nil }), errors.Join(err, done())
}

// align returns the node for each name, or nil. Both lists are sorted.
func align(names []string, nodes []*node) []*node {
	aligned := make([]*node, len(names))
	for i, name := range names {
		for len(nodes) > 0 && nodes[0].name < name {
			nodes = nodes[1:]
		}
		if len(nodes) > 0 && nodes[0].name == name {
			aligned[i], nodes = nodes[0], nodes[1:]
		}
	}
	return aligned
}

// endOfBatch ends a batch after a name that may be a directory, so that
// another worker can take the next one.
func endOfBatch(known []*node, start int) int {
	end := min(start+batchSize, len(known))
	for i := start; i < end; i++ {
		if known[i] == nil || known[i].Kind == Dir {
			return i + 1
		}
	}
	return end
}

// visitMember applies the ignore list. It enters noise only to look for denied
// paths, and keeps of it only the way to them.
func (s *scanner) visitMember(at spot, previous *node, noise bool) *node {
	if len(s.own) > 0 && slices.Contains(s.own, at.path()) {
		return nil
	}
	if !noise && !s.rules.onIgnoreList(at.dir, at.name) || at.name == s.scratch || s.rules.deny.cover(at.path()) {
		return s.visit(at, previous, false)
	}
	if s.afterRun && previous != nil {
		return s.visit(at, previous, true)
	}
	var stat unix.Stat_t
	if !s.rules.deny.reachInto(at.path()) ||
		unix.Fstatat(at.fd, at.name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		s.passOver(at)
		return nil
	}
	if way := s.visit(at, previous, true); len(way.members()) > 0 {
		return way
	}
	s.passOver(at)
	return nil
}

// uninterrupted repeats a system call that a signal has cut short.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
