// Package snapshot runs a program in a folder and takes back the changes that
// were not permitted.
//
// [Store.Guard] is the whole cycle: snapshot, journal, lock modes, run, compare,
// revert. Two promises shape it. Nothing is removed or overwritten before its
// content is in the store and its change is on record. And every step can be
// repeated, so that after a crash [Store.Recover] just does them again.
//
// [Checkpoints] keep the same promises for an agent's everyday calls, in the same
// store: they revert nothing by themselves, and let the user rewind.
package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
)

// A GuardedProgram is a program to guard.
type GuardedProgram struct {
	Root  string // absolute
	Rules Rules
	// Via and Program are for the record.
	Via     string
	Program []string
	// Own are absolute paths that shellguard writes during the run, such as its log.
	Own []string
	// WarnUnmatched asks for a line about each deny or no-exec entry that matches nothing.
	WarnUnmatched bool
	// Start runs the program, and returns when none of its processes is left.
	Start func(Surroundings) (Outcome, error)
}

// Surroundings are what the program's process must be given.
type Surroundings struct {
	Root   string   // resolved
	NoExec []string // absolute
	Marks  string   // the value for Variable
}

// Guard runs a job. It returns a run once there is one on record, and then an
// error only if the program did not start; other faults are in Run.Errors. It
// returns neither where an enclosing guard has taken the job on.
func (s *Store) Guard(job GuardedProgram) (*Run, error) {
	root, err := s.checkRoot(job.Root)
	if err != nil {
		return nil, err
	}
	rules, err := job.Rules.anchored(root)
	if err != nil {
		return nil, err
	}
	noExec, err := resolveNoExec(root, rules.NoExec)
	if err != nil {
		return nil, err
	}
	digest := ":" + digestOf(root, rules)
	g, _, err := s.enter(root, false)
	if errors.Is(err, errStore) && s.Enclosing != "" {
		// Confinement keeps the store from what runs beneath a guard.
		if !strings.Contains(s.Enclosing, digest) {
			return nil, fmt.Errorf("%w; beneath a confining guard, a workspace needs the same root and rules as that guard", err)
		}
		_, err = job.Start(Surroundings{root, noExec, s.Enclosing})
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	defer g.held.release()
	if err := g.takeSnapshot(rules, job.Own); err != nil {
		return nil, fmt.Errorf("the program was not started, since the snapshot failed: %w", err)
	}
	if job.WarnUnmatched {
		g.warnUnmatched(job.Rules, noExec)
	}
	if g.NoExec, err = findExecutables(root, noExec); err != nil {
		return nil, err
	}
	signals := holdSignals()
	defer signal.Stop(signals)
	if err := g.begin(job.Via, job.Program, job.Rules.Prompt()); err != nil {
		return nil, err
	}
	if err = g.lockModes(); err == nil && len(signals) > 0 {
		err = errors.New("interrupted before the program started")
	}
	if err == nil {
		var outcome Outcome
		if outcome, err = job.Start(Surroundings{root, noExec, strings.TrimSpace(s.Enclosing + " " + g.Token + digest)}); err == nil {
			g.run.Outcome = outcome
		}
		step("ran")
	}
	g.finish()
	return g.run, err
}

// A guard is one run in progress, in this process or in one that died.
type guard struct {
	journal
	store   *Store
	objects *objects
	held    locks
	parent  parentLock
	before  *node
	run     *Run
	// keepAll is set when no change is to be reverted, whatever the rules.
	keepAll bool
	// abandoned is set when the user has given up the rollback, so that only modes matter.
	abandoned bool
	// beforeLacksACLs is set for a snapshot of version 1.
	beforeLacksACLs bool
	// rootRemade is set when the directory at the root is not the one that was saved.
	rootRemade bool
}

func (s *Store) newGuard(j journal) *guard {
	return &guard{journal: j, store: s, objects: s.objects(), parent: parentLock{store: s, dir: filepath.Dir(j.root())}}
}

func (g *guard) takeSnapshot(rules Rules, own []string) error {
	g.Rules, g.Outputs, g.Identity = rules, outputFiles(), identify(g.root())
	g.Own = g.store.ownPaths(g.root(), own)
	return g.store.addingObjects(g.objects, func(flush func() error) error {
		if err := g.store.prepareFolder(g.root()); err != nil {
			return err
		}
		path := g.store.snapshotPath(g.lockKey)
		last, err := loadSnapshot(path)
		if err != nil || last.version != snapshotVersion { // it would only have saved time
			last.tree = nil
		}
		s := g.newScanner(false)
		g.before = s.scan(g.root(), nil, last.tree, g.store.Progress)
		g.Ignored = s.ignored
		switch err := flush(); {
		case len(s.failures) > 0 && errors.Is(s.failures[0], errStore):
			return s.failures[0]
		case len(s.failures) > 0:
			return fmt.Errorf("%w; make it readable, or put it on the ignore list", s.failures[0])
		case !g.before.entry().is(Dir):
			return fmt.Errorf("%s is no longer a directory", g.Root)
		case err != nil || g.before == last.tree:
			return err
		}
		step("saved objects")
		return files.Write(path, encodeSnapshot(g.before), 0o600)
	})
}

// begin puts the run on record and writes the journal.
func (g *guard) begin(via string, program []string, prompt string) error {
	step("saved snapshot")
	g.run = newRun(g.Root, via, program)
	g.run.Rules, g.run.Prompt = g.Rules, prompt
	if err := g.store.addRun(g.run); err != nil {
		return err
	}
	step("added run")
	g.Version, g.Run, g.PID, g.Token = formatVersion, g.run.ID, os.Getpid(), newToken()
	return g.saveJournal()
}

func newRun(root Name, via string, program []string) *Run {
	return &Run{
		Version: formatVersion, Root: root, Via: via, Program: program, Started: time.Now(),
		Outcome: Outcome{Status: statusUnknown}, Changes: []Change{},
	}
}

func (g *guard) saveJournal() error {
	defer step("saved journal")
	return writeJSON(g.store.journalPath(g.lockKey), g.journal)
}

func (g *guard) lockModes() error {
	if err := clearExecuteBits(g.root(), g.NoExec); err != nil || !g.Rules.LockParent {
		return err
	}
	defer step("locked parent")
	return g.parent.acquire()
}
