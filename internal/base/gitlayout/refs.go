package gitlayout

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strings"

	"github.com/shellguard/shellguard/internal/base/files"
)

// PackedRefs is the file that has the references that have no file of their own.
const PackedRefs = "packed-refs"

// IsHash reports whether a word is the whole name of an object.
func IsHash(word string) bool {
	return (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == ""
}

// ObjectsOwner returns the git directory, perhaps a submodule's, whose objects a file in a .git refers to.
// It returns "" if that has no folder for objects.
func ObjectsOwner(file string) string {
	outer, owner := EnclosingGitDir(file), ""
	if info, err := os.Lstat(outer + "/objects"); outer != "" && err == nil && info.IsDir() {
		owner = outer
	}
	for dir := path.Dir(file); owner != "" && strings.Contains(dir[min(len(outer), len(dir)):], "/modules/"); dir = path.Dir(dir) {
		if isGitDir(dir) {
			return dir
		}
	}
	return owner
}

// ParsePackedRefs returns the value of each reference, by its whole name.
func ParsePackedRefs(text string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(text) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if IsHash(hash) && strings.HasPrefix(name, "refs/") && fs.ValidPath(name) {
			refs[name] = hash
		}
	}
	return refs
}

// WithoutPackedRefs returns the text of a packed-refs file without some references.
func WithoutPackedRefs(text string, names map[string]bool) string {
	var kept strings.Builder
	dropped := false
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "^") { // which is what the tag above it points to
			_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			dropped = names[name]
		}
		if !dropped {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// ReadRefs returns the references in a git directory that name an object.
func ReadRefs(gitDir string) map[string]string {
	refs := ParsePackedRefs(files.ReadStart(gitDir+"/"+PackedRefs, math.MaxInt32))
	_ = fs.WalkDir(os.DirFS(gitDir), "refs", func(name string, _ fs.DirEntry, _ error) error { // it passes over what it cannot read
		if value := strings.TrimSpace(files.ReadStart(gitDir+"/"+name, 4096)); IsHash(value) {
			refs[name] = value
		}
		return nil
	})
	return refs
}
