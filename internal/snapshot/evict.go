package snapshot

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A history keeps maxRecords records, for maxRecordAge. One with an only copy stays for maxOnlyCopyAge.
	maxRecords     = 5000
	maxRecordAge   = 90 * 24 * time.Hour
	maxOnlyCopyAge = 365 * 24 * time.Hour
	// sharedCopyTime is how long an only copy that is a link, a clone or from a guard's rollback does not count against the bound.
	sharedCopyTime = 7 * 24 * time.Hour
	// storeOverhead is about what the store's own directories and a project's small files take.
	storeOverhead = 24 * blockSize
)

// An eviction decides what the histories keep. It adds that to used, most worth first.
type eviction struct {
	bound
	objects *objects
	limit   *deadline
	used    usedObjects
	// taken is the disk that all kept so far takes.
	taken int64
	// groups are the objects' directories in use, and linked the inodes of the trees.
	groups [256]bool
	linked map[uint64]bool

	// records are those of each history, oldest first, and claims the best one for each content.
	records [][]*storedRecord
	claims  []claim
	trees   []storedTree
}

// keepCheckpoints adds to used what stays of the histories, and removes the records and trees that do not.
func (s *Store) keepCheckpoints(b bound, used usedObjects, limit *deadline) (*eviction, error) {
	e := &eviction{bound: b, objects: s.objects(), limit: limit, used: used, taken: storeOverhead, linked: map[uint64]bool{}}
	if err := e.survey(s.path(historiesDir)); err != nil {
		return nil, err
	}
	holders := e.keepOnlyCopies()
	for _, records := range e.records {
		if err := e.keepRecords(records, holders); err != nil {
			return nil, err
		}
	}
	if err := e.keepTrees(); err != nil {
		return nil, err
	}
	for _, c := range e.claims {
		if !c.worth.isOnlyCopy() && (c.disk == 0 || e.hasRoomFor(c.disk)) && exists(c.by.path) {
			e.keep(c.hash, c.disk)
		}
	}
	return e, nil
}

// survey reads all the histories.
func (e *eviction) survey(dir string) error {
	keys, err := namesIn(dir)
	if err != nil {
		return err
	}
	best := map[Hash]claim{}
	for _, key := range keys {
		history := dir + "/" + key
		records, claims, unread := e.readRecords(history)
		trees, unlisted := treesIn(history, e.tree)
		if err := errors.Join(unread, unlisted, removeLeftovers(history)); err != nil {
			return err
		}
		e.records, e.trees = append(e.records, records), append(e.trees, trees...)
		for _, c := range claims {
			if other, found := best[c.hash]; !found || c.worth >= other.worth {
				best[c.hash] = c
			}
		}
	}
	isShortOfDisk := isNearlyFull(dir)
	for _, c := range best {
		if e.limit.passed() {
			return errTimeUp
		}
		if e.weigh(&c, isShortOfDisk) {
			e.claims = append(e.claims, c)
		}
	}
	sortByWorth(e.claims)
	return nil
}

// readRecords returns a history's records and their claims. All that a damaged one names may be an only copy.
func (e *eviction) readRecords(history string) (records []*storedRecord, claims []claim, err error) {
	numbers, err := callNumbers(history)
	var whole []*storedRecord
	for _, number := range numbers {
		if e.limit.passed() {
			return nil, nil, errTimeUp
		}
		r := &storedRecord{history: history, path: callPath(history, number)}
		r.written, records = modified(r.path), append(records, r)
		if r.Record, _ = loadRecord(history, number); r.Record != nil {
			if r.Run != nil && r.Count == 0 { // a run that is not listed among the calls
				r.Changes = r.Run.keptChanges()
			}
			whole = append(whole, r)
			continue
		}
		err = errors.Join(err, hashesInRecord(r.path, func(hash Hash) {
			claims = append(claims, claim{hash: hash, worth: onlyCopy, path: nameOf(r.path), by: r})
		}))
	}
	return records, append(claims, claimsOf(whole)...), err
}

// weigh sets what a claim counts for, and reports whether its content may still be there.
func (e *eviction) weigh(c *claim, isShortOfDisk bool) bool {
	var stat unix.Stat_t
	err := unix.Lstat(e.objects.path(c.hash), &stat)
	if errors.Is(err, fs.ErrNotExist) {
		e.objects.adopt(c.hash)
		err = unix.Lstat(e.objects.path(c.hash), &stat)
	}
	livesOn := c.hash.isLinked() && stat.Nlink > 1
	isSpared := (c.hash.isShared() || c.by.isGuardsRollback()) && c.worth.isOnlyCopy() && time.Since(c.by.written) < sharedCopyTime && !isShortOfDisk
	if err == nil && !livesOn && !isSpared {
		c.disk = diskFor(&stat)
	}
	return !errors.Is(err, fs.ErrNotExist) || exists(e.objects.firstPath(c.hash))
}

