package harnessfiles

import (
	"os"
	"path"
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
