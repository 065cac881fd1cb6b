package snapshot

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// A file in a large repository is left to git, rather than copied, if the index
// vouches for it and the same tree keeps all of the repository's objects.
const (
	// manyFiles is how many files without a copy make it worth reading an index.
	manyFiles = 2000
	// largeIndexBytes is the least that an index of so many files takes.
	largeIndexBytes = manyFiles * 64
)

// An indexClaim is the queued files that an index vouches for. Their nodes have their blobs' ids.
type indexClaim struct {
	// objects is the repository's directory of them.
	objects Name
	files   []*node
	// confirmed says of each file that git has its blob. It is ready once done is closed.
	confirmed []bool
	done      chan struct{}
}

// saveBesideGit saves the queued files, beginning with those that git does not have.
func (s *scanner) saveBesideGit(tree *node, queue []queuedFile) {
	claims := s.claims(tree, queue)
	if len(claims) == 0 {
		s.saveQueued(queue)
		return
	}
	s.linksGitObjects = true
	var small, objects, large, tracked []queuedFile
	for _, file := range queue {
		switch {
		case file.node.isClaimed:
		case isGitObject(join(file.in.path, file.node.name)):
			objects = append(objects, file)
		case file.node.Size <= largeSize:
			small = append(small, file)
		default:
			large = append(large, file)
		}
	}
	s.saveQueued(small)
	s.saveQueued(objects)
	s.saveQueued(large)
	for _, claim := range claims {
		claim.settle(tree)
	}
	for _, file := range queue {
		if file.node.isClaimed {
			file.node.Hash, file.node.isClaimed = Hash{}, false
			tracked = append(tracked, file)
		}
	}
	s.saveQueued(tracked)
}

// claims reads the large indexes, if many files are new, and starts to ask git about their blobs.
func (s *scanner) claims(tree *node, queue []queuedFile) (claims []*indexClaim) {
	if s.copiesAll || s.unknown.Load() < manyFiles || s.objects.deadline.passed() {
		return nil
	}
	waiting := make(map[*node]bool, len(queue))
	for _, file := range queue {
		waiting[file.node] = !file.isSaved
	}
	tops := topsIn(tree, ".")
	if repository, ok := gitlayout.Find(absolute(Name(queue[0].in.path))); ok { // the scope may lie inside one
		tops = append(tops, string(nameOf(repository.Top)))
	}
	slices.Sort(tops)
	for _, top := range slices.Compact(tops) {
		repository, _ := gitlayout.At(absolute(Name(top)))
		c := &indexClaim{objects: nameOf(repository.CommonDir + "/objects"), done: make(chan struct{})}
		var paths []string
		s.eachCleanFile(repository, tree.find(top), func(file *node, entry *gitlayout.IndexEntry) {
			if waiting[file] && !file.isClaimed {
				file.isClaimed = true
				copy(file.Hash[:], entry.ID)
				c.files, paths = append(c.files, file), append(paths, repository.Top+"/"+string(entry.Path))
			}
		})
		if len(c.files) > 0 {
			claims = append(claims, c)
			go c.confirm(s.objects, paths, tree.find(string(c.objects)) != nil && !hasOwnFilter(repository))
		}
	}
	return claims
}

// topsIn returns the directories of a tree that have a .git.
func topsIn(dir *node, path string) (tops []string) {
	for _, child := range dir.members() {
		if child.name == gitlayout.Name {
			tops = append(tops, path)
		} else if child.Kind == Dir {
			tops = append(tops, topsIn(child, join(path, child.name))...)
		}
	}
	return tops
}

// eachCleanFile visits the files that are surely as they were when git hashed them.
func (s *scanner) eachCleanFile(repository gitlayout.Repository, top *node, visit func(*node, *gitlayout.IndexEntry)) {
	if repository.GitDir == "" || !datesEveryWrite(repository.Top) {
		return
	}
	index, err := os.Lstat(repository.GitDir + "/index")
	// An index from during the walk may name objects that the walk did not see.
	if err != nil || index.Size() < largeIndexBytes || index.ModTime().After(s.started) {
		return
	}
	mapped, written := s.clocks.mappedFiles(), index.ModTime().UnixNano()
	gitlayout.EachInIndex(repository.GitDir+"/index", func(entry *gitlayout.IndexEntry) {
		file := top.find(string(entry.Path))
		if !file.entry().is(File) || !entry.IsOrdinary() || mapped[file.inode] {
			return
		}
		sameStat := entry.Ctime == file.ctime && entry.Mtime == file.Modified && entry.Inode == uint32(file.inode) && entry.Size == uint32(file.Size)
		isRacy := max(file.ctime, file.Modified) >= written // a write in the same tick would not have shown
		if sameStat && !isRacy {
			visit(file, entry)
		}
	})
}

