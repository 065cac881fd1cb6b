package snapshot

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// sameIndex reports whether two git indexes stage the same things. An absent
// one stages nothing, and one that cannot be read is like no other.
func (o *objects) sameIndex(a, b *FileState) bool {
	first, ok := o.staged(a)
	if !ok {
		return false
	}
	second, ok := o.staged(b)
	return ok && first == second
}

func (o *objects) staged(index *FileState) (Hash, bool) {
	if index == nil {
		return sha256.Sum256(nil), true
	}
	if index.Kind != File || index.Unsaved || index.Size > gitlayout.LargestIndex {
		return Hash{}, false
	}
	data, err := o.read(index)
	if err != nil {
		return Hash{}, false
	}
	return digestIndex(data)
}

// digestIndex hashes all of an index but the file times and caches that a refresh rewrites.
func digestIndex(data []byte) (Hash, bool) {
	digest := sha256.New()
	var line []byte
	required, ok := gitlayout.ParseIndex(data, func(entry *gitlayout.IndexEntry) {
		line = appendNumbers(line[:0], uint64(entry.Mode), uint64(len(entry.Path)))
		line = append(append(append(line, entry.ID...), entry.Flags[:]...), entry.Path...)
		digest.Write(line)
	})
	digest.Write(required)
	return Hash(digest.Sum(nil)), ok && gitlayout.HasIndexChecksum(data)
}

// indexEntries returns what an index stages at each path, as lines for "git update-index -z --index-info".
// An absent index stages nothing. One that is split or sparse does not count as read.
func (o *objects) indexEntries(index *FileState) (entries map[string]string, isRead bool) {
	entries = map[string]string{}
	text, err := o.textOf(index)
	if index == nil || err != nil {
		return entries, err == nil
	}
	required, isRead := gitlayout.ParseIndex([]byte(text), func(entry *gitlayout.IndexEntry) {
		stage := entry.Flags[0] >> 4 & 3
		entries[string(entry.Path)] += fmt.Sprintf("%o %x %d\t%s\x00", entry.Mode, entry.ID, stage, entry.Path)
	})
	return entries, isRead && len(required) == 0
}

// differingKeys returns, in order, those that only one map has, or that have two values.
func differingKeys(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	maps.DeleteFunc(all, func(key, _ string) bool { return a[key] == b[key] })
	return slices.Sorted(maps.Keys(all))
}
