package snapshot

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// A projectScanner leaves out what is ignored, what a tool can rebuild, and mounts. It applies the size limit.
type projectScanner struct {
	scanner
	project *Checkpoints
	rules   *matcher
	tracked trackedPaths
	// keepsKnown has it visit what the previous tree has, even if that is now ignored.
	keepsKnown bool
	// named has it visit the paths in a scope, even if they are ignored.
	named bool

	// call is what the scan is for, and before the tree from before it, if it has begun.
	call   *pending
	before *node
	// thorough has it search all of each folder that it leaves out, and isWatching none.
	thorough, isWatching bool

	mounts mountPoints
	// parts has a part for the path of each folder that is entered, though most of it is left out.
	parts sync.Map
	// mounted are the paths left out for being on another mount.
	mounted []Name
	// installed stands for the packages in each folder of dependencies that is left out.
	installed map[Name]string
}

// A part is what is kept of a folder, and why the rest is not.
type part struct {
	kept scope
	why  Reason
}

func (c *Checkpoints) newObjects(deadline time.Time) *objects {
	o := c.store.objects()
	o.unsynced = true // a flush would cost more than all the rest of a call
	o.deadline.set(deadline)
	return o
}

func (c *Checkpoints) newScanner(o *objects, call *pending) *projectScanner {
	s := &projectScanner{project: c, rules: Rules{Ignore: c.ignore}.matcher()}
	s.call, s.mounts, s.installed = call, readMounts(), map[Name]string{}
	s.tracked.scanner = s
	s.objects, s.own, s.member = o, c.own, s.visitUnlessIgnored
	s.queues = true
	s.limit = max(c.maxSize/2, 1) // so that what a call destroys and what it leaves fit together
	return s
}

func (s *projectScanner) visitUnlessIgnored(at dirEntry, previous *node) *node {
	known := s.keepsKnown && previous != nil && !previous.unreached
	if s.named && at.in.only != nil || s.leadsToRoot(at) {
		return s.visit(at, previous)
	}
	if !known && s.ignores(at) {
		return s.leaveOut(at, Ignored)
	}
	p, isPartial := s.partFor(at)
	at.noise = isPartial
	if isPartial {
		if _, leadsToKept := p.kept.locate(at.path()); !leadsToKept && (!known || p.why == Mount) {
			return s.leaveOut(at, p.why)
		}
		s.parts.Store(at.path(), p)
	}
	return s.visit(at, previous)
}

// partFor returns what to keep of an entry, unless that is all of it.
func (s *projectScanner) partFor(at dirEntry) (p part, isPartial bool) {
	if s.isMount(at) {
		return part{scopeOf(beneath(Name(at.path()), slices.Concat(s.call.Named, s.project.roots()))), Mount}, true
	}
	if at.noise {
		if above, _ := s.parts.Load(at.in.path); !above.(part).kept.covers(at.path()) {
			return above.(part), true
		}
	}
	if !mayBeToolFolder(at.in.path, at.name) || at.kind() != Dir {
		return part{}, false
	}
	folder := Name(at.path())
	if s.named && slices.Contains(s.call.Named, folder) { // a record has it, so it was saved
		return part{}, false
	}
	repositories, ok := s.canRebuild(folder)
	files := slices.DeleteFunc(beneath(folder, s.call.Named), isFolder)
	kept := scopeOf(slices.Concat(repositories, files, s.mounts.beneath(folder)))
	return part{kept, Ignored}, ok && !kept.covers(string(folder))
}

// isMount reports whether an entry is a mounted folder, other than a root or a part of .git.
func (s *projectScanner) isMount(at dirEntry) bool {
	if at.only != nil || !s.mounts.has(at.in.path, at.name) {
		return false
	}
	return at.kind() == Dir && gitlayout.EnclosingGitDir(at.path()) == "" && !slices.Contains(s.project.roots(), Name(at.path()))
}

func (s *projectScanner) leaveOut(at dirEntry, why Reason) *node {
	s.mu.Lock()
	defer s.mu.Unlock()
	if why == Mount {
		s.mounted = append(s.mounted, Name(at.path()))
	} else {
		s.ignored = append(s.ignored, Name(at.path()))
	}
	return leftOut
}

// leadsToRoot reports whether an entry is one of the project's roots or lies above one. Its name then means nothing.
func (s *projectScanner) leadsToRoot(at dirEntry) bool {
	if at.in.only == nil {
		return false
	}
	return slices.ContainsFunc(s.project.roots(), func(root Name) bool { return pathcheck.Within(absolute(root), "/"+at.path()) })
}

func (s *projectScanner) ignores(at dirEntry) bool {
	if !s.rules.onIgnoreList(at.in.path, at.name) {
		return false
	}
	if gitlayout.EnclosingGitDir(at.in.path) != "" { // a branch may be called build
		return false
	}
	return !s.tracked.has(at.path())
}

