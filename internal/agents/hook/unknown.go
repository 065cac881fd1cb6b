package hook

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/policy"
)

// What gives away the meaning of a tool that no table has. All is in lower case.
const (
	foreignPrefixes = "mcp_ mcp:" // an MCP server's paths may be another machine's
	pathKeyEndings  = "path paths file files dir directory directories"
	writingVerbs    = "write edit create save delete remove move"
)

func hasAny(words string, has func(text, word string) bool, text string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return has(strings.ToLower(text), word) })
}

// guessTool describes a built-in tool that no table has by the fields of its input that look like paths.
func guessTool(name string, input []byte) (t tool, hasPaths bool) {
	arguments, err := jsonobject.Parse(input)
	if err != nil || hasAny(foreignPrefixes, strings.HasPrefix, name) {
		return t, false
	}
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		values, _ := arguments.List(key) // a number or an object is no path
		if len(values) > 0 && hasAny(pathKeyEndings, strings.HasSuffix, key) && !strings.ContainsAny(key, " \t\n") {
			t.Reads += " " + key
		}
	}
	if hasAny(writingVerbs, strings.Contains, name) {
		t.Reads, t.Writes = "", t.Reads
	}
	t.isGuess = true
	return t, t.Reads+t.Writes != ""
}

// withoutAbsentReads leaves out what a guess took for a path, and could show nothing.
func withoutAbsentReads(files []policy.File, dir string) []policy.File {
	return slices.DeleteFunc(files, func(file policy.File) bool {
		name := file.Path
		if !filepath.IsAbs(name) {
			name = dir + "/" + name
		}
		_, err := os.Lstat(name)
		return !file.Write && errors.Is(err, fs.ErrNotExist)
	})
}
