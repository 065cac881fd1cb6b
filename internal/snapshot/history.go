package snapshot

import (
	"errors"
	"fmt"
	"io"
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
	h.markRewound([]Name{"."})
	return h, err
}

// markRewound marks the records that have been taken back for all of paths.
// A rewind that has itself been taken back counts for nothing.
func (h history) markRewound(paths []Name) {
	from := -1
	for _, r := range h.records {
		r.Rewound = from >= 0 && r.Number >= from
		if r.Rewound || r.Rewind == nil || r.Unconfirmed {
			continue
		}
		if len(r.Rewind.Paths) == 0 || scopeOf(r.Rewind.Paths).coversAll(paths) {
			from = r.Rewind.To
		}
	}
}

// List returns the calls that changed the project, newest first, and never nil.
// It first settles those whose Finish has not come. A damaged record goes to Store.Notify.
func (c *Checkpoints) List() ([]*Record, error) {
	h, err := c.history()
	for _, damage := range h.damaged {
		c.store.notify("%v", damage)
	}
	listed := []*Record{}
	for _, r := range slices.DeleteFunc(h.records, (*Record).isEmpty) {
		listed = append(listed, c.shownRecord(r))
	}
	return listed, err
}

// Record returns the call with a number.
func (c *Checkpoints) Record(number int) (*Record, error) {
	r, err := loadRecord(c.dir, number)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, c.noSuchCall(number)
	}
	return c.shownRecord(r), err
}

func (c *Checkpoints) noSuchCall(number int) error {
	return fmt.Errorf("there is no call %d in %s; `shellguard rewind` lists those that are kept", number, Name(c.root))
}

// WriteDiff writes a line for each change, of a record or a rewind, and under it
// a unified diff where the file is text.
func (c *Checkpoints) WriteDiff(w io.Writer, changes []Change) error {
	return c.store.writeDiff(w, changes, Change.String)
}
