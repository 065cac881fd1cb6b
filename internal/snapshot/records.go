package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
)

// A Heading says which call a record is of.
type Heading struct {
	Version int `json:"version"`
	// Number counts up in each repository.
	Number  int       `json:"number"`
	ID      Name      `json:"id"`
	Time    time.Time `json:"time"`
	Via     string    `json:"via"`
	Session string    `json:"session,omitempty"`
	Command string    `json:"command"`
	// Worktree is where the call was made. It is left out for a user who is there.
	Worktree Name `json:"worktree,omitempty"`
	// Discards says that the check knew that the call throws work away.
	Discards bool `json:"discards,omitempty"`
	// Rewind is set if the call was one.
	Rewind *RewindNote `json:"rewind,omitempty"`
}

// A RewindNote says what a rewind was asked to do.
type RewindNote struct {
	// To is the call that it went back to before.
	To    int    `json:"to"`
	Paths []Name `json:"paths,omitempty"`
	// Alone says that it was an undo of that one call.
	Alone bool `json:"alone,omitempty"`
	// Records are the numbers of those that it takes back. Visits are other worktrees'
	// records, which it takes back only in its own. With neither, it is all from To on.
	Records []int `json:"records,omitempty"`
	Visits  []int `json:"visits,omitempty"`
	// Left counts the paths that it left as they were.
	Left int `json:"left,omitempty"`
	// Unfinished says that it left some for a reason that can pass.
	Unfinished bool `json:"unfinished,omitempty"`
}

// A Record is a call that changed the project.
type Record struct {
	Heading
	// Unconfirmed says that the call's end was not seen, so some changes may be the user's.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Interim says that the changes are versions that came and went while the call ran. Another record has the call's net changes.
	Interim bool `json:"interim,omitempty"`
	// Rewound says that a later rewind or undo has taken it back. It is not stored.
	Rewound bool `json:"rewound,omitempty"`
	// Git says in words what the changes in a .git did, as in "commit 1a2b3c4 on main: Fix it". It is not stored.
	Git []string `json:"git,omitempty"`
	// Lost are paths that are not kept, and that the call removed or changed. No rewind brings them back.
	Lost []Name `json:"lost,omitempty"`
	// Run is set if the call was guarded. It has all that the guard saw, and Changes only what a rewind takes back.
	Run *Run `json:"run,omitempty"`
	// Repositories has a note for each git directory that the call changed.
	Repositories []repositoryNote `json:"repositories,omitempty"`
	// Count is the number of changes.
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
func callNumbers(project string) ([]int, error) { return numbersIn(project + "/calls") }

func numbersIn(dir string) (numbers []int, err error) {
	names, err := namesIn(dir)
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
	switch {
	case err != nil:
	case r.Run != nil: // what the guard reverted must survive a power failure
		err = files.Write(callPath(c.dir, r.Number), text.Bytes(), 0o600)
	default:
		err = c.replaceFile(callPath(c.dir, r.Number), text.Bytes())
	}
	if err == nil && isNew {
		err = c.saveLastNumber(r.Number)
	}
	return errors.Join(err, c.store.addToTally(int64(text.Len())))
}

func loadRecord(history string, number int) (*Record, error) {
	r := &Record{}
	if err := readLines(callPath(history, number), r, &r.Changes, func() int { return r.Count }); err != nil {
		return nil, err
	}
	return r, nil
}

// readLines reads a heading, and then as many changes as count finds in it.
func readLines(path string, heading any, changes *[]Change, count func() int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	err = lines.Decode(heading)
	*changes = append([]Change{}, *changes...)
	for err == nil && lines.More() {
		var change Change
		err = lines.Decode(&change)
		*changes = append(*changes, change)
	}
	if err == nil && len(*changes) != count() {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// recordsAfter returns those that can be read, oldest first.
func (c *Checkpoints) recordsAfter(number int) (records []*Record) {
	for last := c.lastNumber(); number < last; number++ {
		if r, err := loadRecord(c.dir, number+1); err == nil {
			records = append(records, r)
		}
	}
	return records
}
