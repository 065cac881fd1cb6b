// Package putback undoes a call's changes to the files that steer the guard, or
// that run later outside it, where the kernel could not prevent them.
//
// A change counts as the call's unless the call cannot have made it. So what it takes away is kept, and its notes say where.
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
	"github.com/shellguard/shellguard/internal/base/shellquote"
)

// A Scope is what to watch. Each path stands for all beneath it too.
type Scope struct {
	Paths []string
	// IsInUse is false of a copy in another checkout, which may go with that checkout.
	IsInUse func(file string) bool
	// Repository is the project's own, and Nested are those inside it.
	Repository gitlayout.Repository
	Nested     []gitlayout.Repository
}

// Saved is how things stood before a call, or as the user has left them since.
type Saved struct {
	files, configs map[string]snapshot
	isInUse        func(file string) bool
	repository     gitlayout.Repository
	// repositories has the nested ones as well.
	repositories []gitlayout.Repository
	position     position
}

// Save records the paths, and each repository's hooks and configuration.
func Save(scope Scope) *Saved {
	s := &Saved{
		files: map[string]snapshot{}, configs: map[string]snapshot{},
		isInUse: scope.IsInUse, repository: scope.Repository, repositories: scope.Nested,
	}
	if s.repository.CommonDir != "" {
		s.repositories, s.position = append(s.repositories, s.repository), positionOf(s.repository)
	}
	paths := slices.Clone(scope.Paths)
	for _, r := range s.repositories {
		// commondir would send git to another configuration altogether.
		paths = append(paths, r.HooksDir(), r.GitDir+"/commondir")
		for _, file := range r.ConfigFiles() {
			s.configs[file] = take(file)
		}
	}
	for _, file := range paths {
		s.files[file] = take(file)
	}
	return s
}

// Options say how to restore.
type Options struct {
	// StateDir is where what is taken away is kept.
	StateDir string
	// Spares reports that the call cannot have changed a file.
	Spares func(file string) bool
	// IdleSince, if set, reports that the call has written nothing since a moment before the last Restore.
	IdleSince func() (moment time.Time, isIdle bool)
	// Git runs git in the work tree. It is set if the call may have had git change the files.
	Git func(args ...string) error
}

// Restore puts back what the call has changed, and returns a note about each thing
// that it did, which [Untold] has too. It may be called again and again.
func (s *Saved) Restore(o Options) (notes []string) {
	keep := keeperIn(o.StateDir)
	// First, so that git runs nothing that was planted.
	notes = s.restoreConfigs(o, keep)
	changed := s.changed(o, keep)
	if len(changed) > 0 && o.Git != nil && s.repository.CommonDir != "" {
		if what := s.position.goBack(s.repository, o.Git); what != "" {
			notes = append(notes, fmt.Sprintf("%s changes %s, which only the user may change, so it was taken back; "+
				"ask the user to run it themselves", what, strings.Join(changed, " and ")))
			changed = s.changed(o, keep)
		}
	}
	for _, file := range changed {
		notes = append(notes, s.restoreFile(file, keep))
	}
	if s.repository.CommonDir != "" {
		s.position = positionOf(s.repository)
	}
	for _, note := range notes {
		_ = keep.write("untold", files.Digest([]byte(note)), []byte(note)) // the caller has the note all the same
	}
	return notes
}

// changed returns the files to put back. Any other change becomes the baseline.
func (s *Saved) changed(o Options, keep keeper) (files []string) {
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if o.Spares(file) {
			continue
		}
		now := take(file)
		if s.files[file].equal(now) {
			now.taken = s.files[file].taken
			s.files[file] = now // for its births
			continue
		}
		before := keep.corrected(file, s.files[file])
		s.files[file] = before
		if before.equal(now) || s.mayGo(file) || s.isUsers(before, now, o) || s.cameWithCheckout(file, now, o) {
			s.files[file] = now
		} else {
			files = append(files, file)
		}
	}
	return files
}

// mayGo reports whether a file is gone with its checkout, and nothing is the less guarded for that.
func (s *Saved) mayGo(file string) bool {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	isOwnRepositorys := file == s.repository.HooksDir() || file == s.repository.GitDir+"/commondir"
	return !s.isInUse(file) && !isOwnRepositorys
}

func (s *Saved) restoreFile(file string, keep keeper) string {
	now := take(file)
	kept, err := keep.save(file, now)
	if err := errors.Join(err, keep.reject(file, now, s.files[file]), s.files[file].restore(file)); err != nil {
		return fmt.Sprintf("%s is for the user alone to change, and could not be put back; tell the user: %v", file, err)
	}
	step := "rm -r " + shellquote.Quote(file)
	if kept != "" {
		step = "cp -a " + shellquote.Quote(kept) + " " + shellquote.Quote(filepath.Dir(file)+"/")
	}
	return file + " is for the user alone to change, so it was put back as it was; to accept the change, the user runs: " + step
}
