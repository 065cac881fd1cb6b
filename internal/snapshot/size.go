package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Size returns the disk that the store takes, for guards and checkpoints together.
// It looks at every file there.
func (s *Store) Size() (size int64, err error) {
	linked := map[uint64]bool{}
	err = filepath.WalkDir(s.path(), func(path string, _ fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil {
			err = unix.Lstat(path, &stat)
		}
		if err == nil && !linked[stat.Ino] {
			size += stat.Blocks * 512
			if stat.Nlink > 1 {
				linked[stat.Ino] = true
			}
		}
		if isAbsent(err) {
			return nil
		}
		return err
	})
	return size, err
}

// A bound is the most disk that all checkpoints may take. The zero value is none.
type bound struct {
	size int64
	// history is the directory of the project at work, and tree its worktree's latest tree.
	history, tree string
}

// keepToSize sweeps if that is due.
func (c *Checkpoints) keepToSize(until time.Time) error {
	postponed := c.store.path("postponed")
	if !c.isSweepDue() || !until.IsZero() && time.Since(modified(postponed)) < retryInterval {
		return nil
	}
	var limit deadline
	limit.set(until)
	hasFairTime := time.Until(until) > time.Second
	if err := c.store.sweepTo(bound{c.maxSize, c.dir, c.latestPath()}, &limit); !errors.Is(err, errTimeUp) {
		return err
	}
	if hasFairTime { // the next call would do no better
		return os.WriteFile(postponed, nil, 0o600)
	}
	return nil
}

// isSweepDue is true once a day, more often on a full disk, and when the store may have
// outgrown MaxSize. One that the last sweep could not shrink must first grow by a tenth of that.
func (c *Checkpoints) isSweepDue() bool {
	measured, when := c.store.lastSweep()
	added, since := c.store.tally(), time.Since(when)
	hasOutgrown := measured+added > c.maxSize && added > c.maxSize/10
	return hasOutgrown || since > sweepInterval || since > retryInterval && isNearlyFull(c.dir)
}

// lastSweep returns what the checkpoints took after the last sweep, and its time.
func (s *Store) lastSweep() (size int64, when time.Time) {
	info, err := os.Stat(s.path("swept"))
	if err != nil {
		return 0, time.Time{}
	}
	text, _ := os.ReadFile(s.path("swept"))
	size, _ = strconv.ParseInt(string(text), 10, 64) // it is empty if there were none
	return size, info.ModTime()
}

// A storedTree is the latest tree of a worktree, or the tree from before a pending call.
type storedTree struct {
	path string
	// companion goes with it.
	companion string
	used      time.Time
	// isNeeded says that it is of the worktree at work, or of a call that may be running.
	isNeeded bool
}

func (t storedTree) remove() error {
	if t.companion != "" {
		if err := removeIfPresent(t.companion); err != nil {
			return err
		}
	}
	return removeIfPresent(t.path)
}

// treesIn returns the trees in the directory of a history or a worktree.
func treesIn(dir, current string) (trees []storedTree, err error) {
	latest := dir + "/tree"
	trees = append(trees, storedTree{path: latest, used: modified(latest), isNeeded: latest == current})
	names, err := namesIn(dir + "/pending")
	for _, name := range names {
		stem, isTree := strings.CutSuffix(dir+"/pending/"+name, treeSuffix)
		if !isTree {
			continue
		}
		if tree := pendingTree(stem); tree.used.IsZero() { // its Begin was killed
			err = errors.Join(err, tree.remove())
		} else {
			trees = append(trees, tree)
		}
	}
	return trees, err
}

func pendingTree(stem string) storedTree {
	tree := storedTree{path: stem + treeSuffix, companion: stem + activeSuffix}
	tree.used = modified(tree.companion)
	if tree.used.IsZero() {
		tree.companion = stem + dormantSuffix
		tree.used = modified(tree.companion)
	} else {
		tree.isNeeded = time.Since(tree.used) < maxCallTime || isLocked(tree.companion)
	}
	return tree
}

// removeLeftovers removes what killed processes left half written, and the notes on folders that are long gone.
func removeLeftovers(history string) error {
	names, err := namesIn(history)
	for _, name := range names {
		path := history + "/" + name
		var note folderNote
		isOldNote := strings.HasPrefix(name, folderNotePrefix) && time.Since(modified(path)) > maxIdle
		outlivedItsFolder := isOldNote && readJSON(path, &note) == nil && isGone(note.Path)
		if isAbandoned(path) || outlivedItsFolder {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// isAbandoned reports whether a path is a scratch file or directory that has long been left alone.
// A newer one may be in use, since only those who add objects keep the sweep away.
func isAbandoned(path string) bool {
	return strings.HasPrefix(filepath.Base(path), scratchPrefix) && time.Since(modified(path)) > time.Hour
}

// modified returns the zero time for a file that is not there.
func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
