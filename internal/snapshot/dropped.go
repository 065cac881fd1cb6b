package snapshot

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A droppedNote says which only copies a history has lately had to give up.
type droppedNote struct {
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
	// Paths are a few of the latest.
	Paths []Name `json:"paths"`
}

const (
	droppedFile = "/dropped"
	// untoldFile is there until a call has passed the note on.
	untoldFile = "/dropped.untold"
)

func loadDropped(history string) (note droppedNote) {
	if readJSON(history+droppedFile, &note) != nil || time.Since(note.Time) > maxIdle {
		return droppedNote{}
	}
	return note
}

// noteDropped tells each history of its only copies that are about to go.
func (e *eviction) noteDropped() (err error) {
	const mostPaths = 5
	dropped := map[string][]Name{}
	for _, c := range e.claims {
		if c.worth.isOnlyCopy() && !e.used.has(c.hash) {
			dropped[c.by.history] = append(dropped[c.by.history], c.path)
		}
	}
	for history, paths := range dropped {
		note := loadDropped(history)
		note.Time, note.Count = time.Now(), note.Count+len(paths)
		paths = slices.Concat(paths, note.Paths)
		note.Paths = paths[:min(len(paths), mostPaths)]
		err = errors.Join(err, writeJSON(history+droppedFile, note), os.WriteFile(history+untoldFile, nil, 0o600))
	}
	return err
}

// describeDropped returns a line for the user, or "" if no only copy has gone lately.
func (c *Checkpoints) describeDropped() string {
	note := loadDropped(c.dir)
	if note.Count == 0 {
		return ""
	}
	var names []string
	for _, path := range note.Paths {
		names = append(names, c.shown(path).String())
	}
	if more := note.Count - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("to make room, the only saved copy of what calls deleted or overwrote was dropped, last on %s: %s; "+
		"a larger checkpoints.max_size keeps more", note.Time.Local().Format(time.DateOnly), strings.Join(names, ", "))
}

// NewlyDropped returns, once, a line that says which only copies had to go. Otherwise it returns "".
func (c *Checkpoints) NewlyDropped() string {
	if os.Remove(c.dir+untoldFile) != nil {
		return ""
	}
	return c.describeDropped()
}

// Unkept returns the paths that a call deleted or changed, and that nothing can bring back.
func (c *Checkpoints) Unkept(r *Record) []Name {
	paths, objects := slices.Clone(r.Lost), c.store.objects()
	for _, change := range OutsideGit(r.Changes) {
		if !canRestore(objects, change.Before) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}
