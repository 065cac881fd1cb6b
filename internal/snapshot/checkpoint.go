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
	Root string // absolute
	// Ignore has globs for names at any depth and, with a slash in them, for
	// paths; see [DefaultCheckpointIgnore]. It never applies inside .git, or to what git tracks.
	Ignore []string
	// MaxSize is in bytes; 0 means [DefaultMaxSize]. One checkpoint may take half of it.
	MaxSize int64
	// Own are absolute paths that shellguard writes during calls, such as its log.
	Own []string
}

// Checkpoints record what calls change in one project, so that it can be taken back.
// Any number of goroutines and processes may use a project's checkpoints at once.
//
// [Checkpoints.Begin] saves what a call may write, and [Checkpoints.Finish] records what it did write.
// A change counts as a call's if it is in the call's paths, happens between the two, and
// no other call has recorded it first. Every other change is the user's. That includes
// what a background job writes while no call is open.
type Checkpoints struct {
	store   *Store
	root    string
	dir     string // the project's directory in the store
	ignore  []string
	own     []string
	maxSize int64
	// attended has the locks of this process's attended calls, by id.
	attended sync.Map
}

// projectsDir is named for the version of the format of all beneath it.
const (
	projectsDir       = "checkpoints.1"
	checkpointVersion = 1
)

// Checkpoints returns those of a project. It writes nothing.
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
	return &Checkpoints{
		store:   s,
		root:    root,
		dir:     s.path(projectsDir, keyOf(root)),
		ignore:  rules.Ignore,
		own:     s.ownPaths(root, settings.Own),
		maxSize: cmp.Or(settings.MaxSize, DefaultMaxSize),
	}, nil
}

// FindProject returns the nearest directory at or above dir that has checkpoints.
// It still finds a project whose .git, or whole folder, a call has deleted.
func (s *Store) FindProject(dir string) (root string, found bool) {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if !modified(s.path(projectsDir, keyOf(above), "root")).IsZero() {
			return above, true
		}
	}
	return "", false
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
	paths, outside, err := c.pathsOf(call)
	if err != nil {
		return Checkpoint{}, err
	}
	only := scopeOf(paths)
	if len(paths) == 0 {
		return newCheckpoint(c.root, only, outside), nil
	}
	if err := c.prepare(); err != nil {
		return Checkpoint{}, err
	}
	p := c.newPending(call, paths)
	// Half of the time is kept for this call's own checkpoint.
	if err := c.settleBefore(p, halfwayTo(call.Deadline)); err != nil {
		c.store.notify("cannot record an earlier call: %v", err)
	}
	s := c.newScanner(c.newObjects(call.Deadline))
	var before *node
	err = c.store.addingObjects(s.objects, func(flush func() error) (err error) {
		if err := c.setAside(call.ID); err != nil {
			return err
		}
		p.Since = c.lastNumber()
		if only == nil {
			before, err = c.saveWhole(s, p, call.Thorough)
		} else {
			before, err = c.savePart(s, p)
		}
		step("saved the call's tree")
		p.Unsaved = c.presentBeneath(s.ignored, call.Writes)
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
	if err := c.keepToSize(call.Deadline); err != nil {
		c.store.notify("cannot drop old checkpoints: %v", err)
	}
	return newCheckpoint(c.root, only, slices.Concat(outside, s.gaps(), c.behindLinks(paths, before))), nil
}

// presentBeneath returns those of the absolute paths that exist inside one of the folders.
func (c *Checkpoints) presentBeneath(folders []Name, paths []string) (present []Name) {
	const most = 100 // enough to show what a call was about
	for _, path := range paths {
		name, inside := relative(c.root, path)
		holdsIt := func(folder Name) bool { return strings.HasPrefix(name, string(folder)+"/") }
		if inside && len(present) < most && slices.ContainsFunc(folders, holdsIt) && !c.isGone(Name(name)) {
			present = append(present, Name(name))
		}
	}
	return present
}

func (c *Checkpoints) isGone(path Name) bool {
	_, err := os.Lstat(string(c.absolute(string(path))))
	return isAbsent(err)
}

func halfwayTo(deadline time.Time) time.Time {
	if deadline.IsZero() {
		return deadline
	}
	return time.Now().Add(time.Until(deadline) / 2)
}

// pathsOf returns what a call may write, relative to the root, and gaps for what lies outside it.
func (c *Checkpoints) pathsOf(call PlannedCall) (paths []Name, outside []Gap, err error) {
	whole := call.Opaque
	for _, path := range call.Writes {
		if !filepath.IsAbs(path) {
			return nil, nil, fmt.Errorf("%s is not an absolute path", Name(path))
		}
		path = filepath.Clean(path)
		if name, inside := relative(c.root, path); inside {
			paths = append(paths, Name(name))
		} else {
			outside = append(outside, Gap{Name(path), Outside})
		}
		whole = whole || pathcheck.Within(c.root, path)
	}
	if whole {
		paths = []Name{"."}
	}
	return paths, outside, nil
}

// behindLinks returns gaps for the paths that were not resolved after all.
func (c *Checkpoints) behindLinks(paths []Name, tree *node) (gaps []Gap) {
	for _, path := range paths {
		for dir := parentOf(string(path)); dir != "."; dir = parentOf(dir) {
			if tree.find(dir).entry().is(Link) {
				gaps = append(gaps, Gap{c.absolute(string(path)), Outside})
			}
		}
	}
	return gaps
}

func (c *Checkpoints) absolute(path string) Name { return Name(filepath.Join(c.root, path)) }

// prepare makes the project's directory in the store. Its label is written last.
func (c *Checkpoints) prepare() error {
	if c.exists() && !modified(c.store.path("locks")).IsZero() {
		return nil
	}
	if _, err := c.store.checkRoot(c.root); err != nil {
		return err
	}
	if err := c.store.prepare(); err != nil {
		return err
	}
	for _, name := range []string{"calls", "pending"} {
		if err := os.MkdirAll(c.dir+"/"+name, 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(c.dir+"/root", []byte(c.root), 0o600)
}

func (c *Checkpoints) exists() bool { return !modified(c.dir + "/root").IsZero() }

// Finish records what a call has changed, and returns nil if that is nothing or
// the id is unknown. If the deadline comes first it records what it has found,
// and leaves the rest to be settled like a call whose Finish never came.
func (c *Checkpoints) Finish(id string, deadline time.Time) (*Record, error) {
	defer c.stopAttending(id)
	p, err := loadPending(c.stem(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	record, err := c.examine(p, deadline, finished)
	if err != nil {
		return record, fmt.Errorf("cannot record the call: %w", err)
	}
	return record, c.keepToSize(deadline)
}

// Abandon forgets a call that was begun and will not run.
func (c *Checkpoints) Abandon(id string) error {
	defer c.stopAttending(id)
	return removePending(c.stem(id))
}
