package harnessfiles

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/jsonedit"
)

// ExtraDirs returns the directories that the user's own settings add to every
// project. A project's settings do not count, since they come with a clone.
func (f *Files) ExtraDirs(place dirs.Place) (dirs []string) {
	if f.ExtraDirsKey == "" {
		return nil
	}
	keys := strings.Split(f.ExtraDirsKey, ".")
	text, _ := os.ReadFile(f.Dir(place) + "/" + f.Hook) // unread, it adds nothing
	if !strings.Contains(string(text), keys[len(keys)-1]) {
		return nil
	}
	root, _ := jsonedit.Parse(text, true)
	for _, element := range root.Field(keys...).Elements() {
		dir := element.Text()
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = place.Home + "/" + rest
		}
		if dir != "" {
			dirs = append(dirs, path.Clean(place.Abs(dir)))
		}
	}
	return dirs
}

// WorkDir returns where the harness keeps the files of Writable and Readable.
func (f *Files) WorkDir(place dirs.Place) string {
	if f.DataDir != "" {
		return place.DataHome() + "/" + f.DataDir
	}
	return f.Dir(place)
}

// ReadableBy returns the existing places of Readable, and the skills that harnesses share.
// Those that a pattern matches are many, so they count only if the command names them.
func (f *Files) ReadableBy(command string, place dirs.Place) (paths []string) {
	if f.Name == "" {
		return nil
	}
	for _, dir := range withSharedSkills(place) {
		paths = append(paths, matches(dir, "skills", command)...)
	}
	for _, pattern := range f.Readable {
		paths = append(paths, matches(f.WorkDir(place), pattern, command)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func withSharedSkills(place dirs.Place) []string {
	return []string{place.Home + "/.agents", Claude.Dir(place), OpenCode.Dir(place)}
}

// LinkedSkills returns the skills that are links, or that lie in a linked folder of skills.
func (f *Files) LinkedSkills(place dirs.Place) (paths []string) {
	if f.Name == "" {
		return nil
	}
	for _, dir := range append(withSharedSkills(place), f.Dir(place)) {
		entries, _ := os.ReadDir(dir + "/skills") // most do not exist
		_, err := os.Readlink(dir + "/skills")
		for _, entry := range entries {
			if isInLink := err == nil; isInLink || entry.Type() == fs.ModeSymlink {
				paths = append(paths, dir+"/skills/"+entry.Name())
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// matches resolves the links that lead to dir, and none beneath it.
func matches(dir, pattern, command string) []string {
	isMany := strings.Contains(pattern, "*")
	if isMany && !strings.Contains(command, path.Base(pattern)) {
		return nil
	}
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are constants
	return under(root, slices.DeleteFunc(names, func(name string) bool { return isMany && !strings.Contains(command, name) }))
}
