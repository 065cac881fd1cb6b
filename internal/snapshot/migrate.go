package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// In version 1, each worktree had a history of its own, with paths relative to it.
const firstHistoriesDir = "checkpoints.1"

func (s *Store) firstHistoryOf(root string) string { return s.path(firstHistoriesDir, keyOf(root)) }

// migrate moves the version 1 histories of all projects into today's. It can be cut short and repeated.
func (s *Store) migrate() error {
	keys, err := namesIn(s.path(firstHistoriesDir))
	if len(keys) == 0 {
		return err
	}
	var limit deadline
	limit.set(time.Now().Add(time.Second)) // an earlier release's call may hold the lock for long
	held, err := s.lockBy(&limit, objectsLock, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer held.release()
	var all []*Checkpoints
	for _, key := range keys {
		if root, unread := os.ReadFile(s.path(firstHistoriesDir, key, "root")); unread == nil {
			all = append(all, s.checkpointsAt(string(root)))
		} else if !isAbsent(unread) {
			err = errors.Join(err, unread)
		}
	}
	// A main worktree goes first, so that its calls keep their numbers.
	for _, isMain := range []bool{true, false} {
		for _, c := range all {
			if isMain == (c.root == c.main) {
				err = errors.Join(err, c.migrate(s.firstHistoryOf(c.root)))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cannot take over an earlier release's checkpoints: %w", err)
	}
	return os.RemoveAll(s.path(firstHistoriesDir))
}

func (c *Checkpoints) migrate(old string) error {
	if err := c.prepare(); err != nil {
		return err
	}
	// The old numbers go on from the history's last, which must be the same if this is repeated.
	var offset int
	if readJSON(old+"/offset", &offset) != nil {
		offset = c.lastNumber()
		if err := writeJSON(old+"/offset", offset); err != nil {
			return err
		}
	}
	m := migration{Checkpoints: c, old: old, offset: offset}
	if err := cmp.Or(m.copyRecords(), m.copyPending()); err != nil {
		return err
	}
	return cmp.Or(os.Remove(old+"/root"), os.RemoveAll(old))
}

// A migration takes one worktree's version 1 history into its repository's.
type migration struct {
	*Checkpoints
	old    string
	offset int
}

func (m migration) paths(old []Name) (paths []Name) {
	for _, path := range old {
		paths = append(paths, nameOf(m.root+"/"+string(path)))
	}
	return paths
}

func (m migration) heading(h Heading) Heading {
	h.Worktree = Name(m.root)
	if h.Rewind != nil {
		h.Rewind.To, h.Rewind.Paths = h.Rewind.To+m.offset, m.paths(h.Rewind.Paths)
	}
	return h
}

func (m migration) copyRecords() error {
	numbers, err := callNumbers(m.old)
	for _, number := range numbers {
		err = errors.Join(err, m.copyRecord(number), m.saveLastNumber(number+m.offset))
	}
	return err
}

func (m migration) copyRecord(number int) error {
	from, to := callPath(m.old, number), callPath(m.dir, number+m.offset)
	if err := hashesInRecord(from, m.store.objects().adopt); err != nil {
		return err
	}
	r, err := loadRecord(m.old, number)
	if err != nil { // it stays as damaged as it was
		return os.Rename(from, to)
	}
	r.Heading, r.Lost = m.heading(r.Heading), m.paths(r.Lost)
	r.Number += m.offset
	for i, change := range r.Changes {
		r.Changes[i].Path, r.Changes[i].Uncertain = m.paths([]Name{change.Path})[0], r.Unconfirmed
	}
	return cmp.Or(m.saveRecord(r), os.Chtimes(to, time.Time{}, modified(from)))
}

func (m migration) copyPending() error {
	trees, err := filepath.Glob(escapeWildcards(m.old) + "/pending/*" + treeSuffix)
	for _, tree := range trees {
		p, unread := loadPending(strings.TrimSuffix(tree, treeSuffix))
		saved, damaged := loadSnapshot(tree)
		if unread != nil || damaged != nil { // nothing could be recorded of it
			continue
		}
		p.Opaque = slices.Contains(p.Paths, ".")
		p.Heading, p.Paths, p.Unsaved = m.heading(p.Heading), m.paths(p.Paths), m.paths(p.Unsaved)
		p.Since, p.stem = p.Since+m.offset, m.dir+"/pending/"+filepath.Base(p.stem)
		if !p.Opaque {
			p.Named = p.Paths
		}
		for i, dir := range p.Dirs {
			p.Dirs[i].Path = m.paths([]Name{dir.Path})[0]
		}
		err = errors.Join(err, hashesInSnapshot(tree, m.store.objects().adopt),
			m.replaceFile(p.stem+treeSuffix, encodeSnapshot(beneathTop(m.root, saved.tree))), m.savePending(p))
	}
	return err
}

// migrateRuns moves into the histories the finished runs that earlier releases
// left. Any that it does not get to stays where it is, and is read from there.
func (s *Store) migrateRuns(limit *deadline) {
	paths, _ := filepath.Glob(escapeWildcards(s.path("folders")) + "/*/runs/*.jsonl") // the pattern is valid
	for _, path := range paths {
		if _, _, isRecorded := recordAt(path); isRecorded || limit.passed() {
			continue
		}
		if r, err := loadRun(path); err == nil && !r.Ended.IsZero() && !s.hasJournal(s.folder(string(r.Root))) {
			_ = s.recordUnlisted(r) // the next sweep tries again
		}
	}
}

// beneathTop returns the tree of the whole file system that has only one directory's tree in it.
func beneathTop(dir string, tree *node) *node {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		inner := *tree
		inner.name = filepath.Base(dir)
		tree = &node{name: "/", FileState: FileState{Kind: Dir}, children: []*node{&inner}}
		var stat unix.Stat_t
		if unix.Lstat(filepath.Dir(dir), &stat) == nil {
			tree.FileState = entryOf(&stat)
			_ = readXattrsAt(filepath.Dir(dir), &tree.FileState) // a scan cannot read them either
		}
	}
	return tree
}
