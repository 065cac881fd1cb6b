package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"
)

// A history is a project's records, newest first.
type history struct {
	records []*Record
	// damaged has the error for each number that cannot be read.
	damaged map[int]error
}

// history settles the calls that were not finished, and reads all records.
func (c *Checkpoints) history() (history, error) {
	h := history{damaged: map[int]error{}}
	if err := c.settleBefore(nil, time.Time{}); err != nil {
		c.store.notify("cannot record an earlier call: %v", err)
	}
	numbers, err := callNumbers(c.dir)
	for _, number := range slices.Backward(numbers) {
		if r, err := loadRecord(c.dir, number); err == nil {
			h.records = append(h.records, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			h.damaged[number] = err
		}
	}
	h.markRewound(c.root, nil)
	return h, err
}

// find returns the record with a number, or nil.
func (h history) find(number int) *Record {
	at, found := slices.BinarySearchFunc(h.records, number, func(r *Record, number int) int { return number - r.Number })
	if !found {
		return nil
	}
	return h.records[at]
}

// markRewound marks the records that have been taken back in a worktree, for all of paths
// or, with none, as a whole. A rewind that has itself been taken back counts for nothing.
func (h history) markRewound(worktree string, paths []Name) {
	taken := map[int]bool{}
	for _, r := range h.records {
		r.Rewound = taken[r.Number]
		if r.Rewound || r.Rewind == nil || r.isUnfinishedRewind() {
			continue
		}
		if len(r.Rewind.Paths) == 0 || len(paths) > 0 && scopeOf(r.Rewind.Paths).coversAll(paths) {
			for _, number := range h.takenBy(r) {
				taken[number] = taken[number] || r.isFrom(worktree) || !slices.Contains(r.Rewind.Visits, number)
			}
		}
	}
}

// takenBy returns the numbers of the records that a rewind was to take back.
func (h history) takenBy(rewind *Record) []int {
	numbers := slices.Concat(rewind.Rewind.Records, rewind.Rewind.Visits)
	if len(numbers) > 0 {
		return numbers
	}
	for _, r := range h.records {
		if r.Number >= rewind.Rewind.To && r.Number < rewind.Number {
			numbers = append(numbers, r.Number)
		}
	}
	return numbers
}

// standsForItsCall reports whether an interim record has the latest versions of a call that has no net changes.
func (h history) standsForItsCall(r *Record) bool {
	return !slices.ContainsFunc(h.records, func(other *Record) bool {
		return other.isOf(r.Heading) && (!other.Interim || other.Number < r.Number)
	})
}

func (r *Record) isFrom(worktree string) bool {
	return r.Worktree == "" || r.Worktree == Name(worktree)
}

// isUnfinishedRewind reports whether the record is of a rewind that may get further if it is run again.
func (r *Record) isUnfinishedRewind() bool {
	return r.Rewind != nil && (r.Unconfirmed || r.Rewind.Unfinished)
}

// Recent returns the calls that changed the project since a time, newest first, and never nil. With a limit
// other than 0 it returns no more than that, and counts the rest. [Record.Summary] describes each.
// It first settles those whose Finish has not come. Damaged records and dropped only copies go to Store.Notify.
func (c *Checkpoints) Recent(since time.Time, limit int) (listed []*Record, more int, err error) {
	h, err := c.history()
	for _, damage := range h.damaged {
		c.store.notify("%v", damage)
	}
	if dropped := c.describeDropped(); dropped != "" {
		c.store.notify("%s", dropped)
	}
	listed = []*Record{}
	for _, r := range h.records {
		switch {
		case r.isEmpty(), r.Time.Before(since):
		case limit > 0 && len(listed) == limit:
			more++
		default:
			shown := c.inWords(r)
			shown.Rewound = r.Rewound && h.wentBack(r)
			listed = append(listed, shown)
		}
	}
	return listed, more, err
}

// wentBack is false of a record that rewinds have only stepped past, changing nothing.
func (h history) wentBack(r *Record) bool {
	return slices.ContainsFunc(h.records, func(rewind *Record) bool {
		return rewind.Rewind != nil && !rewind.isEmpty() && slices.Contains(h.takenBy(rewind), r.Number)
	})
}

// inWords is shownRecord, with Git filled in.
func (c *Checkpoints) inWords(r *Record) *Record {
	shown := c.shownRecord(r)
	shown.Git = c.store.objects().gitWords(r.Changes, r.Repositories, c.main)
	return shown
}

// Root returns the top of the worktree, which a record's paths are shown relative to.
func (c *Checkpoints) Root() string { return c.root }

// Record returns the call that an undo would take back, with only the paths that the request names.
// Once all have been taken back, Last stands for the newest all the same.
func (c *Checkpoints) Record(request RewindRequest) (*Record, error) {
	named, err := namesOf(request.Paths)
	if err != nil {
		return nil, err
	}
	h, err := c.history()
	if err != nil {
		return nil, err
	}
	only := scopeOrAll(named)
	if request.To == Last && c.last(h, request, only) == nil {
		h.records = filter(h.records, func(r *Record) bool { return r.Rewind == nil })
	}
	chosen, err := c.choose(h, request, named)
	if err != nil {
		return nil, err
	}
	if !chosen.to.touches(only) {
		return nil, fmt.Errorf("call %d did not change those paths", chosen.to.Number)
	}
	part := *chosen.to
	part.Changes = filter(part.Changes, func(c Change) bool { return only.covers(string(c.Path)) })
	part.Lost = filter(part.Lost, func(path Name) bool { return only.covers(string(path)) })
	return c.inWords(&part), nil
}

func (c *Checkpoints) noSuchCall(number int) error {
	return fmt.Errorf("there is no call %d in %s; `shellguard rewind` lists those that are kept", number, Name(c.root))
}