// keepOnlyCopies gives them all of the bound, so that nothing else can push one out. If
// they exceed it, the history that has the most gives way. It returns the records that have one.
func (e *eviction) keepOnlyCopies() (holders map[*storedRecord]bool) {
	type ranked struct {
		claim
		share int64 // what its history has up to here
	}
	var copies []ranked
	shares := map[string]int64{}
	for _, c := range e.claims {
		if c.worth.isOnlyCopy() && time.Since(c.by.written) < maxOnlyCopyAge {
			shares[c.by.history] += c.disk
			copies = append(copies, ranked{c, shares[c.by.history]})
		}
	}
	slices.SortStableFunc(copies, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.share, b.share)) })
	holders = map[*storedRecord]bool{}
	for _, c := range copies {
		if e.size == 0 || c.disk == 0 || e.taken+c.disk <= e.size {
			e.keep(c.hash, c.disk)
			holders[c.by] = true
		}
	}
	return holders
}

// keepRecords removes those of a history that are too old or too many, but for
// the holders of only copies. The newest one of the project at work stays whole.
func (e *eviction) keepRecords(records []*storedRecord, holders map[*storedRecord]bool) (err error) {
	var disk int64
	for i, r := range slices.Backward(records) {
		newer := len(records) - 1 - i
		if newer == 0 && r.history == e.history {
			err = hashesInRecord(r.path, func(hash Hash) { e.keep(hash, e.objects.diskOf(hash)) })
		}
		size := diskAt(r.path)
		isTooMuch := newer >= maxRecords || e.size > 0 && disk > e.size/4
		if newer > 0 && !holders[r] && (isTooMuch || time.Since(r.written) > maxRecordAge) {
			err = errors.Join(err, removeIfPresent(r.path))
		} else {
			disk += size
		}
	}
	e.taken += disk
	return err
}

// keepTrees keeps each tree whole or not at all, since a scan counts on its copies.
func (e *eviction) keepTrees() error {
	slices.SortStableFunc(e.trees, func(a, b storedTree) int { return b.used.Compare(a.used) })
	for _, isNeeded := range []bool{true, false} {
		for _, tree := range e.trees {
			if tree.isNeeded != isNeeded {
				continue
			}
			if err := e.keepTree(tree); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *eviction) keepTree(tree storedTree) error {
	if e.limit.passed() {
		return errTimeUp
	}
	if stem, isPending := strings.CutSuffix(tree.path, treeSuffix); isPending && tree.isNeeded {
		if err := hashesInRecord(stem+watchedSuffix, func(hash Hash) { e.keep(hash, e.objects.diskOf(hash)) }); err != nil {
			return err
		}
	}
	var stat unix.Stat_t
	if unix.Lstat(tree.path, &stat) == nil && e.linked[stat.Ino] { // another name of one that is kept
		return nil
	}
	added, disk := map[Hash]int64{}, diskFor(&stat)
	err := hashesInSnapshot(tree.path, func(hash Hash) {
		if _, seen := added[hash]; !seen && !e.used.has(hash) {
			added[hash] = e.objects.diskOf(hash)
			disk += added[hash]
		}
	})
	if err != nil {
		return err
	}
	if !tree.isNeeded && !e.hasRoomFor(disk) {
		return tree.remove()
	}
	e.taken += diskFor(&stat)
	e.linked[stat.Ino] = stat.Ino != 0
	for hash, disk := range added {
		e.keep(hash, disk)
	}
	return nil
}

// hasRoomFor leaves a fifth of the bound free, so that the next calls need not sweep.
func (e *eviction) hasRoomFor(disk int64) bool {
	return e.size == 0 || e.taken+disk <= e.size-e.size/5
}

func (e *eviction) keep(hash Hash, disk int64) {
	if e.used.has(hash) {
		return
	}
	e.used.add(hash)
	e.taken += disk
	if !e.groups[hash[0]] {
		e.groups[hash[0]] = true
		e.taken += diskAt(filepath.Dir(e.objects.path(hash)))
	}
}

// isNearlyFull reports whether the disk that holds a directory has little room left.
func isNearlyFull(dir string) bool {
	const ample = 10 << 30
	var system unix.Statfs_t
	return unix.Statfs(dir, &system) == nil && system.Bavail < system.Blocks/20 && system.Bavail*uint64(system.Bsize) < ample
}
