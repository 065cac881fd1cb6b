package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shellguard/shellguard/pathcheck"
)

// DefaultMaxSize bounds the checkpoints of all projects together, unless the settings say otherwise.
const DefaultMaxSize = 2 << 30

// CheckpointSettings say what to keep of a project.
type CheckpointSettings struct {
	// Root is the top of the worktree, or of the project outside git. It is absolute.
	Root string
	// Others are the further directories that an opaque call may write. They are absolute and resolved.
	Others []string
	// Ignore has globs for names at any depth and, with a slash in them, for
	// paths. It never applies inside .git, or to what git tracks.
	Ignore []string
	// Getenv finds the user's git settings. Nil stands for an empty environment.
	Getenv func(name string) string
	// MaxSize is in bytes; 0 means [DefaultMaxSize]. One checkpoint may take half of it.
	MaxSize int64
	// Own are absolute paths that shellguard writes during calls, such as its log.
	Own []string
}

// Checkpoints record what calls change in one project, so that it can be taken back.
// Any number of goroutines and processes may use a project's checkpoints at once.
//
// [Checkpoints.Begin] saves what a call may write, and [Checkpoints.Finish] records what it did write.
// A change in a call's paths between the two is on its record. It is uncertain unless it
// is known to be the call's; see whose.go. Every other change is the user's.
type Checkpoints struct {
	store *Store
	// root is the worktree at hand, and main the one that names the history.
	root, main string
	others     []string
	dir        string // the history's directory in the store
	ignore     []string
	getenv     func(string) string
	own        []string
	maxSize    int64
	// attended has an attendance for each of this process's attended calls, by id.
	attended sync.Map
}

const checkpointVersion = 1

// Checkpoints returns those of a project, which all its worktrees share.
func (s *Store) Checkpoints(settings CheckpointSettings) (*Checkpoints, error) {
	if !filepath.IsAbs(settings.Root) || settings.MaxSize < 0 {
		return nil, errors.New("checkpoints need an absolute root, and a size that is not negative")
	}
	// The root need not exist: a call may have deleted it.
	root, err := pathcheck.Resolve("/", settings.Root)
	if err != nil {
		return nil, err
	}
	rules, err := Rules{Ignore: settings.Ignore}.anchored(root)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(); err != nil {
		s.notify("%v", err)
	}
	c := s.checkpointsAt(root)
	c.others, c.own, c.maxSize = settings.Others, s.ownPaths("/", settings.Own), cmp.Or(settings.MaxSize, DefaultMaxSize)
	if settings.Getenv != nil {
		c.getenv = settings.Getenv
	}
	for _, glob := range rules.Ignore {
		c.ignore = append(c.ignore, c.inEachRoot(glob)...)
	}
	return c, nil
}

func (s *Store) checkpointsAt(root string) *Checkpoints {
	main := s.mainWorktree(root)
	return &Checkpoints{
		store: s, root: root, main: main, dir: s.path(historiesDir, keyOf(main)),
		maxSize: DefaultMaxSize, getenv: func(string) string { return "" },
	}
}

// roots returns the directories that an opaque call may write.
func (c *Checkpoints) roots() (roots []Name) {
	for _, dir := range append([]string{c.root}, c.others...) {
		roots = append(roots, nameOf(dir))
	}
	return roots
}

// inEachRoot returns a glob for paths once for each root, and a glob for names as it is.
func (c *Checkpoints) inEachRoot(glob string) (globs []string) {
	if !strings.Contains(strings.TrimRight(glob, "/"), "/") {
		return []string{glob}
	}
	for _, root := range c.roots() {
		globs = append(globs, escapeWildcards(string(root))+"/"+glob)
	}
	return globs
}

// A PlannedCall is a command or a file tool that is about to run.
type PlannedCall struct {
	// ID is any text by which Finish or Abandon will know the call, perhaps in another process.
	ID string
	// Via, Session and Command are for the record. The caller removes secrets.
	Via, Session, Command string
	// Writes are the absolute, resolved paths that it may write, each with all
	// beneath it. They need not exist.
	Writes []string
	// Opaque says that it may write anywhere in the project.
	Opaque bool
	// ChangesRepository says that it has git change the repository, Discards that it
	// throws work away, and Background that it starts a job that may outlive it.
	ChangesRepository, Discards, Background bool
	// RunsUnknownCode says that it may go on long after the writes that are known, as a server does.
	RunsUnknownCode bool
	// TemporaryDirs are where what this project's calls have made need not be kept.
	TemporaryDirs []string
	// Attended says that this process will finish the call through the same
	// Checkpoints. Nobody else then settles it while the process lives.
	Attended bool
	// Thorough has every saved copy checked, even in a large tree. Set it when a
	// question is skipped on the strength of the checkpoint.
	Thorough bool
	// Deadline is when Begin gives up. The zero value is never.
	Deadline time.Time
}

// Begin saves what a call may write. It waits for no other call's command, and
// changes nothing in the project, so it can come before the verdict.
//
// The checkpoint says what is held, also with an error: it then holds nothing.
func (c *Checkpoints) Begin(call PlannedCall) (Checkpoint, error) {
	point, err := c.begin(call)
	if err != nil {
		return Checkpoint{Why: reasonFor(fmt.Errorf("%w: %w", errStore, err))}, fmt.Errorf("no checkpoint: %w", err)
	}
	return point, nil
}

