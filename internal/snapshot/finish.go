package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// maxPasses bounds the rollbacks of a folder that someone keeps changing.
const maxPasses = 3

// finish gives modes back, reverts what was not permitted, and closes the run.
// If any of it fails the journal stays, so that it is tried again.
func (g *guard) finish() {
	defer g.objects.deadline.passAfterSignal(rollbackGrace, unix.SIGINT, unix.SIGTERM)()
	_, err := g.store.recoverWithin(lockKey{g.Root, g.Depth + 1}, g.abandoned)
	if g.Rules.LockParent {
		err = errors.Join(err, g.parent.release())
	}
	// Until the rollback, a directory that the program closed may be in the way.
	again := restoreExecuteBits(g.root(), g.NoExec) != nil
	if g.before != nil {
		err = errors.Join(err, g.unlessAbandoned(g.settle()))
	}
	if again {
		if err := restoreExecuteBits(g.root(), g.NoExec); err != nil {
			g.note(err.Error())
		}
	}
	g.run.Ended, g.run.Errors = time.Now(), nil
	g.fail(err)
	if err != nil {
		g.fail(g.unlessAbandoned(g.store.saveUnfinished(g.run)))
		return
	}
	g.fail(g.unlessAbandoned(g.record()))
	step("closed run")
	if len(g.run.Errors) == 0 {
		g.fail(removeIfPresent(g.store.journalPath(g.lockKey)))
		step("removed journal")
	}
}

// unlessAbandoned makes an error a note if the rollback is given up, which must work on a full disk too.
func (g *guard) unlessAbandoned(err error) error {
	if err == nil || !g.abandoned {
		return err
	}
	g.note("the record of this run is incomplete: " + err.Error())
	return nil
}

func (g *guard) fail(err error) {
	if err != nil {
		g.run.Errors = append(g.run.Errors, strings.Split(err.Error(), "\n")...)
	}
}

func (g *guard) note(text string) {
	if !slices.Contains(g.run.Notes, text) {
		g.run.Notes = append(g.run.Notes, text)
	}
}

func (g *guard) settle() error {
	if err := g.ensureRoot(); err != nil {
		return err
	}
	g.rootRemade = g.rootRemade || g.rootReplaced()
	if err := g.unlessAbandoned(g.adoptRoot()); err != nil {
		return err
	}
	if len(g.Dirs) > 0 { // a rollback was cut short; the scan shows what this leaves undone
		r := restorer{cursor: cursor{root: g.root()}}
		r.restore(nil, g.Dirs)
	}
	for pass := 1; ; pass++ {
		if err := g.compareAndRevert(); pass == maxPasses || !errors.Is(err, errMovedOn) {
			g.noteUnrestored()
			return errors.Join(err, g.dropBytecode())
		}
	}
}

// ensureRoot makes the root a directory again if the program removed or replaced it.
func (g *guard) ensureRoot() error {
	parent := filepath.Dir(g.root())
	if resolved, err := pathcheck.Resolve("/", parent); err != nil || resolved != parent {
		return fmt.Errorf("%s now leads somewhere else, so nothing in it was reverted", Name(parent))
	}
	info, err := os.Lstat(g.root())
	if err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	g.rootRemade = true
	return g.parent.lifted(func() error {
		if err == nil {
			aside := g.root() + ".kept-" + newToken()
			if err := os.Rename(g.root(), aside); err != nil {
				return err
			}
			g.note(fmt.Sprintf("moved what had replaced the root to %s", Name(aside)))
		}
		if err := os.Mkdir(g.root(), 0o700); err != nil {
			return err
		}
		return os.Chmod(g.root(), (g.before.Mode | 0o700).fileMode())
	})
}

