package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Heading says which call a record is of.
type Heading struct {
	Version int `json:"version"`
	// Number counts up in each project.
	Number  int       `json:"number"`
	ID      Name      `json:"id"`
	Time    time.Time `json:"time"`
	Via     string    `json:"via"`
	Session string    `json:"session,omitempty"`
	Command string    `json:"command"`
	// Rewind is set if the call was one.
	Rewind *RewindNote `json:"rewind,omitempty"`
}

// A RewindNote says what a rewind was asked to do.
type RewindNote struct {
	// To is the call that it went back to before.
	To    int    `json:"to"`
	Paths []Name `json:"paths,omitempty"`
	// Left counts the paths that it left as they were.
	Left int `json:"left,omitempty"`
}

// A Record is a call that changed the project.
type Record struct {
	Heading
	// Unconfirmed says that the call's end was not seen, so some changes may be the user's.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Rewound says that a later rewind has taken it back. List sets it.
	Rewound bool `json:"rewound,omitempty"`
	// Lost are ignored paths that the call removed, and that no rewind brings back.
	Lost []Name `json:"lost,omitempty"`
	// Count is the number of changes. Their paths are relative to the root.
	Count   int      `json:"files_changed"`
	Changes []Change `json:"changes"`
}

func (r *Record) isEmpty() bool { return len(r.Changes) == 0 && len(r.Lost) == 0 }

// touches reports whether the call changed or removed anything in a scope.
func (r *Record) touches(only scope) bool {
	isCovered := func(path Name) bool { return only.covers(string(path)) }
	return slices.ContainsFunc(r.Lost, isCovered) || slices.ContainsFunc(r.Changes, func(c Change) bool { return isCovered(c.Path) })
}

func callPath(project string, number int) string {
	return project + "/calls/" + strconv.Itoa(number) + ".jsonl"
}

// callNumbers returns a project's records, oldest first.
func callNumbers(project string) (numbers []int, err error) {
	names, err := namesIn(project + "/calls")
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimSuffix(name, ".jsonl")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// lastNumber returns the highest number given out. It has a file of its own,
// since listing the records would make each call slower than the one before.
func (c *Checkpoints) lastNumber() int {
	text, _ := os.ReadFile(c.dir + "/last")
	last, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		numbers, _ := callNumbers(c.dir) // saving the record reports a failure
		return slices.Max(append(numbers, 0))
	}
	for !modified(callPath(c.dir, last+1)).IsZero() { // the file is written after the record
		last++
	}
	return last
}

func (c *Checkpoints) saveLastNumber(number int) error {
	file, err := openFile(c.dir+"/last", os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-19d\n", number) // always as long, so that it needs no truncating
	return errors.Join(err, file.Close())
}

// saveRecord numbers a new record, and writes a line for it and one for each change.
// The caller has the lock on the records.
func (c *Checkpoints) saveRecord(r *Record) error {
	isNew := r.Number == 0
	if isNew {
		r.Number = c.lastNumber() + 1
	}
	r.Count = len(r.Changes)
	heading := *r
	heading.Changes = nil
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	err := lines.Encode(heading)
	for _, change := range r.Changes {
		err = errors.Join(err, lines.Encode(change))
	}
	if err == nil {
		err = c.replaceFile(callPath(c.dir, r.Number), text.Bytes())
	}
	if err == nil && isNew {
		err = c.saveLastNumber(r.Number)
	}
	return errors.Join(err, c.store.addToTally(int64(text.Len())))
}

func (c *Checkpoints) loadRecord(number int) (*Record, error) {
	file, err := os.Open(callPath(c.dir, number))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, lines := new(Record), json.NewDecoder(file)
	err = lines.Decode(r)
	r.Changes = []Change{}
	for err == nil && lines.More() {
		var change Change
		err = lines.Decode(&change)
		r.Changes = append(r.Changes, change)
	}
	if err == nil && len(r.Changes) != r.Count {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return r, nil
}

// recordsAfter returns those that can be read, oldest first.
func (c *Checkpoints) recordsAfter(number int) (records []*Record) {
	for last := c.lastNumber(); number < last; number++ {
		if r, err := c.loadRecord(number + 1); err == nil {
			records = append(records, r)
		}
	}
	return records
}

// takeIn joins with the record one that was made of the same call while it ran,
// unless a record between them would then be out of order. It returns the number
// of the one that is no longer needed, or 0. New changes get a new number, since
// that is how the calls still open learn of them.
func (r *Record) takeIn(others []*Record) (replaced int) {
	at := slices.IndexFunc(others, func(other *Record) bool { return other.ID == r.ID && other.Time.Equal(r.Time) })
	if at < 0 {
		return 0
	}
	if len(r.Changes) == 0 {
		r.Number, r.Changes = others[at].Number, others[at].Changes
		return 0
	}
	changes := map[Name]Change{}
	for _, change := range r.Changes {
		changes[change.Path] = change
	}
	for _, first := range others[at].Changes {
		second, again := changes[first.Path]
		switch {
		case !again:
			changes[first.Path] = first
		case !alike(first.After, second.Before):
			return 0
		case alike(first.Before, second.After):
			delete(changes, first.Path)
		default:
			changes[first.Path] = newChange(string(first.Path), first.Before, second.After)
		}
	}
	for _, later := range others[at+1:] {
		overlaps := slices.ContainsFunc(later.Changes, func(c Change) bool { return changes[c.Path].Path != "" })
		if overlaps || later.Rewind != nil {
			return 0
		}
	}
	if len(changes) == 0 { // the two cancel out, and each still says what was there
		return 0
	}
	r.Changes = inOrder(changes)
	return others[at].Number
}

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
		if r, err := c.loadRecord(number); err == nil {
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
	listed := slices.DeleteFunc(h.records, (*Record).isEmpty)
	return append([]*Record{}, listed...), err
}

// Record returns the call with a number.
func (c *Checkpoints) Record(number int) (*Record, error) {
	r, err := c.loadRecord(number)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, c.noSuchCall(number)
	}
	return r, err
}

func (c *Checkpoints) noSuchCall(number int) error {
	return fmt.Errorf("there is no call %d in %s; `shellguard rewind` lists those that are kept", number, Name(c.root))
}

// WriteDiff writes a line for each change, of a record or a rewind, and under it
// a unified diff where the file is text.
func (c *Checkpoints) WriteDiff(w io.Writer, changes []Change) error {
	return c.store.writeDiff(w, changes, Change.String)
}
