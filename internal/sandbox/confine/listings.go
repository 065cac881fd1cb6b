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
	byDir map[string]listing
	// met has the notable files of every listing that has been known, current or not.
	met   map[string]bool
	round int
	// unsaved counts those that have been read since they were stored.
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
	l.byDir, l.met = map[string]listing{}, map[string]bool{}
	stored, _ := os.ReadFile(l.file) // most projects have none
	if gob.NewDecoder(bytes.NewReader(stored)).Decode(&l.byDir) != nil {
		clear(l.byDir)
	}
	for dir, kept := range l.byDir {
		l.meet(dir, kept)
	}
}

func (l *listings) meet(dir string, found listing) {
	for _, name := range found.Notable {
		l.met[inDir(dir, name)] = true
	}
}

// save stores the listings that are in use, if that spares later calls enough to be worth it.
func (l *listings) save() {
	const worthSaving, lifetime = 100, 30 * 24 * time.Hour
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.file == "" || l.unsaved < worthSaving {
		return
	}
	l.unsaved = 0
	maps.DeleteFunc(l.byDir, func(_ string, kept listing) bool { return kept.round == 0 })
	files.Sweep(filepath.Dir(l.file), lifetime)
	var stored bytes.Buffer
	if errors.Join(gob.NewEncoder(&stored).Encode(l.byDir), os.MkdirAll(filepath.Dir(l.file), 0o700)) == nil {
		_ = files.Write(l.file, stored.Bytes(), 0o600) // the next call then reads them again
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

// current returns a directory's listing if it has not changed.
func (l *listings) current(dir string) (kept listing, isCurrent bool) {
	l.lock.Lock()
	defer l.lock.Unlock()
	kept, isKept := l.byDir[dir]
	if !isKept || kept.round == l.round {
		return kept, isKept
	}
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil || kept.Stamp != (stamp{stat.Ino, stat.Ctim.Nano()}) {
		return kept, false
	}
	kept.round = l.round
	l.byDir[dir] = kept
	return kept, true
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
	read.Size = len(entries)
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
	l.meet(dir, read)
	if read.round = l.round; read.Size < most {
		l.byDir[dir] = read
	}
	if read.Stamp != (stamp{}) {
		l.unsaved++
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
