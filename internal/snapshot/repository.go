package snapshot

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// historiesDir is named for the version of the format of all beneath it. Each
// history has a directory there, and so has each linked worktree that shares one.
const historiesDir = "checkpoints.2"

// A history's paths are relative to the top of the file system, so that one call
// can change several worktrees. nameOf and absolute convert them.
func nameOf(path string) Name {
	return Name(cmp.Or(strings.TrimPrefix(filepath.Clean(path), "/"), "."))
}

func absolute(name Name) string { return filepath.Join("/", string(name)) }

// shown returns a history's path as a user at the root would write it.
func (c *Checkpoints) shown(name Name) Name {
	path, _ := filepath.Rel(c.root, absolute(name)) // both are absolute
	return Name(path)
}

func (c *Checkpoints) shownChanges(changes []Change) []Change {
	shown := slices.Clone(changes)
	for i := range shown {
		shown[i].Path = c.shown(shown[i].Path)
	}
	return shown
}

func (c *Checkpoints) shownNames(names []Name) (shown []Name) {
	for _, name := range names {
		shown = append(shown, c.shown(name))
	}
	return shown
}

func (c *Checkpoints) shownHeading(h Heading) Heading {
	if h.Worktree == Name(c.root) {
		h.Worktree = ""
	}
	if h.Rewind != nil {
		h.Rewind = new(*h.Rewind)
		h.Rewind.Paths = c.shownNames(h.Rewind.Paths)
	}
	return h
}

// shownRecord returns a copy of a record, for a user at the root. The record may be nil.
func (c *Checkpoints) shownRecord(r *Record) *Record {
	if r == nil {
		return nil
	}
	shown := *r
	shown.Repositories = nil
	shown.Heading, shown.Changes, shown.Lost = c.shownHeading(r.Heading), c.shownChanges(r.Changes), c.shownNames(r.Lost)
	return &shown
}

// mainWorktree returns the directory that names the history of the project at root.
// A call may have deleted what ties a linked worktree to it, so the store remembers.
func (s *Store) mainWorktree(root string) string {
	if repository, ok := gitlayout.At(root); ok && repository.GitDir != "" {
		return repository.Main()
	}
	main, _ := os.ReadFile(s.labelOf(root)) // without a label, it has no history yet
	return cmp.Or(string(main), root)
}

func (s *Store) labelOf(root string) string { return s.path(historiesDir, keyOf(root), "root") }

// FindProject returns the nearest directory at or above dir that has checkpoints,
// but none above a repository. It still finds a project whose .git, or whole
// folder, a call has deleted.
func (s *Store) FindProject(dir string) (root string, found bool) {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		_, isRepository := gitlayout.At(above)
		if isRepository || exists(s.labelOf(above)) || exists(s.firstHistoryOf(above)) {
			return above, true
		}
	}
	return "", false
}

func exists(path string) bool { return !modified(path).IsZero() }

func (c *Checkpoints) exists() bool { return exists(c.dir + "/root") }

// prepare makes the history's directory in the store. The labels are written last.
func (c *Checkpoints) prepare() error {
	if c.exists() && exists(c.store.labelOf(c.root)) && exists(c.store.path("locks")) {
		return nil
	}
	err := c.store.prepare()
	for _, dir := range []string{c.dir + "/calls", c.dir + "/pending", filepath.Dir(c.store.labelOf(c.root))} {
		err = cmp.Or(err, os.MkdirAll(dir, 0o700))
	}
	for _, label := range []string{c.dir + "/root", c.store.labelOf(c.root)} {
		if err == nil {
			err = c.replaceFile(label, []byte(c.main))
		}
	}
	return err
}

// lockRecords keeps other processes from numbering or changing the history's records.
func (c *Checkpoints) lockRecords(limit *deadline) (locks, error) {
	return c.store.lockBy(limit, keyOf(c.main)+".records", unix.LOCK_EX)
}