func datesEveryWrite(dir string) bool {
	opened, err := dirEntryAt(dir).open(0, 0, unix.O_DIRECTORY)
	if err != nil {
		return false
	}
	defer opened.close()
	return fileSystemOf(opened.fd).datesMappings
}

// hasOwnFilter reports whether a repository sets up a filter that might change a file and not its size.
func hasOwnFilter(repository gitlayout.Repository) bool {
	for _, setting := range gitlayout.ParseConfig(files.ReadStart(repository.CommonDir+"/config", gitlayout.LargestConfig)) {
		if strings.HasPrefix(setting.Key, "filter.") && !strings.HasPrefix(setting.Key, "filter.lfs.") {
			return true
		}
	}
	return false
}

// confirm finds the files of which git has everything. A blob of another size has been through a filter.
func (c *indexClaim) confirm(o *objects, paths []string, isWorthAsking bool) {
	defer close(c.done)
	c.confirmed = make([]bool, len(c.files))
	if !isWorthAsking {
		return
	}
	git, err := newBlobReader(c.files[0].Hash, o)
	if err != nil {
		return
	}
	defer git.close()
	names := make([]byte, maxXattrBytes)
	// What is not confirmed is copied.
	_ = git.ask("--batch-check", absolute(c.objects), c.files, func(i int, found bool, _ io.Reader) error {
		c.confirmed[i] = found && hasNoXattrs(paths[i], names)
		return nil
	})
}

// settle leaves the confirmed files to git, if the tree keeps its objects.
func (c *indexClaim) settle(tree *node) {
	<-c.done
	if !keepsEveryObject(tree.find(string(c.objects))) {
		return
	}
	for i, file := range c.files {
		if c.confirmed[i] {
			file.blobIn, file.isClaimed = c.objects, false
		}
	}
}

// keepsEveryObject reports whether git could find no object through a directory but those saved beneath it.
func keepsEveryObject(objects *node) bool {
	if !objects.entry().is(Dir) || objects.find("info/alternates") != nil {
		return false
	}
	isWhole := true
	objects.walk(func(n *node) {
		isListed := n.Kind == Dir && n.inode != 0 // one that is only on the way to a scope has none
		isKept := isListed || n.Kind == File && n.Hash.mark() != linkMark
		isWhole = isWhole && isKept && !n.Unsaved && !n.unreached && len(n.skipped) == 0
	})
	return isWhole
}

// withoutOrphans forgets the content of the files that are left to a repository
// which has lost objects since the previous tree, as by git gc. It returns the
// same tree if there are none.
func withoutOrphans(tree, previous *node) *node {
	if tree == previous || tree == nil || previous == nil {
		return tree
	}
	hasLost := map[Name]bool{}
	var last Name
	previous.walk(func(n *node) {
		if n.blobIn != "" && n.blobIn != last {
			last = n.blobIn
			if _, known := hasLost[last]; !known {
				hasLost[last] = hasLostObjects(string(last), previous.find(string(last)), tree.find(string(last)))
			}
		}
	})
	for objects, lost := range hasLost {
		if lost {
			tree = withoutBlobsIn(objects, tree)
		}
	}
	return tree
}

func hasLostObjects(path string, before, now *node) bool {
	if before == now {
		return false
	}
	if before.entry().is(File) {
		return isGitObject(path) && !before.Unsaved && !sameContent(before.entry(), now.entry())
	}
	return slices.ContainsFunc(before.members(), func(child *node) bool {
		return hasLostObjects(join(path, child.name), child, now.child(child.name))
	})
}

func withoutBlobsIn(objects Name, n *node) *node {
	changed := *n
	if n.blobIn == objects {
		changed.blobIn, changed.Hash, changed.Unsaved = "", Hash{}, true
	}
	changed.children = slices.Clone(n.children)
	for i, child := range n.children {
		changed.children[i] = withoutBlobsIn(objects, child)
	}
	if changed.equals(n) {
		return n
	}
	return &changed
}

// hasNoXattrs reports whether a path surely has none that would be saved. The buffer is for their names.
func hasNoXattrs(path string, buffer []byte) bool {
	size, err := unix.Llistxattr(path, nil)
	if err != nil || size == 0 {
		return err == nil || errors.Is(err, errors.ErrUnsupported)
	}
	size, err = unix.Llistxattr(path, buffer)
	isSaved := func(name string) bool { return name == accessACL || name != "" && isUserXattr(name) }
	return err == nil && !slices.ContainsFunc(strings.Split(string(buffer[:size]), "\x00"), isSaved)
}
