package confine

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/policy"
)

// A listing is what matters to a search in one directory.
type listing struct {
	Dir   string
	Stamp stamp
	// Size is how many entries were read. Dirs and Notable are the names of some.
	Size          int
	Dirs, Notable []string

	isClosed bool
	// round is when it was last found to be current.
	round int
}

// A stamp changes whenever a directory's entries do. No program can set it. The zero value matches nothing.
type stamp struct {
	Inode   uint64
	Changed int64
}

// listings keeps each directory's listing for as long as its stamp stays the same, from call to call too.
type listings struct {
	notable policy.Notable
	// file, if set, is where they are stored.
	file string

	lock  sync.Mutex
	byDir map[string]*listing
	// met has the notable files of every listing that has been known, current or not.
	met   map[string]bool
	round int
	// unsaved is what it has cost to read those that are not stored, in entries.
	unsaved int
}

// listingsVersion is part of the file's name. The file is only a cache.
const listingsVersion = "listings.1"

func (s *Sandbox) loadListings() *listings {
	l := &listings{notable: s.terms.Policy.Notable(), round: 1}
	if !s.storeIsWritable() {
		l.file = filepath.Join(s.terms.Place.StateDir(), listingsVersion, files.Digest([]byte(s.terms.Project+"\x00"+l.notable.Key)))
	}
	l.load()
	return l
}

func (l *listings) load() {
	var all []listing
	if stored, err := os.ReadFile(l.file); err != nil || gob.NewDecoder(bytes.NewReader(stored)).Decode(&all) != nil {
		all = nil
	}
	l.byDir, l.met = make(map[string]*listing, len(all)), map[string]bool{}
	for i := range all {
		l.byDir[all[i].Dir] = &all[i]
		l.meet(all[i])
	}
}

func (l *listings) meet(found listing) {
	for _, name := range found.Notable {
		l.met[inDir(found.Dir, name)] = true
	}
}

// save stores the listings that are in use, if that spares later calls enough to be worth it.
func (l *listings) save() {
	const worthSaving, lifetime = 1000, 30 * 24 * time.Hour
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.file == "" || l.unsaved < worthSaving {
		return
	}
	l.unsaved = 0
	maps.DeleteFunc(l.byDir, func(_ string, kept *listing) bool { return kept.round == 0 })
	files.Sweep(filepath.Dir(l.file), lifetime)
	var stored bytes.Buffer
	if gob.NewEncoder(&stored).Encode(slices.Collect(maps.Values(l.byDir))) == nil {
		_ = files.WriteTransient(l.file, stored.Bytes()) // the next call then reads them again
	}
}

// startRound has each directory looked at again.
func (l *listings) startRound() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.round++
}

func (l *listings) notableFiles() []string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.Sorted(maps.Keys(l.met))
}

func inDir(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// confirm finds out side by side which of many different directories have not changed. It only saves time.
func (l *listings) confirm(dirs []string) {
	const worthAThread = 128
	if len(dirs) <= worthAThread {
		return
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	var lookers sync.WaitGroup
	for part := range slices.Chunk(dirs, worthAThread) {
		lookers.Go(func() {
			for _, dir := range part {
				l.byDir[dir].holdsIn(l.round)
			}
		})
	}
	lookers.Wait()
}

// current returns a directory's listing if it has not changed.
func (l *listings) current(dir string) (_ listing, isCurrent bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if kept := l.byDir[dir]; kept.holdsIn(l.round) {
		return *kept, true
	}
	return listing{}, false
}

// holdsIn reports whether there is a listing, and its directory has not changed. If so, that stands for the round.
func (l *listing) holdsIn(round int) bool {
	if l == nil {
		return false
	}
	var stat unix.Stat_t
	if l.round != round && unix.Lstat(l.Dir, &stat) == nil && l.Stamp == (stamp{stat.Ino, stat.Ctim.Nano()}) {
		l.round = round
	}
	return l.round == round
}

// read lists up to most entries of a directory.
func (l *listings) read(dir string, most int) (read listing) {
	var stat unix.Stat_t
	// A change within the same tick of the file system's clock would not show.
	const coarsestTick = 2 * time.Second
	if unix.Lstat(dir, &stat) == nil && time.Since(time.Unix(stat.Ctim.Unix())) > coarsestTick {
		read.Stamp = stamp{stat.Ino, stat.Ctim.Nano()}
	}
	entries, isClosed, err := readDir(dir, most)
	if err != nil {
		return listing{isClosed: isClosed}
	}
	read.Dir, read.Size = dir, len(entries)
	for _, entry := range entries {
		if entry.IsDir() {
			read.Dirs = append(read.Dirs, entry.Name())
		}
		if l.notable.Matches(inDir(dir, entry.Name())) {
			read.Notable = append(read.Notable, entry.Name())
		}
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.meet(read)
	if read.round = l.round; read.Size < most {
		l.byDir[dir] = &read
	}
	if read.Stamp != (stamp{}) {
		const costOfOpening = 10
		l.unsaved += costOfOpening + read.Size
	}
	return read
}

// readDir returns up to most entries. isClosed says that the directory's mode
// forbids it, and that the directory may be the user's own.
func readDir(dir string, most int) (entries []fs.DirEntry, isClosed bool, err error) {
	// os.Open would spend five more system calls on trying to poll it.
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		var stat unix.Stat_t
		mayBeOwn := unix.Lstat(dir, &stat) != nil || int(stat.Uid) == os.Geteuid()
		return nil, errors.Is(err, fs.ErrPermission) && mayBeOwn, err
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	entries, _ = file.ReadDir(most) // an empty one ends in an error
	return entries, false, nil
}
