package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Run is the part of a [Record] that only a guarded program has, and is the
// guard's report. Its paths are relative to its root.
type Run struct {
	Version int `json:"version"`
	// ID counts up in each root.
	ID   int  `json:"run"`
	Root Name `json:"root"`
	// Via is "guard", "run" or "mcp", or "undo" or "new" for shellguard's own work.
	Via     string    `json:"via"`
	Program []string  `json:"program"`
	Prompt  string    `json:"prompt"`
	Rules   Rules     `json:"rules"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome
	// Recovered says that the guard died, and another process finished the run.
	Recovered bool `json:"recovered"`
	// Kept and Reverted count the changes, and Bytes the content that they refer to.
	Kept     int      `json:"kept"`
	Reverted int      `json:"reverted"`
	Bytes    int64    `json:"bytes"`
	Notes    []string `json:"notes,omitempty"`
	// Errors say what could not be put in order.
	Errors  []string `json:"errors,omitempty"`
	Changes []Change `json:"changes"`
}

// An Outcome is how the program ended.
type Outcome struct {
	// Status is -1 if the program did not start, or its end was not seen.
	Status   int  `json:"program_exit_code"`
	TimedOut bool `json:"timed_out"`
	Confined bool `json:"confined"`
}

// The guard's own exit statuses.
const (
	StatusReverted = 123
	statusFailed   = 125
	statusUnknown  = -1
)

// ExitCode returns the status for the guard to exit with.
func (r *Run) ExitCode() int {
	switch {
	case len(r.Errors) > 0:
		return statusFailed
	case r.Reverted > 0:
		return StatusReverted
	case r.Status == statusUnknown:
		return statusFailed
	}
	return r.Status
}

func (r *Run) setChanges(changes []Change) {
	r.Changes, r.Kept, r.Reverted, r.Bytes = changes, 0, 0, 0
	for _, c := range changes {
		if c.Reverted {
			r.Reverted++
		} else {
			r.Kept++
		}
		for _, entry := range []*FileState{c.Before, c.After} {
			if entry != nil {
				r.Bytes += entry.Size
			}
		}
	}
}

// runPath names a run by its id. Until the run is finished the file holds it,
// out of reach of eviction. It is then a link to the run's record in the history.
func runPath(folder string, id int) string { return folder + "/runs/" + strconv.Itoa(id) + ".jsonl" }

// runIDs returns a folder's runs, oldest first.
func runIDs(folder string) ([]int, error) { return numbersIn(folder + "/runs") }

func (s *Store) pathOf(r *Run) string { return runPath(s.folder(string(r.Root)), r.ID) }

// addRun gives the run its id, and saves it. Nested guards may do so at once.
func (s *Store) addRun(r *Run) error {
	ids, err := runIDs(s.folder(string(r.Root)))
	if err != nil {
		return err
	}
	for r.ID = slices.Max(append(ids, 0)) + 1; ; r.ID++ {
		file, err := os.OpenFile(s.pathOf(r), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

func (s *Store) saveUnfinished(r *Run) error {
	return inNewDir(s.pathOf(r), func() error { return writeJSON(s.pathOf(r), r) })
}

// recordAt returns the history's directory and the number that a run's path leads to.
func recordAt(path string) (history string, number int, found bool) {
	target, _ := os.Readlink(path)
	number, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(target), ".jsonl"))
	return filepath.Join(filepath.Dir(path), target, "../.."), number, err == nil
}

// loadRun gives fs.ErrNotExist also for a run that was evicted, or died before it wrote a line.
func loadRun(path string) (*Run, error) {
	if history, number, found := recordAt(path); found {
		record, err := loadRecord(history, number)
		if err != nil {
			return nil, err
		}
		if record.Run == nil {
			return nil, fs.ErrNotExist
		}
		return record.Run, nil
	}
	r := new(Run)
	err := readLines(path, r, &r.Changes, func() int { return r.Kept + r.Reverted })
	if errors.Is(err, io.EOF) {
		return nil, fs.ErrNotExist
	}
	return r, err
}

// Runs returns the runs in root that can be read, oldest first, and an error for the rest.
func (s *Store) Runs(root string) (runs []*Run, failures error) {
	ids, failures := runIDs(s.folder(root))
	for _, id := range ids {
		if r, err := loadRun(runPath(s.folder(root), id)); err == nil {
			runs = append(runs, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return runs, failures
}

var errNoRun = errors.New("no guarded run has ended")

func (s *Store) lastRun(root string) (*Run, error) {
	runs, damaged := s.Runs(root)
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r.Via == viaUndo || r.Via == viaNew || r.Ended.IsZero() })
	if len(runs) == 0 {
		return nil, errors.Join(damaged, fmt.Errorf("%w in %s", errNoRun, Name(root)))
	}
	if busy := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return len(r.Changes) == 0 }); len(busy) > 0 {
		runs = busy
	}
	last := slices.MaxFunc(runs, func(a, b *Run) int { return a.Ended.Compare(b.Ended) })
	// An older run that is damaged does not matter. A later one may be the run that is meant.
	ids, err := runIDs(s.folder(root))
	for _, id := range ids[slices.Index(ids, last.ID)+1:] {
		if _, err := loadRun(runPath(s.folder(root), id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w\n`--run %d` chooses the last run before it", err, last.ID)
		}
	}
	return last, err
}

// Run returns one run in root. An id of 0 means the last program to end that
// changed something or, if none did, the last.
func (s *Store) Run(root string, id int) (*Run, error) {
	if id == 0 {
		return s.lastRun(root)
	}
	r, err := loadRun(runPath(s.folder(root), id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no run %d in %s; `shellguard log` lists those that are kept", id, Name(root))
	}
	return r, err
}
