package snapshot

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
)

// alsoSourceNames are the names of build folders that people give to source folders too.
var alsoSourceNames = []string{"build", "dist", "target", "venv"}

// toolMarkers are files that a tool leaves at the top of a folder that is all its own.
var toolMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}

// BuildFolders returns the default ignore list. A name that may be a source
// folder's is on it only if something shows that the folder can be rebuilt.
func BuildFolders(root string) []string {
	const longest = 1 << 20
	// Unread, it only makes the checkpoint larger.
	gitIgnore := files.ReadStart(root+"/.gitignore", longest)
	var list []string
	for _, name := range DefaultCheckpointIgnore {
		if !slices.Contains(alsoSourceNames, name) {
			list = append(list, name)
			continue
		}
		switch atTop, everywhere := gitIgnores(gitIgnore, name); {
		case everywhere:
			list = append(list, name)
		case !isFolder(root + "/" + name):
		case atTop, looksBuilt(root, name):
			list = append(list, "./"+name)
		}
	}
	return list
}

// gitIgnores says where the text of a .gitignore leaves out all of a folder with that name.
func gitIgnores(text, name string) (atTop, everywhere bool) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, name[1:]) { // only to save time; [Bb]uild has the rest of the name
			continue
		}
		pattern, isException := strings.CutPrefix(strings.TrimRight(line, "/ \r\n"), "!")
		pattern, isAtAnyDepth := strings.CutPrefix(pattern, "**/")
		isAtAnyDepth = isAtAnyDepth || !strings.Contains(pattern, "/")
		folder, inside, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
		switch matches, _ := path.Match(folder, name); {
		case !matches:
		case isException:
			atTop, everywhere = false, false
		case strings.Trim(inside, "*") == "":
			atTop, everywhere = true, everywhere || isAtAnyDepth
		}
	}
	return atTop, everywhere
}

func isFolder(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir()
}

// looksBuilt is for a folder at the top that no .gitignore names. With no git to say what is source, its size decides.
func looksBuilt(root, name string) bool {
	dir := root + "/" + name
	isThere := func(marker string) bool {
		_, err := os.Lstat(dir + "/" + marker)
		return err == nil
	}
	if slices.ContainsFunc(toolMarkers, isThere) {
		return true
	}
	_, inGit := gitlayout.Find(root)
	return !inGit && isLargeFolder(dir)
}

// isLargeFolder is true of more than a person would write by hand. It stops looking as soon as it knows.
func isLargeFolder(dir string) (isLarge bool) {
	const mostEntries, mostBytes = 200, 16 << 20
	var entries, bytes int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir // the checkpoint says what it cannot read
		}
		entries++
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
		if isLarge = entries > mostEntries || bytes > mostBytes; isLarge {
			return fs.SkipAll
		}
		return nil
	})
	return isLarge
}
