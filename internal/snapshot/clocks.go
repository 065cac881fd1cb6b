package snapshot

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// unchanged reports whether a file or directory is surely as it was when it was
// saved. No program can set a ctime back, and one that a write might not move
// was saved as 0.
func unchanged(saved, now *FileState) bool {
	sameFile := saved.Kind == now.Kind && saved.inode == now.inode
	sameCtime := saved.ctime != 0 && saved.ctime == now.ctime
	return sameFile && sameCtime && sameOutside(saved, now)
}

// sameOutside compares what can be told of two files without reading them.
func sameOutside(a, b *FileState) bool {
	return a.Size == b.Size && a.Modified == b.Modified && a.Mode == b.Mode
}

// clockTick is longer than a tick of the clock by which most file systems date a write.
const clockTick = 20 * time.Millisecond

// settled reports whether a write from now on would give a file another ctime.
// Within one tick of the file system's clock it might not.
func settled(ctime int64, now time.Time) bool {
	tick := clockTick
	if ctime%int64(10*time.Millisecond) == 0 { // a file system with coarse times
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, ctime)) > tick
}

// A fileSystem is what a kind of file system can be relied on for.
type fileSystem struct {
	// datesNames: a directory's ctime moves when a name comes or goes.
	datesNames bool
	// datesMappings: a file's ctime moves at the first write through a new mapping.
	datesMappings bool
	// knowsWriters: a lease is refused while anyone has the file mapped for writing.
	knowsWriters bool
}

// clocks tells, during one scan, where a ctime can be trusted.
type clocks struct {
	systems sync.Map // device to fileSystem
	once    sync.Once
	mapped  map[uint64]bool
}

func (c *clocks) of(fd int, stat *unix.Stat_t) fileSystem {
	if system, known := c.systems.Load(stat.Dev); known {
		return system.(fileSystem)
	}
	system := fileSystemOf(fd)
	c.systems.Store(stat.Dev, system)
	return system
}

// datesWrites reports whether the next write to an open file will move its
// ctime. One to a page that a process has mapped and already written will not.
func (c *clocks) datesWrites(fd int, stat *unix.Stat_t) bool {
	system := c.of(fd, stat)
	if !system.datesMappings {
		return false
	}
	busy, known := hasWriter(fd)
	if busy || known && system.knowsWriters {
		return !busy
	}
	return !c.mappedFiles()[stat.Ino]
}

func (c *clocks) mappedFiles() map[uint64]bool {
	c.once.Do(func() { c.mapped = mappedInodes() })
	return c.mapped
}