func (c *Checkpoints) begin(call PlannedCall) (Checkpoint, error) {
	if call.ID == "" {
		return Checkpoint{}, errors.New("the call has no id")
	}
	if err := c.prepare(); err != nil {
		return Checkpoint{}, err
	}
	worthSaving := filter(call.Writes, c.mayHoldUsersWork) // before this call's mention counts
	scratch := c.scratchAmong(call.Writes, call.TemporaryDirs)
	call.Writes = filter(call.Writes, func(path string) bool { return slices.Contains(worthSaving, path) || !slices.Contains(scratch, path) })
	p, err := c.newPending(call)
	if err != nil {
		return Checkpoint{}, err
	}
	only := scopeOf(p.Paths)
	if len(p.Paths) == 0 {
		return newCheckpoint(only, withScratchGaps(nil, scratch)), nil
	}
	if only == nil {
		return Checkpoint{}, errors.New("the whole file system cannot be saved")
	}
	// Half of the time is kept for this call's own checkpoint.
	if err := c.settleBefore(p, halfwayTo(call.Deadline)); err != nil {
		c.store.notify("cannot record an earlier call: %v", err)
	}
	s := c.newScanner(c.newObjects(call.Deadline), p)
	s.thorough = call.Thorough
	var before *node
	err = c.store.addingObjects(s.objects, func(flush func() error) (err error) {
		if err := c.setAside(call.ID); err != nil {
			return err
		}
		p.Since = c.lastNumber()
		if p.Opaque {
			before, err = c.saveWhole(s, p)
		} else {
			before, err = c.savePart(s, p)
		}
		step("saved the call's tree")
		p.Unsaved, p.Installed = presentBeneath(s.ignored, p.Named), s.installed
		if err = errors.Join(err, flush()); err != nil {
			return err
		}
		// Dated only now, it is later than any call whose writes the scan has seen.
		p.Time = time.Now()
		return c.activate(p, call.Attended)
	})
	if err != nil {
		return Checkpoint{}, errors.Join(err, c.Abandon(call.ID))
	}
	c.attendanceOf(p).watch = c.newWatch(p, before)
	if err := c.keepToSize(call.Deadline); err != nil {
		c.store.notify("cannot drop old checkpoints: %v", err)
	}
	return newCheckpoint(only, withScratchGaps(slices.Concat(s.gaps(), behindLinks(p.Paths, before)), scratch)), nil
}

// presentBeneath returns those of the paths that exist inside one of the folders.
func presentBeneath(folders, paths []Name) (present []Name) {
	const most = 100 // enough to show what a call was about
	for _, path := range paths {
		holdsIt := func(folder Name) bool { return strings.HasPrefix(string(path), string(folder)+"/") }
		if len(present) < most && slices.ContainsFunc(folders, holdsIt) && !isGone(path) {
			present = append(present, path)
		}
	}
	return present
}

func isGone(path Name) bool {
	_, err := os.Lstat(absolute(path))
	return isAbsent(err)
}

func halfwayTo(deadline time.Time) time.Time {
	if deadline.IsZero() {
		return deadline
	}
	return time.Now().Add(time.Until(deadline) / 2)
}

// namesOf returns absolute paths as a history has them.
func namesOf(paths []string) (names []Name, err error) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("%s is not an absolute path", Name(path))
		}
		names = append(names, nameOf(path))
	}
	return names, nil
}

// behindLinks returns gaps for the paths that were not resolved after all.
func behindLinks(paths []Name, tree *node) (gaps []Gap) {
	for _, path := range paths {
		for dir := parentOf(string(path)); dir != "."; dir = parentOf(dir) {
			if tree.find(dir).entry().is(Link) {
				gaps = append(gaps, Gap{Name(absolute(path)), Outside})
			}
		}
	}
	return gaps
}

// Finish records what a call has changed, and returns nil if that is nothing or
// the id is unknown. If the deadline comes first it records what it has found,
// and leaves the rest to be settled like a call whose Finish never came.
func (c *Checkpoints) Finish(id string, deadline time.Time) (*Record, error) {
	defer c.stopAttending(id)
	return c.record(id, deadline, finished)
}

// Outlive records what an attended call's command has changed. The checkpoint
// stays for the jobs that the command has left running, until Finish.
func (c *Checkpoints) Outlive(id string, deadline time.Time) (*Record, error) {
	defer c.Watch(id)
	return c.record(id, deadline, outlived)
}

func (c *Checkpoints) record(id string, deadline time.Time, end ending) (*Record, error) {
	p, err := loadPending(c.stem(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	attended := c.attendanceOf(p)
	if p.Background && attended.held == nil { // no process will tell when its jobs end
		end = outlived
	}
	record, err := c.examine(p, deadline, end)
	attended.isInBackground = true
	if err != nil {
		return c.shownRecord(record), fmt.Errorf("cannot record the call: %w", err)
	}
	return c.shownRecord(record), c.keepToSize(deadline)
}

// Abandon forgets a call that was begun and will not run.
func (c *Checkpoints) Abandon(id string) error {
	defer c.stopAttending(id)
	return removePending(c.stem(id))
}
