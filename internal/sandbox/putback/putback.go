// Package putback undoes a call's changes to the files that steer the guard, or
// that run later outside it, where the kernel could not prevent them.
//
// It cannot tell who made a change. So what it takes away is kept, and its notes say where.
package putback

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// Saved is how things stood before a call.
type Saved struct {
	files      map[string]snapshot
	isInUse    func(file string) bool
	repository gitlayout.Repository
	configs    map[string]string
	position   position
}

// Save records paths, each with all beneath it, and a repository's configuration.
// A file that is not in use is a copy in another checkout, and may go with that checkout.
func Save(paths []string, isInUse func(string) bool, repository gitlayout.Repository) *Saved {
	s := &Saved{files: map[string]snapshot{}, isInUse: isInUse, repository: repository, configs: map[string]string{}}
	if repository.CommonDir != "" {
		// commondir would send git to another configuration altogether.
		paths = append(paths, repository.HooksDir(), repository.GitDir+"/commondir")
		for _, file := range repository.ConfigFiles() {
			s.configs[file] = files.ReadStart(file, gitlayout.LargestConfig)
		}
		s.position = positionOf(repository)
	}
	for _, file := range paths {
		s.files[file] = take(file)
	}
	return s
}

// Options say how to restore.
type Options struct {
	// KeepIn is the directory for what is taken away.
	KeepIn string
	// Spares reports that the call cannot have changed a file.
	Spares func(file string) bool
	// Git runs git in the work tree. It is set if the call may have had git change the files.
	Git func(args ...string) error
}

// Restore puts back what has changed, and returns a note about each thing that it did.
func (s *Saved) Restore(o Options) (notes []string) {
	keep := keeper{dir: o.KeepIn + "/" + time.Now().Format("20060102-150405.000000")}
	if s.repository.CommonDir != "" {
		// First, so that git runs nothing that was planted.
		notes = s.restoreConfigs(o, keep)
	}
	changed := s.changed(o)
	if len(changed) > 0 && o.Git != nil && s.repository.CommonDir != "" {
		if what := s.position.goBack(s.repository, o.Git); what != "" {
			notes = append(notes, fmt.Sprintf("%s changes %s, which only the user may change, so it was taken back; "+
				"ask the user to run it themselves", what, strings.Join(changed, " and ")))
			changed = s.changed(o)
		}
	}
	for _, file := range changed {
		notes = append(notes, s.restoreFile(file, keep))
	}
	return notes
}

func (s *Saved) changed(o Options) (files []string) {
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if !o.Spares(file) && !s.files[file].equal(take(file)) && !s.wentWithItsCheckout(file) {
			files = append(files, file)
		}
	}
	return files
}

func (s *Saved) wentWithItsCheckout(file string) bool {
	_, err := os.Lstat(file)
	return errors.Is(err, fs.ErrNotExist) && !s.isInUse(file) && gitlayout.EnclosingGitDir(file) == ""
}

func (s *Saved) restoreFile(file string, keep keeper) string {
	note := file + " is for the user alone to change, so it was put back as it was"
	kept, err := keep.save(file, take(file))
	if kept != "" {
		note += "; the changed one is kept as " + kept
	}
	if err := errors.Join(err, s.files[file].restore(file)); err != nil {
		return fmt.Sprintf("%s is for the user alone to change, and could not be put back; tell the user: %v", file, err)
	}
	return note
}

// A keeper stores what is taken away.
type keeper struct{ dir string }

func (k keeper) save(file string, now snapshot) (kept string, err error) {
	if len(now.entries) == 0 {
		return "", nil
	}
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return "", err
	}
	kept = filepath.Join(k.dir, strings.ReplaceAll(strings.TrimPrefix(file, "/"), "/", "_"))
	return kept, now.write(kept)
}
