package snapshot

import (
	"errors"
	"fmt"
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
	objects *objects
	// own are shellguard's own files, relative to the root, which are left out.
	own []string
	// member applies an ignore list: it visits a name, or returns leftOut.
	member func(at dirEntry, previous *node) *node
	// doubted says which saved copies to look for before counting on them. Nil doubts none.
	doubted func(Hash) bool
	// opensClosed says whether to lend the owner the bits to read a path. Nil never does.
	opensClosed func(previous *node) bool
	// stopsAtFailure ends the scan at the first path that cannot be saved.
	stopsAtFailure bool
	// limit bounds the disk that the tree's copies take. Unless it is 0, what cannot be copied is cloned or linked.
	limit int64
	// queues has files saved after the walk, the smallest first, or left to git. The root must be "/".
	queues bool
	// copiesAll leaves no file to git.
	copiesAll bool

	started time.Time
	clocks  clocks
	workers chan struct{}
	seen    atomic.Int64
	taken   atomic.Int64
	failed  atomic.Bool
	// unknown counts the queued files that are new or changed.
	unknown atomic.Int64
	// linksGitObjects is set in a repository that has too many to copy.
	linksGitObjects bool

	mu       sync.Mutex
	failures []failure
	ignored  []Name
	queue    []queuedFile
}

// leftOut stands for a name that is there, but is not to be saved.
var leftOut = &node{}

// A failure is a path that could not be read or saved.
type failure struct {
	path  string
	cause error
}

func (f failure) Error() string { return fmt.Sprintf("cannot save %s: %v", Name(f.path), f.cause) }

func (f failure) Unwrap() error { return f.cause }

// scan returns the part of the tree at root that is in scope, or nil if nothing is there.
func (s *scanner) scan(root string, only scope, previous *node, progress func(files int64)) *node {
	// More workers than cores, since on a first scan they wait for the disk.
	s.workers = make(chan struct{}, min(2*runtime.GOMAXPROCS(0), 16))
	s.started = time.Now()
	defer reportProgress(progress, &s.seen)()
	at := dirEntryAt(root)
	at.only = only
	tree := s.pass(at, previous)
	if !s.queues {
		return tree
	}
	if sound := withoutOrphans(tree, previous); sound != tree {
		s.failures, s.ignored = nil, nil
		s.taken.Store(0)
		return s.pass(at, sound)
	}
	return tree
}

// pass walks a tree, and then saves the files that the walk has queued.
func (s *scanner) pass(at dirEntry, previous *node) *node {
	s.queue = nil
	s.unknown.Store(0)
	tree := s.visit(at, previous)
	if len(s.queue) == 0 {
		return tree
	}
	s.saveBesideGit(tree, s.queue)
	return tidied(tree, previous)
}

func (s *scanner) visit(at dirEntry, previous *node) *node {
	var stat unix.Stat_t
	err := at.lstat(&stat)
	found := node{name: at.name, FileState: entryOf(&stat)}
	switch {
	case err != nil:
	case found.Kind == File:
		return s.visitFile(at, &stat, found, previous)
	case found.Kind == Link:
		found.Target, err = readLink(at)
	case found.Kind == Dir:
		err = s.visitDir(at, &stat, &found, previous)
	}
	return s.concluded(at, found, previous, err)
}

// concluded notes what is missing of a path, and returns its node.
func (s *scanner) concluded(at dirEntry, found node, previous *node, err error) *node {
	if errors.Is(err, unix.ENOENT) && !errors.Is(err, errStore) {
		return nil // it went while we looked
	}
	if found.Hash.mark() == linkMark {
		s.fail(at.path(), errLinked)
	}
	if err != nil {
		s.fail(at.path(), err)
		found.Unsaved = true
	}
	if err != nil && found.Kind == Dir {
		found.children = previous.members() // unknown, so not to be taken for deleted
	}
	if found.equals(previous) {
		return previous
	}
	return new(found)
}

func (s *scanner) fail(path string, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, failure{path, cause})
	s.failed.Store(s.stopsAtFailure)
}

func (s *scanner) visitFile(at dirEntry, stat *unix.Stat_t, found node, previous *node) *node {
	disk := diskFor(stat)
	isSaved := previous != nil && unchanged(&previous.FileState, &found.FileState) && s.isStillSaved(&previous.FileState)
	switch {
	case isSaved && previous.isLeftToGit():
	case isSaved && previous.Hash.isShared() && previous.Hash.mark() != linkMark: // it is whole, and takes no disk
	case isSaved && disk <= smallSize && !previous.Hash.isLinked():
		s.taken.Add(disk)
	case s.queues && at.in.canReopen():
		return s.enqueue(queuedFile{in: at.in, node: new(found), previous: previous, disk: disk, isSaved: isSaved})
	case isSaved:
		s.admits(disk)
	default:
		err := s.saveFile(at, stat, &found, previous, s.admits(disk))
		return s.concluded(at, found, previous, err)
	}
	found.FileState, found.slow = previous.FileState, previous.slow
	return s.concluded(at, found, previous, nil)
}

