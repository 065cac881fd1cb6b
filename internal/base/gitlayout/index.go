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
	paths   string
	unknown bool
}

// ReadIndex reads the index of the work tree at top. It is empty if there is none.
func ReadIndex(top string) Index {
	gitDir, _ := pathcheck.Resolve(top, Name)
	gitDir = cmp.Or(pointer(gitDir, "gitdir: "), gitDir)
	file, _ := pathcheck.Resolve(gitDir, "index")
	if entry, err := pathcheck.Lstat(file); err == nil && entry.Kind == pathcheck.Missing {
		return Index{}
	}
	var paths strings.Builder
	isRead := EachInIndex(file, func(entry *IndexEntry) {
		paths.Write(entry.Path)
		paths.WriteByte(0)
	})
	entries, _ := os.ReadDir(gitDir)
	split := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), SharedIndexPrefix) })
	return Index{paths: paths.String(), unknown: !isRead || split}
}

// MayTrackBeneath reports whether a file beneath dir, which is relative to the top, may be tracked.
func (i Index) MayTrackBeneath(dir string) bool {
	return i.unknown || strings.Contains(i.paths, dir+"/")
}

// IsUnchanged reports whether a file has the size and the time that the entry records.
func (e *IndexEntry) IsUnchanged(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && uint32(info.Size()) == e.Size && info.ModTime().Unix() == e.Mtime/int64(time.Second)
}

// Tracked returns the entry of the index that is a file's, or nil.
func Tracked(file string) (found *IndexEntry) {
	r, isInRepository := Find(path.Dir(file))
	if !isInRepository {
		return nil
	}
	name := strings.TrimPrefix(file, r.Top+"/")
	EachInIndex(r.GitDir+"/index", func(entry *IndexEntry) {
		if string(entry.Path) == name {
			found = new(*entry)
		}
	})
	return found
}
