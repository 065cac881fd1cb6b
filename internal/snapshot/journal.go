package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// A journal is all that another process needs to finish a run. It is written
// before anything in the folder changes, and removed when all is in order.
// Journals lie outside the histories, since roots above and beneath one another may have different ones.
type journal struct {
	Version int `json:"version"`
	lockKey
	Run int `json:"run"`
	// Call heads the run's record, and Since is the number of the history's last when it began.
	Call  Heading `json:"call"`
	Since int     `json:"since"`
	// PID and Token tell the guard's descendants; see Variable.
	PID   int    `json:"pid"`
	Token string `json:"token"`
	Rules Rules  `json:"rules"`
	// Identity is that of the root, and Ignored are paths in it that were not saved.
	Identity identity `json:"identity,omitzero"`
	Ignored  []Name   `json:"ignored,omitempty"`
	// Own are shellguard's own files in the root.
	Own []string `json:"own,omitempty"`
	// Outputs are the files that the guard's stdout and stderr go to.
	Outputs []fileID     `json:"outputs,omitempty"`
	NoExec  []noExecLock `json:"no_exec,omitempty"`

	// Once a rollback has begun, Scratch is the name of its unfinished files,
	// and Dirs are the modes that directories must end with.
	Scratch string    `json:"scratch,omitempty"`
	Dirs    []dirMode `json:"dirs,omitempty"`
}

// atStep is called between the steps that a crash could separate. The crash
// tests set it, to kill the process there.
var atStep func(name string)

func step(name string) {
	if atStep != nil {
		atStep(name)
	}
}

func (s *Store) journalPath(t lockKey) string { return s.path("journals", t.name()+".json") }

func (s *Store) snapshotPath(t lockKey) string {
	return s.folder(t.root()) + "/snapshot." + strconv.Itoa(t.Depth)
}

// hasJournal reports whether a run in a folder of the store may be unfinished.
func (s *Store) hasJournal(folder string) bool {
	names, err := namesIn(s.path("journals"))
	return err != nil || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, filepath.Base(folder)) })
}

// journalsNear returns the journals for root and the directories above and
// beneath it, the most deeply nested guard first.
func (s *Store) journalsNear(root string) (near []*journal, err error) {
	names, err := namesIn(s.path("journals"))
	for _, name := range names {
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		j := new(journal)
		switch err := readJSON(s.path("journals", name), j); {
		case errors.Is(err, fs.ErrNotExist): // its run has just ended
		case err != nil && strings.HasPrefix(name, keyOf(root)):
			return nil, fmt.Errorf("%w; check the folder yourself, and then remove that journal", err)
		case err == nil && (pathcheck.Within(root, j.root()) || pathcheck.Within(j.root(), root)):
			near = append(near, j)
		}
	}
	slices.SortFunc(near, func(a, b *journal) int { return b.Depth - a.Depth })
	return near, err
}