func (s *projectScanner) gaps() (gaps []Gap) {
	for _, path := range s.ignored {
		gaps = append(gaps, Gap{Name(absolute(path)), Ignored})
	}
	for _, path := range s.mounted {
		gaps = append(gaps, Gap{Name(absolute(path)), Mount})
	}
	for _, f := range s.failures {
		gaps = append(gaps, Gap{Name(absolute(Name(f.path))), reasonFor(f.cause)})
	}
	return gaps
}

// savePart saves the paths of a pending call, and looks at nothing else.
func (c *Checkpoints) savePart(s *projectScanner, p *pending) (*node, error) {
	var last snapshot
	if scopeOf(p.Paths).covers(string(nameOf(c.root))) { // as for git clean
		last, _ = loadSnapshot(c.latestPath()) // it would only have saved time
		s.doubted = doubtAll
	}
	tree := s.scan("/", scopeOf(p.Paths), last.tree, c.store.Progress)
	return tree, c.replaceFile(p.stem+treeSuffix, encodeSnapshot(tree))
}

// saveWhole saves the whole tree for a pending call. If that is as the last scan
// left it, as it mostly is, the call just takes a link to that scan's file.
func (c *Checkpoints) saveWhole(s *projectScanner, p *pending) (*node, error) {
	path := p.stem + treeSuffix
	linked := os.Link(c.latestPath(), path) == nil
	source := c.latestPath()
	if linked { // another process may replace the latest meanwhile
		source = path
	}
	last, _ := loadSnapshot(source) // it would only have saved time
	started, large := time.Now(), isLarge(last.tree)
	s.doubted = doubtAll
	if large && !s.thorough {
		s.doubted = c.doubtChangedGroups()
	}
	tree := s.scan("/", scopeOf(p.Paths), last.tree, c.store.Progress)
	if tree != last.tree || !linked {
		if err := c.saveLatest(tree, path); err != nil {
			return nil, err
		}
	}
	if large && !s.objects.deadline.passed() {
		c.noteChecked(started)
	}
	return tree, nil
}

func (c *Checkpoints) latestPath() string { return filepath.Dir(c.store.labelOf(c.root)) + "/tree" }

// saveLatest keeps a whole tree for the next scan to start from, and also at path unless that is "".
func (c *Checkpoints) saveLatest(tree *node, path string) error {
	data := encodeSnapshot(tree)
	if err := c.store.addToTally(wholeBlocks(int64(len(data))) - diskAt(c.latestPath())); err != nil {
		return err
	}
	scratch, err := c.writeScratch(data)
	if err != nil {
		return err
	}
	if path != "" {
		err = removeIfPresent(path)
		if err == nil && os.Link(scratch, path) != nil {
			err = c.replaceFile(path, data)
		}
	}
	return errors.Join(err, swapIn(scratch, c.latestPath()))
}

// maxAlwaysChecked is the most entries for which every scan looks at every saved copy.
const maxAlwaysChecked = 2000

func isLarge(tree *node) bool {
	count := 0
	if tree != nil {
		tree.walk(func(*node) { count++ })
	}
	return count > maxAlwaysChecked
}

// doubtChangedGroups spares a large tree a second stat for each file. An object
// that is removed moves the ctime of its directory. One that is overwritten does
// not, so a few directories are also picked at random.
func (c *Checkpoints) doubtChangedGroups() func(Hash) bool {
	const sampleOneIn = 64
	checked := modified(c.latestPath() + ".checked")
	var doubted [256]bool
	for group := range doubted {
		var stat unix.Stat_t
		err := unix.Lstat(c.store.path(objectsDir, fmt.Sprintf("%02x", group)), &stat)
		doubted[group] = err != nil || !settled(stat.Ctim.Nano(), checked) || rand.N(sampleOneIn) == 0
	}
	return func(hash Hash) bool { return doubted[hash[0]] }
}

// noteChecked records a time at which all the copies of the latest tree were there.
func (c *Checkpoints) noteChecked(when time.Time) {
	path := c.latestPath() + ".checked"
	if os.Chtimes(path, when, when) != nil && os.WriteFile(path, nil, 0o600) == nil {
		if os.Chtimes(path, when, when) != nil {
			_ = os.Remove(path) // without it, all is checked again
		}
	}
}

// replaceFile writes a file of the project whole or not at all, without waiting for the disk.
func (c *Checkpoints) replaceFile(path string, data []byte) error {
	scratch, err := c.writeScratch(data)
	if err != nil {
		return err
	}
	return inNewDir(path, func() error { return os.Rename(scratch, path) })
}

func (c *Checkpoints) writeScratch(data []byte) (string, error) {
	path := c.dir + "/" + scratchPrefix + newToken()
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
