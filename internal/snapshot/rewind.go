package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// Last stands for the call that started last, of those that have not been rewound.
// After a rewind that could not finish, it stands for the same calls again.
const Last = 0

const (
	viaRewind = "rewind"
	viaUndo   = "undo"
)

// A RewindRequest says how far back to go.
type RewindRequest struct {
	// To is the number of the oldest call to take back, or [Last].
	To int
	// Paths, if there are any, are the only ones to take back. They are absolute and resolved.
	Paths []string
	// Alone makes it an undo. That takes back the one record, merges with what has
	// changed since, and on a conflict changes nothing.
	Alone bool
	// Dir is where the user is. If that is in a guarded folder, an undo of Last passes over other folders' runs.
	Dir string
	// DryRun changes nothing in the project.
	DryRun bool
	// Force also overwrites what has changed since, or is uncertain. That is saved first, like all the rest.
	// An undo overwrites only what it cannot merge, and nothing in a .git.
	// With Last, right after a rewind that left something, it does that rewind again.
	Force bool
	// wholeRun takes back all that the record's guarded run kept, and no other record.
	wholeRun bool
}

// A Rewind is what came of a request, or would.
type Rewind struct {
	// To is the call that the project went back to before.
	To Heading `json:"to"`
	// Number is that of the rewind's own record, or 0. A rewind to it takes this one back.
	Number int `json:"number,omitempty"`
	// Changes go from what was there to what is there now. All paths are relative to the root.
	Changes []Change `json:"changes"`
	// Git says in words what those in a .git did.
	Git []string `json:"git,omitempty"`
	// Merged are the files that an undo merged with later edits, and Kept the new folders that it kept for what they have gained.
	Merged []Name `json:"merged,omitempty"`
	Kept   []Name `json:"kept,omitempty"`
	// Conflict says that an undo changed nothing, because of some in Left. Clean are the files that it could have taken back.
	Conflict bool   `json:"conflict,omitempty"`
	Clean    []Name `json:"clean,omitempty"`
	// Left are the paths that are not as they were before the call.
	Left []Gap `json:"left"`
	// Unfinished says that some were left for a reason that can pass. Last then stands for the same calls again.
	Unfinished bool `json:"unfinished,omitempty"`
	// Lost are the ignored paths that the calls removed. No rewind brings them back.
	Lost  []Name   `json:"lost,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// OnlyLost reports whether nothing came back because the calls removed only what is never saved.
func (r Rewind) OnlyLost() bool { return len(r.Lost) > 0 && len(r.Changes) == 0 }

// Rewind takes back a call and those of this worktree that started after it. It touches only paths that
// they changed, and saves what it replaces. With an error, some may have been
// taken back all the same; the result says which.
func (c *Checkpoints) Rewind(request RewindRequest) (Rewind, error) {
	result, err := c.rewind(request)
	result.To = c.shownHeading(result.To)
	result.renamePaths(c.shown)
	return result, err
}

func (r *Rewind) renamePaths(rename func(Name) Name) {
	for i := range r.Changes {
		r.Changes[i].Path = rename(r.Changes[i].Path)
	}
	for i := range r.Left {
		r.Left[i].Path = rename(r.Left[i].Path)
	}
	for _, names := range [][]Name{r.Merged, r.Kept, r.Clean, r.Lost} {
		slices.Sort(names)
		for i := range names {
			names[i] = rename(names[i])
		}
	}
}

func (c *Checkpoints) rewind(request RewindRequest) (Rewind, error) {
	result := Rewind{Changes: []Change{}, Left: []Gap{}}
	named, err := namesOf(request.Paths)
	switch {
	case err != nil:
		return result, err
	case !c.exists():
		return result, fmt.Errorf("no call has been recorded in %s", Name(c.root))
	}
	turn, err := c.store.lock(keyOf(c.main)+".rewind", unix.LOCK_EX)
	if err != nil {
		return result, err
	}
	defer turn.release()
	h, err := c.history()
	if err != nil {
		return result, err
	}
	chosen, err := c.choose(h, request, named)
	if err != nil {
		return result, err
	}
	if request.wholeRun {
		chosen.to.Changes = chosen.to.wholeRun()
	}
	r := rewinder{Checkpoints: c, request: request, choice: chosen, past: h, holds: sync.OnceValue(allHolds), result: &result}
	r.calls, r.only = c.recordsOf(h, chosen.note), scopeOrAll(chosen.note.Paths)
	err = r.run()
	r.noteVersions()
	return result, err
}

// A rewinder carries out one request. The rewind is a pending call like any
// other, so if it is killed, the next command records how far it got.
type rewinder struct {
	*Checkpoints
	choice
	request RewindRequest
	// calls are the records that it takes back, and only the paths.
	calls  []*Record
	only   scope
	trails map[Name][]Change
	// refs has the result of refTrails.
	refs map[Name]map[string][]Change
	// databases are those that the trails touch, and inDatabases their paths.
	databases   []database
	inDatabases scope
	past        history
	holds       func() []hold
	result      *Rewind
}

func (r *rewinder) run() error {
	r.result.To = r.to.Heading
	r.findTrails()
	touchesNamed := func(call *Record) bool { return call.touches(r.only) }
	if r.only != nil && !slices.ContainsFunc(r.calls, touchesNamed) {
		if r.note.Alone {
			return fmt.Errorf("call %d did not change those paths", r.to.Number)
		}
		return fmt.Errorf("no call from %d on has changed those paths", r.to.Number)
	}
	if err := r.prepare(); err != nil {
		return err
	}
	p, _ := r.newPending(PlannedCall{ID: newToken(), Via: r.via(), Command: r.command()}) // it names no path
	p.Paths = r.pathsToScan()
	p.Named = p.Paths
	p.Rewind, p.Scratch = &r.note, scratchPrefix+newToken()
	defer r.stopAttending(string(p.ID))
	s := r.newScanner(r.newObjects(time.Time{}), p)
	s.named, s.doubted = true, doubtAll
	s.copiesAll = true // it compares files with records
	s.opensClosed = func(*node) bool { return true }
	var failures error
	started := false
	// The lock is held to the end, so that no sweep takes what is being restored.
	err := r.store.addingObjects(s.objects, func(flush func() error) error {
		p.Since = r.lastNumber()
		latest, _ := loadSnapshot(r.latestPath()) // it would only have saved time
		current := s.scan("/", scopeOf(p.Paths), latest.tree, r.store.Progress)
		if err := flush(); err != nil {
			return err
		}
		plan := r.plan
		if r.note.Alone {
			plan = r.planAlone
		}
		steps := plan(s.objects, current)
		// A rewind that changes nothing is on record too, so that the next one steps further back.
		isNoStep := r.to.Rewound || r.note.Alone && r.request.To != Last
		if r.request.DryRun || r.result.Conflict || len(steps) == 0 && isNoStep {
			r.report(s.objects, steps, nil)
			return nil
		}
		p.Dirs = dirModes(steps, current)
		if err := r.putOnRecord(p, current); err != nil {
			return errors.Join(fmt.Errorf("nothing was rewound, since what is there could not be saved: %w", err), removePending(p.stem))
		}
		started = true
		failures = r.restore(s.objects, p, steps)
		return nil
	})
	if !started {
		return err
	}
	canPass := func(left Gap) bool { return left.Why == InUse }
	r.result.Unfinished = failures != nil || slices.ContainsFunc(r.result.Left, canPass)
	p.Rewind.Left, p.Rewind.Unfinished = len(r.result.Left), r.result.Unfinished
	record, err := r.examine(p, time.Time{}, finished)
	if record != nil && record.Count > 0 {
		r.result.Number = record.Number
	}
	return errors.Join(failures, err, r.keepToSize(time.Time{}))
}

func (r *rewinder) via() string {
	if r.note.Alone {
		return viaUndo
	}
	return viaRewind
}

func (r *rewinder) command() string {
	command := "shellguard " + r.via() + " " + strconv.Itoa(r.to.Number)
	for _, path := range r.note.Paths {
		command += " " + shellquote.Word(string(r.shown(path)))
	}
	if r.request.Force {
		command += " --force"
	}
	return command
}

// putOnRecord has the present state on disk, not just in memory, before any of it is replaced.
func (r *rewinder) putOnRecord(p *pending, current *node) error {
	if err := r.replaceFile(p.stem+treeSuffix, encodeSnapshot(current)); err != nil {
		return err
	}
	if err := r.activate(p, true); err != nil {
		return err
	}
	return syncStore(r.dir)
}

// syncStore is replaced by the tests that rewind thousands of times.
var syncStore = syncFileSystem

func (r *rewinder) restore(o *objects, p *pending, steps []Change) (failures error) {
	defer signal.Stop(holdSignals())
	defer o.deadline.passAfterSignal(rollbackGrace, unix.SIGINT, unix.SIGTERM)()
	restorer := r.store.newRestorer("/", o, p.Scratch)
	restorer.shown = r.shown
	r.restoreInStages(restorer, r.withPresentTimes(o, steps), p.Dirs)
	r.result.Notes = append(r.result.Notes, restorer.notes...)
	for _, path := range slices.Sorted(maps.Keys(restorer.failed)) {
		why := Failed
		switch err := restorer.failed[path]; {
		case errors.Is(err, errHoldsOthers):
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("left the new directory %s, since %v", r.shown(path), err))
			continue
		case errors.Is(err, errHeldBack):
			continue
		case errors.Is(err, errObjectsMissing):
			why = ObjectsMissing
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("%s: %v", r.shown(path), err))
		case errors.Is(err, errMovedOn):
			why = ChangedSince
		case errors.Is(err, errTimeUp):
			why, failures = Unfinished, cmp.Or(failures, fmt.Errorf("the rewind is unfinished: %w", err))
		default:
			failures = errors.Join(failures, fmt.Errorf("cannot rewind %s: %w", r.shown(path), err))
		}
		r.result.Left = append(r.result.Left, Gap{path, why})
	}
	r.report(o, steps, restorer.failed)
	return failures
}

func (r *rewinder) report(o *objects, steps []Change, failed map[Name]error) {
	for _, step := range steps {
		if failed[step.Path] == nil {
			r.result.Changes = append(r.result.Changes, newChange(string(step.Path), step.After, step.Before))
		}
	}
	r.result.Git = o.gitWords(r.result.Changes, nil, r.main)
	r.result.Left = sortedGaps(r.result.Left)
	for _, call := range r.calls {
		for _, path := range call.Lost {
			if !call.Rewound && r.only.covers(string(path)) {
				r.result.Lost = append(r.result.Lost, path)
			}
		}
	}
	slices.Sort(r.result.Lost)
	r.result.Lost = slices.Compact(r.result.Lost)
	for _, path := range r.result.Lost {
		r.result.Notes = append(r.result.Notes, "not restored, since what is ignored is not saved: "+r.shown(path).String())
	}
}

// noteVersions says how to get the versions that came and went during the calls.
func (r *rewinder) noteVersions() {
	for _, interim := range r.past.records {
		isOfSameCall := func(call *Record) bool { return call.isOf(interim.Heading) }
		if !interim.Interim || interim == r.to || !slices.ContainsFunc(r.calls, isOfSameCall) {
			continue
		}
		if at := slices.IndexFunc(interim.Changes, func(c Change) bool { return r.only.covers(string(c.Path)) }); at >= 0 {
			path := r.shown(interim.Changes[at].Path).String()
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("record %d has versions that came and went during the call; to get one: shellguard rewind %[1]d %s --force",
				interim.Number, shellquote.Word(path)))
		}
	}
}

// tidyAfter removes the half-written file of a rewind that was killed, and gives directories their modes.
func (c *Checkpoints) tidyAfter(p *pending, before *node) {
	r := c.store.newRestorer("/", c.store.objects(), p.Scratch)
	defer r.close()
	dirs := map[string]bool{}
	for _, path := range p.Paths {
		dirs[parentOf(string(path))] = true
	}
	r.withDirsOpen(p.Dirs, func() {
		for _, path := range slices.Sorted(maps.Keys(dirs)) {
			if dir, err := r.open(path); err == nil && before.find(path).child(p.Scratch) == nil {
				_ = dir.Remove(p.Scratch) // it is in one of them at most
			}
		}
	})
}
