package snapshot

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// smallSize is the most disk for which a copy, once made, never gives way to a smaller file.
	smallSize = 64 << 10
	// sharingTime is how long past the deadline large files are still shared.
	sharingTime = 200 * time.Millisecond
)

// A queuedFile waits for the end of the walk, so that the limit and the time go to small files first.
type queuedFile struct {
	in *scanDir
	// node is in the new tree already, and is yet to be filled in.
	node, previous *node
	disk           int64
	// isSaved says that the previous node will do.
	isSaved bool
}

// goneNode stands for a queued file that went before its turn.
var goneNode = node{FileState: FileState{Kind: "gone"}}

func (s *scanner) enqueue(file queuedFile) *node {
	if was := file.previous; was == nil || was.Unsaved || !sameOutside(&was.FileState, &file.node.FileState) || was.isLeftToGit() {
		s.unknown.Add(1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, file)
	return file.node
}

// isWalkOver reports whether time is up. If many files wait, they are left as much of it as it took to find them.
func (s *scanner) isWalkOver() bool {
	unknown := s.unknown.Load()
	if unknown < manyFiles || !s.objects.deadline.isSet() {
		return s.objects.deadline.passed()
	}
	share := float64(unknown) / float64(max(s.seen.Load(), unknown))
	return s.objects.deadline.left().Seconds() <= share*time.Since(s.started).Seconds()
}

// saveQueued fills in the nodes of some queued files.
func (s *scanner) saveQueued(files []queuedFile) {
	slices.SortFunc(files, func(a, b queuedFile) int {
		if a.disk != b.disk {
			return cmp.Compare(a.disk, b.disk)
		}
		return cmp.Or(strings.Compare(a.in.path, b.in.path), strings.Compare(a.node.name, b.node.name))
	})
	var helpers sync.WaitGroup
	late := map[string]bool{}
	for _, file := range files {
		fits := s.admits(file.disk)
		// A link becomes a copy when it can, and a copy makes way when it must.
		wantsCopy := fits && (file.previous == nil || !file.previous.slow || !s.objects.deadline.isSet())
		switch isLate := s.isTooLateFor(file.node); {
		case file.isSaved && (isLate || wantsCopy != file.previous.Hash.isLinked()):
			*file.node = *s.concluded(file.in.entry(file.node.name), *file.previous, nil, nil)
			file.node.unreached = false
		case isLate:
			*file.node, late[file.in.path] = *unreachedNode(file.node.name, file.previous), true
		default:
			s.workers <- struct{}{}
			helpers.Go(func() { s.saveQueuedFile(file, fits); <-s.workers })
		}
	}
	helpers.Wait()
	for dir := range late {
		s.fail(dir, errTimeUp)
	}
}

func (s *scanner) isTooLateFor(file *node) bool {
	if file.Size > largeSize {
		return s.objects.deadline.left() <= -sharingTime
	}
	return s.objects.deadline.passed()
}

func (s *scanner) saveQueuedFile(file queuedFile, fits bool) {
	found := *file.node
	dir, err := file.in.reopen()
	if err == nil {
		defer dir.close()
		var stat unix.Stat_t
		at := dir.entry(found.name)
		if err = at.lstat(&stat); err == nil && entryOf(&stat).Kind != File {
			err = errMovedAway
		}
		if err == nil {
			found.FileState = entryOf(&stat)
			err = s.saveFile(at, &stat, &found, file.previous, fits)
		}
	}
	*file.node = *cmp.Or(s.concluded(file.in.entry(found.name), found, file.previous, err), &goneNode)
}

// reopen opens by its path a directory that the scan has left.
func (d *scanDir) reopen() (*scanDir, error) {
	opened, err := dirEntryAt(absolute(Name(d.path))).open(0, 0, unix.O_DIRECTORY|searchOnly)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Fstat(opened.fd, &stat) != nil || idOf(&stat) != d.id {
		return nil, errors.Join(errMovedAway, opened.close())
	}
	return &scanDir{handle: opened, parent: d.parent, path: d.path}, nil
}

// tidied returns a tree without the queued files that went, and with the previous tree's nodes where nothing differs.
func tidied(tree, previous *node) *node {
	if tree == previous || tree == nil {
		return tree
	}
	if !tree.unreached && !tree.Unsaved { // or else its members are the previous tree's
		tree.children = slices.DeleteFunc(tree.children, func(child *node) bool { return child.Kind == goneNode.Kind })
		for i, child := range tree.children {
			tree.children[i] = tidied(child, previous.child(child.name))
		}
	}
	if tree.equals(previous) {
		return previous
	}
	return tree
}
