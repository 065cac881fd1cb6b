// Package snapshot saves files before they are changed, and takes changes back.
//
// A repository and its worktrees have one history, in a [Store] that all
// projects share. [Checkpoints.Begin] saves what a call may write,
// [Checkpoints.Finish] adds a [Record] of what it did write, and
// [Checkpoints.Rewind] takes records back.
//
// [Store.Guard] runs a program in a folder, reverts what its rules do not
// permit, and adds a record to the same history. Unlike a checkpoint, it syncs
// what it saves and keeps a journal, from which [Store.Recover] finishes a run
// that was cut short.
//
// Nothing is removed or overwritten before its content is in the store, and
// every step can be repeated after a crash.
package snapshot

import (
	"cmp"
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
	// Call, if the program is a checkpointed call, has its ID, Session and Command, so that the two share a record.
	Call PlannedCall
	// MaxSize is as in [CheckpointSettings].
	MaxSize int64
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
	history := s.historyFor(root)
	history.maxSize = cmp.Or(job.MaxSize, DefaultMaxSize)
	signals := holdSignals()
	defer signal.Stop(signals)
	if err := g.begin(history, job); err != nil {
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
	if err := history.keepToSize(time.Time{}); err != nil {
		g.note("cannot drop old checkpoints: " + err.Error())
	}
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
		if err != nil || last.version == 1 { // it would only have saved time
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

// begin gives the run its id, and writes the journal.
func (g *guard) begin(history *Checkpoints, job GuardedProgram) error {
	step("saved snapshot")
	g.run = newRun(g.Root, job.Via, job.Program)
	g.run.Rules, g.run.Prompt = g.Rules, job.Rules.Prompt()
	if err := cmp.Or(history.prepare(), g.store.addRun(g.run)); err != nil {
		return err
	}
	step("added run")
	g.Call, g.Since = history.headingOf(g.run), history.lastNumber()
	if job.Call.ID != "" {
		g.Call.ID, g.Call.Session, g.Call.Command = Name(job.Call.ID), job.Call.Session, job.Call.Command
	}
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
