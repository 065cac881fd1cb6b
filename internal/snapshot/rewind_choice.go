package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// A choice is what one rewind takes back.
type choice struct {
	// to is the call that it goes back to before.
	to *Record
	// note says which records and paths take part.
	note RewindNote
}

// choose returns what a request stands for. The paths are those that it names.
func (c *Checkpoints) choose(h history, request RewindRequest, paths []Name) (choice, error) {
	h.markRewound(c.root, paths)
	chosen := choice{to: h.find(request.To)}
	if request.To == Last {
		chosen.to = c.last(h, request, scopeOrAll(paths))
	}
	for number, damage := range h.damaged {
		// The paths of any other damaged call just count as changed since.
		if number == request.To || request.To == Last && (chosen.to == nil || number > chosen.to.Number) {
			return chosen, fmt.Errorf("%w\nname another call by its number", damage)
		}
	}
	switch {
	case chosen.to == nil && request.To == Last:
		return chosen, fmt.Errorf("no call is left to take back in %s", Name(c.root))
	case chosen.to == nil:
		return chosen, c.noSuchCall(request.To)
	case request.To == Last && chosen.to.Rewind != nil:
		return h.again(chosen.to, paths), nil
	}
	chosen.note = RewindNote{To: chosen.to.Number, Paths: paths, Alone: request.Alone}
	for _, r := range h.records {
		switch {
		case !request.reaches(chosen.to, r):
		case r.isFrom(c.root), request.To != Last && r.isOf(chosen.to.Heading):
			chosen.note.Records = append(chosen.note.Records, r.Number)
		case len(c.changesHere(r)) > 0:
			chosen.note.Visits = append(chosen.note.Visits, r.Number)
		}
	}
	return chosen, nil
}

// reaches reports whether going back to before one record takes in another, whichever worktree that is from.
func (request RewindRequest) reaches(to, r *Record) bool {
	switch {
	case r == to:
		return true
	case request.Alone:
		return false
	case r.isUnfinishedRewind() && r.Rewind.To == to.Number:
		return true
	case request.wholeRun, r.Interim:
		return false
	case request.To == Last: // the calls after it have been dealt with
		return r.isOf(to.Heading)
	}
	return r.isOf(to.Heading) || newestFirst(r, to) < 0
}

// newestFirst orders records by when their calls started.
func newestFirst(a, b *Record) int {
	return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.Number, a.Number))
}

// last returns the record that Last stands for, or nil. If that is a rewind, it is to be done again.
func (c *Checkpoints) last(h history, request RewindRequest, only scope) *Record {
	newest, folder := true, Name("")
	if request.Alone {
		folder = c.guardedFolder(cmp.Or(request.Dir, c.root))
	}
	// finished has the calls that a later rewind went back to.
	finished := map[int]bool{}
	for _, r := range slices.SortedFunc(slices.Values(h.records), newestFirst) {
		if !r.isFrom(c.root) {
			if r = c.visit(r); r.Rewind != nil || r.isEmpty() {
				continue
			}
		}
		isOpen := func(number int) bool {
			taken := h.find(number)
			return taken != nil && !taken.Rewound && taken.touches(only)
		}
		switch {
		case r.Rewound, r.Run != nil && folder != "" && r.Run.Root != folder:
		case r.Rewind != nil:
			isForcedAgain := newest && request.Force && r.Rewind.Left > 0
			mayResume := r.isUnfinishedRewind() && !finished[r.Rewind.To] && (r.Rewind.Alone || !request.Alone)
			if isForcedAgain || mayResume && slices.ContainsFunc(h.takenBy(r), isOpen) {
				return r
			}
			finished[r.Rewind.To] = finished[r.Rewind.To] || !r.isUnfinishedRewind()
		case r.Interim && (!r.Discards || !h.standsForItsCall(r)):
		case r.touches(only):
			return h.find(r.Number)
		}
		newest = false
	}
	return nil
}

// guardedFolder returns the one that a directory is in, or "".
func (c *Checkpoints) guardedFolder(dir string) Name {
	if folder := c.store.Find(dir); c.store.Knows(folder) {
		return Name(folder)
	}
	return ""
}

// NewestRun returns the guarded run that an undo of Last stands for, as [Store.Run] takes it. The root is "" if that is
// another call. Unlike the history, it knows the runs that kept nothing or were cut short, and those of earlier releases.
func (c *Checkpoints) NewestRun(request RewindRequest) (root string, id int, err error) {
	h, err := c.history()
	if err != nil {
		return "", 0, err
	}
	call, folder := c.last(h, request, nil), string(c.guardedFolder(request.Dir))
	if folder != "" {
		run, err := c.store.lastRun(folder)
		switch {
		case c.store.CutShort(folder):
			return folder, 0, nil
		case errors.Is(err, errNoRun):
		case err != nil:
			return "", 0, err
		case call == nil, len(run.Changes) > 0 && run.Ended.After(call.Time) && !h.hasUndone(run):
			return folder, run.ID, nil
		}
	}
	if call == nil || call.Run == nil || call.Rewind != nil {
		return "", 0, nil
	}
	return string(call.Run.Root), call.Run.ID, nil
}

func (h history) hasUndone(run *Run) bool {
	return slices.ContainsFunc(h.records, func(r *Record) bool { return r.Rewound && r.Run != nil && r.Run.Root == run.Root && r.Run.ID == run.ID })
}

// again returns the choice of an earlier rewind, with what that one did. Paths, if there are any, replace its own.
func (h history) again(earlier *Record, paths []Name) choice {
	note := RewindNote{To: earlier.Rewind.To, Paths: paths, Visits: earlier.Rewind.Visits, Alone: earlier.Rewind.Alone}
	if len(paths) == 0 {
		note.Paths = earlier.Rewind.Paths
	}
	note.Records = slices.DeleteFunc(h.takenBy(earlier), func(number int) bool { return slices.Contains(note.Visits, number) })
	if !note.Alone {
		note.Records = append(note.Records, earlier.Number)
	}
	return choice{to: cmp.Or(h.find(note.To), earlier), note: note}
}

// recordsOf returns the records that a note names, as far as it takes them back. The last to be recorded comes first.
func (c *Checkpoints) recordsOf(h history, note RewindNote) (records []*Record) {
	for _, r := range h.records {
		if slices.Contains(note.Records, r.Number) {
			records = append(records, r)
		} else if slices.Contains(note.Visits, r.Number) {
			records = append(records, c.visit(r))
		}
	}
	return records
}

// visit returns another worktree's record with only what it certainly changed in this one.
func (c *Checkpoints) visit(r *Record) *Record {
	part := *r
	part.Changes, part.Lost, part.Repositories = c.changesHere(r), nil, nil
	return &part
}

func (c *Checkpoints) changesHere(r *Record) []Change {
	// Worktrees share a git directory, and one may lie inside another.
	shared, theirs := c.main+"/"+gitlayout.Name, string(r.Worktree)
	isNested := pathcheck.Within(theirs, c.root)
	return filter(r.Changes, func(change Change) bool {
		path := absolute(change.Path)
		isTheirs := pathcheck.Within(path, shared) || isNested && pathcheck.Within(path, theirs)
		return !change.Uncertain && pathcheck.Within(path, c.root) && !isTheirs
	})
}

// scopeOrAll is scopeOf for paths of which none means all.
func scopeOrAll(paths []Name) scope {
	if len(paths) == 0 {
		return nil
	}
	return scopeOf(paths)
}
