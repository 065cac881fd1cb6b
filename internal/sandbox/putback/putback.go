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
	// StartupFiles are what the user's tools run by themselves. They may go, or change with a checkout.
	StartupFiles []string
	// IsInUse is false of a copy in another checkout, which may go with that checkout.
	IsInUse func(file string) bool
	// Repository is the project's own, and Nested are those inside it.
	Repository gitlayout.Repository
	Nested     []gitlayout.Repository
	Git        Git
	// UpdatesCheckout says that the call may have git change the files. That is then taken back as a whole.
	UpdatesCheckout bool
}

// Saved is how things stood before a call, or as the user has left them since.
type Saved struct {
	Scope
	files, configs map[string]snapshot
	// repositories has the nested ones as well.
	repositories []gitlayout.Repository
	// history is read only for a call that updates the checkout.
	history history
	// sharesHistory says that the user has run git meanwhile, so that not every move is the call's.
	sharesHistory bool
}

// Save records the paths, and each repository's hooks and configuration.
func Save(scope Scope) *Saved {
	s := &Saved{Scope: scope, files: map[string]snapshot{}, configs: map[string]snapshot{}, repositories: scope.Nested}
	if s.Repository.CommonDir == "" {
		s.UpdatesCheckout = false
	} else {
		s.repositories = append(s.repositories, s.Repository)
		s.Paths = append(slices.Clip(s.Paths), s.Repository.Alternates()) // the sandbox opens what it names
	}
	if s.UpdatesCheckout {
		s.history = readHistory(s.Repository, s.Git)
	}
	paths := slices.Concat(s.Paths, s.StartupFiles)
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
	// IdleSince reports that the call cannot have written to a file since a moment before the last Restore.
	IdleSince func(file string) (moment time.Time, isIdle bool)
	// IsLast says that the command, or the last of its jobs, has ended.
	IsLast bool
	// Undid, if set, is told of each file that is put back, with the note about it.
	Undid func(file, note string)
}

// tell passes a note to Undid, and returns it.
func (o Options) tell(file, note string) string {
	if o.Undid != nil {
		o.Undid(file, note)
	}
	return note
}

// Restore puts back what the call has changed, and returns a note about each thing
// that it did, which [Untold] has too. It may be called again and again.
func (s *Saved) Restore(o Options) (notes []string) {
	keep := keeperIn(o.StateDir)
	// First, so that git runs nothing that was planted.
	notes = s.restoreConfigs(o, keep)
	changed := s.changed(o, keep)
	s.sharesHistory = s.sharesHistory || s.UpdatesCheckout && s.hasUserRunGit(o)
	isGits := func(file string) bool { return mayBeGitsWork(s.Repository, take(file)) }
	mayGoBack := o.IsLast && s.UpdatesCheckout && !s.sharesHistory
	if mayGoBack && slices.ContainsFunc(changed, isGits) {
		if what := readHistory(s.Repository, s.Git).goBack(s.history, s.Git); what != "" {
			note := fmt.Sprintf("%s changes %s, which only the user may change, so it was taken back; "+
				"ask the user to run it themselves", what, strings.Join(changed, " and "))
			notes = append(notes, o.tell(changed[0], note))
			changed = slices.DeleteFunc(changed, func(file string) bool { return s.files[file].equal(take(file)) })
		}
	}
	for _, file := range changed {
		notes = append(notes, o.tell(file, s.restoreFile(file, keep)))
	}
	s.UpdatesCheckout = s.UpdatesCheckout && !o.IsLast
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
		switch {
		case before.equal(now), s.isUsers(file, before, now, o), s.isStartupFileFromGit(file, now):
			s.files[file] = now
		case !o.IsLast && s.mayWait(file, now):
		case s.mayGo(file), o.IsLast && s.cameWithCheckout(file, now):
			s.files[file] = now
		default:
			files = append(files, file)
		}
	}
	return files
}

// mayGo reports whether a file is gone, as with its checkout, and nothing is the less guarded for that.
func (s *Saved) mayGo(file string) bool {
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	isOwnRepositorys := file == s.Repository.HooksDir() || file == s.Repository.GitDir+"/commondir"
	return !s.IsInUse(file) && !isOwnRepositorys
}

func (s *Saved) restoreFile(file string, keep keeper) string {
	now := take(file)
	kept, err := keep.save(file, now)
	step := "cp -a " + shellquote.Quote(kept) + " " + shellquote.Quote(filepath.Dir(file)+"/")
	switch {
	case (err != nil || now.partial) && !s.files[file].partial: // it may be the user's, and must not be lost
		kept, err = moveAside(file)
		step = "mv -T " + shellquote.Quote(kept) + " " + shellquote.Quote(file)
	case kept == "":
		step = "rm -r " + shellquote.Quote(file)
	}
	_ = keep.reject(file, now, s.files[file]) // only a call that began meanwhile needs it
	if err := errors.Join(err, s.files[file].restore(file)); err != nil {
		return fmt.Sprintf("%s is for the user alone to change, and could not be put back; tell the user: %v", file, err)
	}
	return file + " is for the user alone to change, so it was put back as it was; to accept the change, the user runs: " + step
}