func (g *guard) compareAndRevert() error {
	s := g.newScanner(true)
	rules := s.rules
	var current *node
	var reverts []Change
	err := g.store.addingObjects(g.objects, func(flush func() error) error {
		current = s.scan(g.root(), nil, g.before, g.store.Progress)
		if g.objects.deadline.passed() {
			s.failures = nil
			return errTimeUp
		}
		if g.beforeLacksACLs {
			adoptACLs(g.before, current)
		}
		if err := flush(); err != nil {
			return err
		}
		step("scanned")
		c := comparison{permits: func(c Change) bool { return g.permits(rules, c) }}
		c.visit(".", g.before, current)
		reverts = filter(c.changes, isReverted)
		g.run.setChanges(merge(g.run.Changes, filter(c.changes, func(c Change) bool {
			return !g.isScratch(c) && (c.Reverted || !rules.ignores(string(c.Path)) && !g.objects.isRefresh(c, g.before))
		})))
		if len(g.run.Changes) == 0 {
			return nil
		}
		defer step("recorded changes")
		return g.store.saveUnfinished(g.run)
	})
	if err == nil {
		err = g.revert(reverts, current)
	} else {
		g.unmark(reverts)
		err = fmt.Errorf("nothing was reverted, since what is there could not be put on record: %w", err)
	}
	for _, f := range s.failures {
		created := g.before.find(f.path) == nil
		if g.abandoned || rules.permits(f.path, created) && (created || !rules.deny.reachInto(f.path)) {
			g.note(f.Error())
		} else {
			err = errors.Join(err, f)
		}
	}
	return err
}

// adoptACLs takes the ACLs that are there now for those of a snapshot that has none on record.
func adoptACLs(before, current *node) {
	if current == nil || before == current || before.Kind != current.Kind {
		return
	}
	before.ACL = current.ACL
	for _, child := range before.children {
		adoptACLs(child, current.child(child.name))
	}
}

func (g *guard) permits(rules *matcher, c Change) bool {
	path := string(c.Path)
	switch {
	case g.isScratch(c):
		return false
	case g.abandoned || rules.permits(path, c.Before == nil) || rules.ignores(path):
		return true
	case g.objects.isGitRoutine(c, g.before): // even if .git is denied, unless a pattern singles this out
		return rules.deny.cover(gitlayout.EnclosingGitDir(path)) || !rules.deny.cover(path)
	}
	return g.isOutput(c) && !rules.deny.cover(path)
}

func (g *guard) isScratch(c Change) bool {
	_, name := split(string(c.Path))
	return name == g.Scratch
}

// merge adds to the changes found now the reverts of an earlier pass, which
// have left no trace but whose content must stay within reach. A path is there
// twice if it has been given new content since.
func merge(earlier, now []Change) []Change {
	merged := filter(earlier, isReverted)
	if len(merged) == 0 {
		return append([]Change{}, now...)
	}
	known := map[Name]*FileState{}
	for _, c := range merged {
		known[c.Path] = c.After
	}
	for _, c := range now {
		after, found := known[c.Path]
		if !found || !c.Reverted || c.After != nil && !c.After.is(Dir) && !sameContent(c.After, after) {
			merged = append(merged, c)
		}
	}
	slices.SortStableFunc(merged, func(a, b Change) int { return inTreeOrder(string(a.Path), string(b.Path)) })
	return merged
}

// revert takes changes back, and corrects the record where it could not.
func (g *guard) revert(changes []Change, current *node) error {
	if len(changes) == 0 {
		return nil
	}
	if g.Dirs = dirModes(changes, current); g.Scratch == "" {
		g.Scratch = scratchPrefix + newToken()
	}
	if err := g.saveJournal(); err != nil {
		g.unmark(changes)
		return err
	}
	r := g.store.newRestorer(g.root(), g.objects, g.Scratch)
	r.restore(changes, g.Dirs)
	g.unmark(filter(changes, func(c Change) bool { return r.failed[c.Path] != nil && !errors.Is(r.failed[c.Path], errMovedOn) }))
	var faults []error
	for _, path := range slices.Sorted(maps.Keys(r.failed)) {
		if err := r.failed[path]; errors.Is(err, errHoldsOthers) {
			g.note(fmt.Sprintf("left the new directory %s, since %v", path, err))
		} else if !errors.Is(err, errTimeUp) {
			faults = append(faults, fmt.Errorf("cannot revert %s: %w", path, err))
		}
	}
	if len(r.failed) > 0 && g.objects.deadline.passed() {
		faults = append(faults, fmt.Errorf("the rollback is unfinished: %w", errTimeUp))
	}
	for _, note := range r.notes {
		g.note(note)
	}
	return errors.Join(faults...)
}

// unmark records as kept the planned reverts that did not happen.
func (g *guard) unmark(undone []Change) {
	left := map[Name]*FileState{}
	for _, c := range undone {
		left[c.Path] = c.After
	}
	for i, c := range g.run.Changes {
		if after, found := left[c.Path]; found && (after == c.After || sameContent(after, c.After)) {
			g.run.Changes[i].Reverted = false
		}
	}
	g.run.setChanges(g.run.Changes)
}
