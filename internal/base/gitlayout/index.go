package gitlayout

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/pathcheck"
)

// SharedIndexPrefix begins the name of the file in which a split index keeps most of its entries.
const SharedIndexPrefix = "sharedindex."

// An Index is what can be told cheaply of the files that a work tree tracks.
type Index struct {
	// paths has a NUL before and after each, and versions has one for each.
	paths    string
	versions []version
	unknown  bool
}

// A version is the size and the time, in seconds, that an index records of a file.
type version struct{ size, mtime uint32 }

func (e *IndexEntry) version() version { return version{e.Size, uint32(e.Mtime / int64(time.Second))} }

func (v version) isOf(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && uint32(info.Size()) == v.size && info.ModTime().Unix() == int64(v.mtime)
}

// ReadIndex reads the index of the work tree at top. It is empty if there is none.
func ReadIndex(top string) Index {
	gitDir, _ := pathcheck.Resolve(top, Name)
	gitDir = cmp.Or(pointer(gitDir, "gitdir: "), gitDir)
	file, _ := pathcheck.Resolve(gitDir, "index")
	if entry, err := pathcheck.Lstat(file); err == nil && entry.Kind == pathcheck.Missing {
		return Index{}
	}
	index := readIndexFile(file)
	entries, _ := os.ReadDir(gitDir)
	split := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), SharedIndexPrefix) })
	index.unknown = index.unknown || split
	return index
}

func readIndexFile(file string) Index {
	var paths strings.Builder
	var versions []version
	paths.WriteByte(0)
	isRead := EachInIndex(file, func(entry *IndexEntry) {
		paths.Write(entry.Path)
		paths.WriteByte(0)
		versions = append(versions, entry.version())
	})
	return Index{paths: paths.String(), versions: versions, unknown: !isRead}
}

// MayTrackBeneath reports whether a file beneath dir, which is relative to the top, may be tracked.
func (i Index) MayTrackBeneath(dir string) bool {
	return i.unknown || strings.Contains(i.paths, dir+"/")
}

// IsUnchanged reports whether a file has the size and the time that the entry records.
func (e *IndexEntry) IsUnchanged(file string) bool { return e.version().isOf(file) }

// A Tracker tells which files are tracked. It reads each index once. The zero value is ready for use.
type Tracker struct{ byGitDir map[string]Index }

// State reports whether a file is in its repository's index, and whether it is as the entry records.
func (t *Tracker) State(file string) (isTracked, isUnchanged bool) {
	r, isInRepository := Find(path.Dir(file))
	if !isInRepository {
		return false, false
	}
	index, isRead := t.byGitDir[r.GitDir]
	if !isRead {
		if t.byGitDir == nil {
			t.byGitDir = map[string]Index{}
		}
		index = readIndexFile(r.GitDir + "/index")
		t.byGitDir[r.GitDir] = index
	}
	before, _, isTracked := strings.Cut(index.paths, "\x00"+strings.TrimPrefix(file, r.Top+"/")+"\x00")
	return isTracked, isTracked && index.versions[strings.Count(before, "\x00")].isOf(file)
}

// IsTracked reports whether a file is in its repository's index.
func (t *Tracker) IsTracked(file string) bool {
	isTracked, _ := t.State(file)
	return isTracked
}
