package snapshot

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// historyFor returns the history of the repository that holds a root, or else the root's own.
func (s *Store) historyFor(root string) *Checkpoints {
	repository, _ := gitlayout.Find(root)
	return s.checkpointsAt(cmp.Or(repository.Top, root))
}

// Runs returns the guarded runs anywhere in the repository since a time, newest first.
func (c *Checkpoints) Runs(since time.Time) (runs []*Run, err error) {
	h, err := c.history()
	for _, r := range h.records {
		if r.Run != nil && !r.Time.Before(since) {
			runs = append(runs, r.Run)
		}
	}
	return runs, err
}

// headingOf describes a run as a call.
func (c *Checkpoints) headingOf(r *Run) Heading {
	var words []string
	for _, word := range r.Program {
		words = append(words, shellquote.Word(word))
	}
	return Heading{
		Version: checkpointVersion, ID: Name(newToken()), Time: r.Started, Worktree: Name(c.root),
		Via: r.Via, Command: strings.Join(words, " "),
	}
}

// keptChanges returns what a run kept, with a history's paths.
func (r *Run) keptChanges() []Change {
	kept := filter(r.Changes, isKept)
	for i, change := range kept {
		kept[i].Path = nameOf(string(r.Root + "/" + change.Path))
	}
	return kept
}

// record moves a finished run into the history. After a kill it can be repeated.
func (g *guard) record() error {
	if g.Call.Worktree == "" { // an earlier release began it
		return g.store.recordUnlisted(g.run)
	}
	c := g.store.checkpointsAt(string(g.Call.Worktree))
	return c.recordRun(func() *Record {
		record := &Record{Heading: g.Call, Run: g.run, Unconfirmed: g.run.Recovered}
		others := withoutInterim(c.recordsAfter(g.Since))
		if i := slices.IndexFunc(others, func(other *Record) bool { return other.isOf(g.Call) }); i >= 0 {
			record.Number = others[i].Number
			others = slices.Delete(others, i, i+1)
		}
		record.Changes = g.run.changesBeside(others)
		return record
	})
}

// recordUnlisted moves a run into the history without a place among the calls: a copy
// of a folder, or an earlier release's run, whose objects it adopts.
func (s *Store) recordUnlisted(r *Run) error {
	c, objects := s.historyFor(string(r.Root)), s.objects()
	for _, change := range r.Changes {
		for _, state := range []*FileState{change.Before, change.After} {
			if state.is(File) {
				objects.adopt(state.Hash)
			}
		}
	}
	return c.recordRun(func() *Record { return &Record{Heading: c.headingOf(r), Run: r} })
}

// recordRun saves the record that compose returns while the records are locked, and links the run's id to it.
func (c *Checkpoints) recordRun(compose func() *Record) error {
	if err := c.prepare(); err != nil {
		return err
	}
	return c.store.addingObjects(c.store.objects(), func(func() error) error {
		held, err := c.lockRecords(new(deadline))
		if err != nil {
			return err
		}
		defer held.release()
		record := compose()
		if err := c.saveRecord(record); err != nil {
			return err
		}
		step("recorded the run")
		path := c.store.pathOf(record.Run)
		target, err := filepath.Rel(filepath.Dir(path), callPath(c.dir, record.Number))
		scratch := filepath.Dir(path) + "/" + scratchPrefix + newToken()
		return errors.Join(err, inNewDir(scratch, func() error { return os.Symlink(target, scratch) }), os.Rename(scratch, path))
	})
}

// changesBeside returns what a run kept, less what the calls beneath it are known to have made.
func (r *Run) changesBeside(others []*Record) (changes []Change) {
	seen := map[Name][]sighting{}
	for _, other := range others {
		for _, change := range other.Changes {
			if !change.Uncertain {
				seen[change.Path] = append(seen[change.Path], sighting{change, other})
			}
		}
	}
	for _, kept := range r.keptChanges() {
		if before, after := unexplained(kept.Before, kept.After, seen[kept.Path], r.Started); !alike(before, after) {
			change := newChange(string(kept.Path), before, after)
			change.Uncertain = r.Recovered || r.Ended.Sub(r.Started) > briefCall // the user may have edited it meanwhile
			changes = append(changes, change)
		}
	}
	return changes
}

// joinRun adds a checkpoint's record to that of the same call's guarded run, so that the call is listed once.
func (r *Record) joinRun(others []*Record) {
	at := slices.IndexFunc(others, func(other *Record) bool { return other.Run != nil && other.ID == r.ID })
	if at < 0 || r.isEmpty() || r.Number != 0 {
		return
	}
	r.Number, r.Run, r.Changes = others[at].Number, others[at].Run, slices.Concat(r.Changes, others[at].Changes)
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return inTreeOrder(string(a.Path), string(b.Path)) })
}
