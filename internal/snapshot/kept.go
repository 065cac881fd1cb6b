package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CopyReverted writes what a run's reverts removed or overwrote into a new
// directory, under the same relative paths, and returns how many it wrote.
func (s *Store) CopyReverted(r *Run, to string) (count int, failures error) {
	kept := filter(r.Changes, func(c Change) bool { return c.Reverted && c.After != nil && c.Path != "." })
	if len(kept) == 0 {
		return 0, fmt.Errorf("run %d removed and overwrote nothing", r.ID)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return 0, err
	}
	if err := os.Mkdir(to, 0o700); errors.Is(err, fs.ErrExist) {
		return 0, fmt.Errorf("%s exists; name a new directory", Name(to))
	} else if err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	objects, copies := s.objects(), map[Name]int{}
	for _, c := range kept {
		name := string(c.Path)
		if copies[c.Path]++; copies[c.Path] > 1 { // it was edited again before a recovery
			name += fmt.Sprint("~", copies[c.Path])
		}
		// These are copies to look at: ours, readable, and never setuid.
		entry := *c.After
		entry.Mode, entry.UID, entry.GID = entry.Mode&0o777|0o600, uint32(os.Geteuid()), uint32(os.Getegid())
		switch entry.Kind {
		case Dir:
			err = root.MkdirAll(name, 0o777)
		case File, Link:
			if err = root.MkdirAll(parentOf(name), 0o777); err == nil {
				err = objects.place(root, name, &entry)
			}
		default:
			continue // it had no content
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot copy %s: %w", c.Path, err))
		} else {
			count++
		}
	}
	return count, failures
}
