package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	// project is the directory of the project at work, whose latest state goes last.
	project string
}

// keepToSize sweeps if the checkpoints may have outgrown MaxSize, and otherwise once a day.
func (c *Checkpoints) keepToSize(until time.Time) error {
	measured, when := c.store.lastSweep()
	if measured+c.store.tally() <= c.maxSize && time.Since(when) < sweepInterval {
		return nil
	}
	var limit deadline
	limit.set(until)
	if err := c.store.sweepTo(bound{c.maxSize, c.dir}, &limit); !errors.Is(err, errTimeUp) {
		return err
	}
	return nil // the next call goes on with it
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

// A holding is a file of the store that keeps objects for checkpoints.
type holding struct {
	path   string
	isTree bool
	// companion goes with it.
	companion string
	used      time.Time
	need      need
}

// A need says how readily a holding is given up.
type need int

const (
	ifThereIsRoom need = iota
	ifItFits           // the latest tree of the project at work
	always             // a call that may be running, or the one that has just ended
)

// keepCheckpoints adds to used what the checkpoints refer to, newest first, and
// removes those past the bound. It returns the disk that the rest take.
func (s *Store) keepCheckpoints(b bound, used usedObjects, limit *deadline) (size int64, err error) {
	holdings, err := s.holdings(b.project)
	if err != nil {
		return 0, err
	}
	size = projectOverhead
	scale := scale{objects: s.objects(), used: used, linked: map[uint64]bool{}}
	full := false
	for _, h := range holdings {
		if limit.passed() {
			return 0, errTimeUp
		}
		room := b.size
		if h.need == ifThereIsRoom { // leave some, so that the next calls need not sweep
			room -= b.size / 5
		}
		var hashes []Hash
		var disk int64
		if !full {
			hashes, disk, err = scale.weigh(h)
		}
		if err != nil {
			return 0, err
		}
		exceeds := b.size > 0 && h.need != always && size+disk > room
		if full || exceeds {
			// Nothing older may stay, or a rewind would pass over the missing call.
			full = full || !h.isTree
			if err := h.remove(); err != nil {
				return 0, err
			}
			continue
		}
		size += disk
		for _, hash := range hashes {
			used.add(hash)
			scale.groups[hash[0]] = true
		}
	}
	return size, nil
}

// projectOverhead is about what the store's own directories and a project's small files take.
const projectOverhead = 24 * blockSize

// A scale weighs holdings, and counts only once what they share.
type scale struct {
	objects *objects
	used    usedObjects
	// groups are the objects' directories in use, and linked the inodes of the trees.
	groups [256]bool
	linked map[uint64]bool
}

// weigh returns the objects that a holding adds to those used, and the disk that they and it take.
func (s *scale) weigh(h holding) (hashes []Hash, disk int64, err error) {
	var stat unix.Stat_t
	if unix.Lstat(h.path, &stat) == nil && !s.linked[stat.Ino] {
		disk, s.linked[stat.Ino] = diskFor(&stat), true
	}
	seen, groups := usedObjects{}, s.groups
	add := func(hash Hash) {
		if s.used.has(hash) || seen.has(hash) {
			return
		}
		seen.add(hash)
		hashes = append(hashes, hash)
		path := s.objects.path(hash)
		disk += s.objects.diskOf(hash)
		if !groups[hash[0]] {
			groups[hash[0]] = true
			disk += diskAt(filepath.Dir(path))
		}
	}
	if h.isTree {
		err = hashesInSnapshot(h.path, add)
	} else {
		err = hashesInRecord(h.path, add)
	}
	return hashes, disk, err
}

func (h holding) remove() error {
	if h.companion != "" {
		if err := removeIfPresent(h.companion); err != nil {
			return err
		}
	}
	return removeIfPresent(h.path)
}

// holdings returns those of all projects, in the order in which they are kept.
func (s *Store) holdings(current string) (all []holding, err error) {
	keys, err := namesIn(s.path(historiesDir))
	for _, key := range keys {
		dir := s.path(historiesDir, key)
		some, unlisted := holdingsIn(dir, dir == current)
		all, err = append(all, some...), errors.Join(err, unlisted)
	}
	slices.SortStableFunc(all, func(a, b holding) int {
		if a.need != b.need {
			return int(b.need - a.need)
		}
		return b.used.Compare(a.used)
	})
	return all, err
}

func holdingsIn(project string, current bool) (all []holding, err error) {
	numbers, err := callNumbers(project)
	newer := time.Now().Add(time.Hour)
	for i, number := range slices.Backward(numbers) {
		h := holding{path: callPath(project, number)}
		// A call that was added to later is no newer than the one after it.
		if written := modified(h.path); written.Before(newer) {
			newer = written
		}
		h.used = newer
		if current && i == len(numbers)-1 {
			h.need = always
		}
		all = append(all, h)
	}
	tree := holding{path: project + "/tree", isTree: true, used: modified(project + "/tree")}
	if current {
		tree.need = ifItFits
	}
	all = append(all, tree)
	names, unlisted := namesIn(project + "/pending")
	for _, name := range names {
		path := project + "/pending/" + name
		stem, isTree := strings.CutSuffix(path, treeSuffix)
		if !isTree {
			continue
		}
		if h := pendingHolding(stem); h.used.IsZero() { // its Begin was killed
			err = errors.Join(err, h.remove())
		} else {
			all = append(all, h)
		}
	}
	return all, errors.Join(err, unlisted, removeScratchFiles(project))
}

func pendingHolding(stem string) holding {
	h := holding{path: stem + treeSuffix, isTree: true, companion: stem + activeSuffix}
	h.used = modified(h.companion)
	switch {
	case h.used.IsZero():
		h.companion = stem + dormantSuffix
		h.used = modified(h.companion)
	case time.Since(h.used) < maxCallTime || isLocked(h.companion):
		h.need = always
	}
	return h
}

// removeScratchFiles removes what killed processes left half written. No one writes during a sweep.
func removeScratchFiles(project string) error {
	names, err := namesIn(project)
	for _, name := range names {
		if strings.HasPrefix(name, scratchPrefix) {
			err = errors.Join(err, removeIfPresent(project+"/"+name))
		}
	}
	return err
}

// modified returns the zero time for a file that is not there.
func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
