package snapshot

import (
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

	"github.com/shellguard/shellguard/internal/base/files"
)

// A Run is the record of one guarded program. With its changes, it is the report.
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

func runPath(folder string, id int) string { return folder + "/runs/" + strconv.Itoa(id) + ".jsonl" }

// runIDs returns a folder's runs, oldest first.
func runIDs(folder string) (ids []int, err error) {
	names, err := namesIn(folder + "/runs")
	for _, name := range names {
		if id, err := strconv.Atoi(strings.TrimSuffix(name, ".jsonl")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// addRun gives the run its id, and saves it. Nested guards may do so at once.
func (s *Store) addRun(r *Run) error {
	folder := s.folder(string(r.Root))
	ids, err := runIDs(folder)
	if err != nil {
		return err
	}
	for r.ID = slices.Max(append(ids, 0)) + 1; ; r.ID++ {
		file, err := os.OpenFile(runPath(folder, r.ID), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// saveRun writes a line for the run, which can be read alone, and one for each change.
func (s *Store) saveRun(r *Run) error {
	heading := *r
	heading.Changes = nil
	lines, err := json.Marshal(heading)
	for i := 0; i < len(r.Changes) && err == nil; i++ {
		var line []byte
		line, err = json.Marshal(r.Changes[i])
		lines = append(append(lines, '\n'), line...)
	}
	if err != nil {
		return err
	}
	path := runPath(s.folder(string(r.Root)), r.ID)
	return inNewDir(path, func() error { return files.Write(path, append(lines, '\n'), 0o600) })
}

// loadRun gives fs.ErrNotExist also for a run that died before it wrote a line.
func loadRun(folder string, id int, withChanges bool) (*Run, error) {
	file, err := os.Open(runPath(folder, id))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, lines := new(Run), json.NewDecoder(file)
	if err = lines.Decode(r); errors.Is(err, io.EOF) {
		return nil, fs.ErrNotExist
	}
	for r.Changes = []Change{}; err == nil && withChanges && lines.More(); {
		r.Changes = append(r.Changes, Change{})
		err = lines.Decode(&r.Changes[len(r.Changes)-1])
	}
	if err == nil && withChanges && len(r.Changes) != r.Kept+r.Reverted {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	}
	return r, nil
}

// loadRuns returns the runs that can be read, oldest first, and an error for the rest.
func loadRuns(folder string, withChanges bool) (runs []*Run, failures error) {
	ids, failures := runIDs(folder)
	for _, id := range ids {
		if r, err := loadRun(folder, id, withChanges); err == nil {
			runs = append(runs, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return runs, failures
}

// Runs returns the runs in root, oldest first.
func (s *Store) Runs(root string) ([]*Run, error) { return loadRuns(s.folder(root), true) }

func (s *Store) lastRun(root string) (*Run, error) {
	folder := s.folder(root)
	runs, damaged := loadRuns(folder, false)
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r.Via == viaUndo || r.Via == viaNew || r.Ended.IsZero() })
	if len(runs) == 0 {
		return nil, errors.Join(damaged, fmt.Errorf("no guarded run has ended in %s", Name(root)))
	}
	if busy := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.Kept+r.Reverted == 0 }); len(busy) > 0 {
		runs = busy
	}
	last := slices.MaxFunc(runs, func(a, b *Run) int { return a.Ended.Compare(b.Ended) }).ID
	// An older run that is damaged does not matter. A later one may be the run that is meant.
	ids, err := runIDs(folder)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if id <= last {
			continue
		}
		if _, err := loadRun(folder, id, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w\n`--run %d` chooses the last run before it", err, last)
		}
	}
	return s.Run(root, last)
}

// Run returns one run in root. An id of 0 means the last program to end that
// changed something or, if none did, the last.
func (s *Store) Run(root string, id int) (*Run, error) {
	if id == 0 {
		return s.lastRun(root)
	}
	r, err := loadRun(s.folder(root), id, true)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no run %d in %s; `shellguard log` lists those that are kept", id, Name(root))
	}
	return r, err
}