// admits counts a file against the limit, if it fits.
func (s *scanner) admits(disk int64) bool {
	switch {
	case s.limit == 0:
		return true
	case disk > s.limit:
		return false
	case s.taken.Add(disk) <= s.limit:
		return true
	}
	s.taken.Add(-disk)
	return false
}

func (s *scanner) isStillSaved(entry *FileState) bool {
	switch {
	case entry.Unsaved:
		return false
	case entry.blobIn != "":
		return !s.copiesAll
	}
	return s.doubted == nil || !s.doubted(entry.Hash) || s.objects.holds(entry.Hash, entry.Size)
}

// mayLend returns those of the bits that may be lent to the owner of a path.
func (s *scanner) mayLend(previous *node, bits Mode) Mode {
	if s.opensClosed == nil || !s.opensClosed(previous) {
		return 0
	}
	return bits
}

func (s *scanner) visitDir(at dirEntry, stat *unix.Stat_t, found, previous *node) error {
	dir, err := at.enter(found.Mode, s.mayLend(previous, 0o500))
	if err != nil {
		return err
	}
	dir.id = idOf(stat)
	names, err := s.list(dir, stat, &found.FileState, previous)
	for i, child := range s.visitMembers(dir, names, align(names, previous.members())) {
		switch child {
		case nil:
		case leftOut:
			found.skipped = append(found.skipped, names[i])
		default:
			if found.children == nil {
				found.children = make([]*node, 0, len(names)-i)
			}
			found.children = append(found.children, child)
		}
	}
	return errors.Join(err, dir.leave())
}

// list returns the sorted names to visit in a directory, and completes its entry.
func (s *scanner) list(dir *scanDir, stat *unix.Stat_t, entry *FileState, previous *node) ([]string, error) {
	if dir.only != nil {
		if dir.isSearchOnly {
			return dir.only.names(), nil
		}
		return dir.only.names(), dir.readXattrs(entry)
	}
	entry.inode, entry.ctime = stat.Ino, stat.Ctim.Nano()
	if previous != nil && !previous.Unsaved && unchanged(&previous.FileState, entry) {
		*entry = previous.FileState
		return previous.names(), nil
	}
	if !settled(entry.ctime, s.started) || !s.clocks.of(dir.fd, stat).datesNames {
		entry.ctime = 0
	}
	names, err := dir.readNames()
	return names, errors.Join(err, dir.readXattrs(entry))
}

// batchSize is how many names of one directory a worker takes.
const batchSize = 256

// visitMembers returns a node, nil or leftOut for each name.
func (s *scanner) visitMembers(dir *scanDir, names []string, known []*node) []*node {
	children := make([]*node, len(names))
	work := func(from, to int) {
		if dir.only == nil && s.isWalkOver() {
			s.fail(dir.path, errTimeUp)
			for i := from; i < to; i++ {
				children[i] = unreachedNode(names[i], known[i])
			}
			return
		}
		for i := from; i < to; i++ {
			children[i] = s.visitMember(dir.entry(names[i]), known[i])
		}
		s.seen.Add(int64(to - from))
	}
	var helpers sync.WaitGroup
	for start := 0; start < len(names) && !s.failed.Load(); {
		from, to := start, endOfBatch(known, start)
		if s.isWalkOver() {
			to = len(names)
		}
		start = to
		if to == len(names) || dir.isDeep() {
			work(from, to)
			continue
		}
		select {
		case s.workers <- struct{}{}:
			helpers.Go(func() { work(from, to); <-s.workers })
		default:
			work(from, to)
		}
	}
	helpers.Wait()
	return children
}

func (s *scanner) visitMember(at dirEntry, previous *node) *node {
	if len(s.own) > 0 && slices.Contains(s.own, at.path()) {
		return leftOut
	}
	return s.member(at, previous)
}

// unreachedNode keeps what an earlier scan knew of a name, for a later one to go on from.
func unreachedNode(name string, previous *node) *node {
	kept := node{name: name}
	if previous != nil {
		kept = *previous
	}
	kept.unreached = true
	return &kept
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
		if known[i] == nil || known[i].Kind != File {
			return i + 1
		}
	}
	return end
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
