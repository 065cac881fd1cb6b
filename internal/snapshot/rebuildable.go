package snapshot

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// probation is how long a folder stays saved after it was seen not to be a tool's.
const probation = 24 * time.Hour

// A folderNote is what a history remembers of a folder with a tool's name.
type folderNote struct {
	Path Name `json:"path"`
	// Refused is when it was last seen to hold something without evidence, or tracked, or not ignored.
	Refused time.Time `json:"refused,omitzero"`
	// MadeByCall is its inode, if it came with its evidence during a call.
	MadeByCall uint64 `json:"made_by_call,omitempty"`
	// Stamp stands for the folder as it was when Repositories and Packages were found.
	Stamp        string `json:"stamp,omitempty"`
	Repositories []Name `json:"repositories,omitempty"`
	Packages     string `json:"packages,omitempty"`
}

const (
	folderNotePrefix = "folder."
	// mostStamped is how many members a folder may have for each scan to look at them all.
	mostStamped = 100
)

// canRebuild reports whether a folder with a tool's name may be left out, and which repositories in it may not.
func (s *projectScanner) canRebuild(folder Name) (repositories []Name, ok bool) {
	path, note := s.project.dir+"/"+folderNotePrefix+keyOf(string(folder)), folderNote{Path: folder}
	_ = readJSON(path, &note) // most have none
	old, _ := json.Marshal(note)
	kind, ok := s.judge(&note)
	if ok && kind.onlyEnding == "" {
		ok = s.search(kind, &note) == nil
	}
	if text, err := json.Marshal(note); err == nil && !slices.Equal(text, old) {
		_ = s.project.replaceFile(path, text) // a store that cannot be written fails the scan anyway
	}
	if ok && kind.packages != "" && note.Packages != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.installed[folder] = note.Packages
	}
	return note.Repositories, ok
}

// judge reports whether a folder is a tool's, and has been for long enough.
func (s *projectScanner) judge(note *folderNote) (toolFolder, bool) {
	dir := absolute(note.Path)
	kind, isTools := toolFolderAt(dir)
	isTools = isTools && !s.tracked.has(string(note.Path))
	if isTools && kind.onlyEnding == "" {
		inode := inodeAt(dir)
		// People put their own files in a folder such as build, whoever made it.
		isOnlyForTools := kind.packages != "" || filepath.Base(dir)[0] == '.'
		if isOnlyForTools && s.isNew(note.Path) {
			note.MadeByCall = inode
		}
		isTools = note.MadeByCall == inode || s.isIgnoredByGit(dir)
	}
	// While a call runs, its tool may not have written the marker yet.
	if !isTools && !s.isWatching && time.Since(note.Refused) > time.Minute && !isEmpty(dir) {
		note.Refused = time.Now()
	}
	return kind, isTools && time.Since(note.Refused) > probation
}

func inodeAt(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // 0 is no file's
	return stat.Ino
}

func isEmpty(dir string) bool {
	names, err := namesIn(dir)
	return err == nil && len(names) == 0
}

// isNew reports whether a folder is known to have been missing or empty before the call.
func (s *projectScanner) isNew(folder Name) bool {
	if s.before == nil || !scopeOf(s.call.Paths).covers(string(folder)) {
		return false
	}
	was := s.before.find(string(folder))
	wasEmpty := was == nil || len(was.names()) == 0 && !was.Unsaved
	return wasEmpty && (&difference{before: s.before}).sees(string(folder))
}

// isIgnoredByGit is also true outside any repository.
func (s *projectScanner) isIgnoredByGit(dir string) bool {
	repository, inGit := gitlayout.Find(filepath.Dir(dir))
	return !inGit || repository.Excludes(s.project.getenv).IgnoresAll(dir)
}

// search finds what a tool's folder holds, unless the note has that and the call does not aim at the folder.
func (s *projectScanner) search(kind toolFolder, note *folderNote) (err error) {
	if s.isWatching {
		return nil
	}
	dir := absolute(note.Path)
	packageDirs := globIn(dir, kind.packages)
	members := globIn(dir, "*")
	if len(members) > mostStamped {
		members = nil
	}
	stamp := stampOf(slices.Concat([]string{dir}, members, packageDirs))
	isNamed := scopeOf(s.call.Named).covers(string(note.Path)) || slices.ContainsFunc(beneath(note.Path, s.call.Named), isFolder)
	isAimedAt := s.before == nil && (s.thorough || isNamed)
	if stamp != "" && stamp == note.Stamp && !isAimedAt {
		return nil
	}
	repositories, err := repositoriesIn(note.Path, s.mounts, &s.objects.deadline)
	if err == nil {
		note.Stamp, note.Repositories, note.Packages = stamp, repositories, packagesIn(packageDirs)
	}
	return err
}

func globIn(dir, globs string) (paths []string) {
	for glob := range strings.FieldsSeq(globs) {
		names, _ := fs.Glob(os.DirFS(dir), glob) // the table's globs are well formed
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// stampOf returns a text that changes when a name comes or goes in one of the folders, or "" if it might not.
func stampOf(paths []string) string {
	var text []byte
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil || entryOf(&stat).Kind != Dir {
			continue
		}
		if !settled(stat.Ctim.Nano(), time.Now()) {
			return ""
		}
		text = fmt.Appendln(text, stat.Ino, stat.Ctim.Nano())
	}
	return keyOf(string(text))
}

// packagesIn returns a text that changes when a package is installed, replaced or removed, and not when it is used.
func packagesIn(dirs []string) string {
	var text []byte
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // what cannot be read is a gap of its own
		for _, entry := range entries {
			isCache := entry.Name()[0] == '.' || entry.Name() == bytecodeDir
			if !isCache && !entry.Type().IsRegular() {
				text = fmt.Appendln(text, entry.Name(), inodeAt(dir+"/"+entry.Name()))
			}
		}
	}
	return keyOf(string(text))
}

// withInstalls adds to the paths that a call has lost the left-out folders whose packages it has changed.
func (s *projectScanner) withInstalls(lost []Name) []Name {
	folders := maps.Clone(s.installed)
	maps.Copy(folders, s.call.Installed)
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		was, now := s.call.Installed[folder], s.installed[folder]
		isChanged := was != "" && now != "" && was != now
		isMade := s.isNew(folder) && now != ""
		inside := beneath(folder, lost)
		isTold := len(inside) == 1 || scopeOf(lost).covers(string(folder))
		if (isChanged || isMade || isGone(folder)) && !isTold {
			lost = append(slices.DeleteFunc(lost, func(path Name) bool { return slices.Contains(inside, path) }), folder)
		}
	}
	return lost
}
