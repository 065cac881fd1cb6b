package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// trackedPaths tells which paths on the ignore list, or with the name of a tool's folder, git tracks,
// or tracks files in. A folder of source files that happens to be called build cannot be rebuilt.
type trackedPaths struct {
	scanner *projectScanner
	mu      sync.Mutex
	byTop   map[string]*trackedList
}

// A trackedList is the answer for one repository. It is stored, since reading
// the index would make a call's cost grow with the tree.
type trackedList struct {
	// Stamp stands for the index and the ignore list that it was made from.
	Stamp string `json:"stamp"`
	// Paths are sorted.
	Paths []Name `json:"paths"`
	// Unknown says that the index could not be read, so that anything may be tracked.
	Unknown bool `json:"unknown,omitempty"`
}

func (t *trackedPaths) has(path string) bool {
	repository, found := gitlayout.Find(absolute(Name(parentOf(path))))
	if !found {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byTop == nil {
		t.byTop = map[string]*trackedList{}
	}
	list := t.byTop[repository.Top]
	if list == nil {
		list = t.load(repository)
		t.byTop[repository.Top] = list
	}
	_, listed := slices.BinarySearch(list.Paths, Name(foldCase(path)))
	return listed || list.Unknown
}

func (t *trackedPaths) load(repository gitlayout.Repository) *trackedList {
	if repository.GitDir == "" {
		return &trackedList{Unknown: true}
	}
	var index unix.Stat_t
	if err := unix.Stat(repository.GitDir+"/index", &index); err != nil {
		return &trackedList{Unknown: !isAbsent(err)}
	}
	project := t.scanner.project
	stamp := keyOf(fmt.Sprintf("%d %d %d %q %q", index.Ino, index.Size, index.Ctim.Nano(), project.ignore, toolFolderNames))
	path, list := project.dir+"/tracked."+keyOf(repository.Top), new(trackedList)
	if readJSON(path, list) == nil && list.Stamp == stamp {
		return list
	}
	list = t.read(repository)
	list.Stamp = stamp
	if text, err := json.Marshal(list); err == nil && settled(index.Ctim.Nano(), t.scanner.started) {
		_ = project.replaceFile(path, text) // it would only have saved time
	}
	return list
}

func (t *trackedPaths) read(repository gitlayout.Repository) *trackedList {
	list, seen := new(trackedList), map[string]bool{}
	add := func(entry *gitlayout.IndexEntry) {
		file := repository.Top + "/" + string(bytes.TrimSuffix(entry.Path, []byte("/")))
		for path := string(nameOf(file)); path != "." && !seen[path]; path = parentOf(path) {
			seen[path] = true
			if t.scanner.rules.onIgnoreList(split(path)) || mayBeToolFolder(split(path)) {
				list.Paths = append(list.Paths, Name(foldCase(path)))
			}
		}
	}
	names, err := namesIn(repository.GitDir)
	list.Unknown = err != nil
	for _, name := range names {
		isIndex := name == "index" || strings.HasPrefix(name, gitlayout.SharedIndexPrefix)
		if isIndex && !gitlayout.EachInIndex(repository.GitDir+"/"+name, add) {
			list.Unknown = true
		}
	}
	slices.Sort(list.Paths)
	return list
}
