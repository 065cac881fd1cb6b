package snapshot

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// DefaultCheckpointIgnore names the folders that tools fill, and can fill again.
// These names match only directories.
var DefaultCheckpointIgnore = []string{
	"node_modules", "bower_components", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
	"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".venv", "venv",
	"target", "build", "dist", ".gradle", ".build", "_build", "DerivedData", "Pods",
}

// A projectScanner applies the checkpoints' ignore list and size limit.
type projectScanner struct {
	scanner
	project *Checkpoints
	rules   *matcher
	tracked trackedPaths
	// keepsKnown has it visit what the previous tree has, even if that is now ignored.
	keepsKnown bool
	// named has it visit the paths in a scope, even if they are ignored.
	named bool
}

func (c *Checkpoints) newObjects(deadline time.Time) *objects {
	o := c.store.objects()
	o.unsynced = true // a flush would cost more than all the rest of a call
	o.deadline.set(deadline)
	return o
}

func (c *Checkpoints) newScanner(o *objects) *projectScanner {
	s := &projectScanner{project: c, rules: Rules{Ignore: c.ignore}.matcher()}
	s.tracked.scanner = s
	s.objects, s.own, s.member = o, c.own, s.visitUnlessIgnored
	s.queues = true
	s.limit = max(c.maxSize/2, 1) // so that what a call destroys and what it leaves fit together
	return s
}

func (s *projectScanner) visitUnlessIgnored(at dirEntry, previous *node) *node {
	known := s.keepsKnown && previous != nil && !previous.unreached
	named := s.named && at.in.only != nil
	if known || named || s.leadsToRoot(at) || !s.ignores(at) {
		return s.visit(at, previous)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ignored = append(s.ignored, Name(at.path()))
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
	if slices.Contains(DefaultCheckpointIgnore, at.name) && at.kind() != Dir { // and so may a script
		return false
	}
	return !s.tracked.has(at.path())
}

func (s *projectScanner) gaps() (gaps []Gap) {
	for _, path := range s.ignored {
		gaps = append(gaps, Gap{Name(absolute(path)), Ignored})
	}
	for _, f := range s.failures {
		gaps = append(gaps, Gap{Name(absolute(Name(f.path))), reasonFor(f.cause)})
	}
	return gaps
}

// savePart saves the paths of a pending call, and looks at nothing else.
func (c *Checkpoints) savePart(s *projectScanner, p *pending) (*node, error) {
	tree := s.scan("/", scopeOf(p.Paths), nil, c.store.Progress)
	return tree, c.replaceFile(p.stem+treeSuffix, encodeSnapshot(tree))
}

// saveWhole saves the whole tree for a pending call. If that is as the last scan
// left it, as it mostly is, the call just takes a link to that scan's file.
func (c *Checkpoints) saveWhole(s *projectScanner, p *pending, thorough bool) (*node, error) {
	path := p.stem + treeSuffix
	linked := os.Link(c.latestPath(), path) == nil
	source := c.latestPath()
	if linked { // another process may replace the latest meanwhile
		source = path
	}
	last, _ := loadSnapshot(source) // it would only have saved time
	started, large := time.Now(), isLarge(last.tree)
	s.doubted = doubtAll
	if large && !thorough {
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
