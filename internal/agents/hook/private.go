package hook

// This file keeps a search out of the private and denied files that masking will not cover.

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/jsonobject"
	"github.com/shellguard/shellguard/internal/call"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/sandbox/confine"
	"github.com/shellguard/shellguard/policy"
)

// An exposure is a private or denied file, or a denied folder, that a search would show a line of.
type exposure struct {
	// dir is where the search starts, and name is the file's path from there.
	dir, name string
}

func (e exposure) file() string { return e.dir + "/" + e.name }

// keepSearchOut narrows a search's input, and reports whether it has. Where it
// cannot, it adds the exposed paths to the request, for the policy to refuse.
func (t tool) keepSearchOut(one *call.Call, input jsonobject.Object, canRewrite bool) (isNarrowed bool) {
	exposures := t.exposures(one, input)
	if exposures == nil {
		return false
	}
	var globs []string
	arePlain := true
	for _, e := range exposures {
		globs = append(globs, "**/"+e.name)
		arePlain = arePlain && !strings.ContainsAny(e.name, "*?[]{},\\ \t\r\n")
	}
	isFilterFree := t.Search.Excludes != "" && t.filters(input) == nil
	if canRewrite && isFilterFree && arePlain {
		input[t.Search.Excludes] = jsonobject.Marshal("!{" + strings.Join(globs, ",") + "}")
		return true
	}
	for _, e := range exposures {
		one.Request.Files = append(one.Request.Files, policy.File{Path: e.file()})
	}
	return false
}

// hintAtFilter tells the agent how to search again without the exposed paths.
func (t tool) hintAtFilter(findings []policy.Finding) {
	filter := strings.Fields(cmp.Or(t.Filters, t.Globs))[0]
	for i, f := range findings {
		if f.Code == policy.PathDenied {
			findings[i].Hint = "The search would show lines of that file. Narrow it with " + filter + `, as in "*.js", or to another folder.`
		}
	}
}

func (t tool) exposures(one *call.Call, input jsonobject.Object) (found []exposure) {
	if t.Search.ShowsLines != nil && !t.Search.ShowsLines(input) {
		return nil
	}
	starts, _ := paths(input, t.Searches) // the request has been made from them
	if starts == nil {
		starts = []string{"."}
	}
	for _, start := range starts {
		names, _ := readings(one.Request.Dir, start)
		for _, name := range names {
			dir := new(config.Resolver).Resolve(from(one.Request.Dir, name))
			for _, file := range closedPaths(one, dir) {
				name, isBeneath := strings.CutPrefix(file, dir+"/")
				if e := (exposure{dir, name}); isBeneath && t.shows(e, input) {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

// closedPaths returns what a search from dir must not show.
func closedPaths(one *call.Call, dir string) []string {
	sandbox := confine.Describe(one.SandboxTerms())
	closed := slices.DeleteFunc(sandbox.DeniedPaths(dir), one.Policy.MayHoldSecrets)
	if one.Request.Masked {
		return closed
	}
	holdsNone := func(file string) bool { return !one.Policy.HoldsSecrets(file) }
	return append(closed, slices.DeleteFunc(sandbox.PrivateFiles(dir), holdsNone)...)
}

// shows reports whether the search may show a line of a file, or of a file in a folder.
func (t tool) shows(e exposure, input jsonobject.Object) (isShown bool) {
	filesLeft := 200 // a larger folder is taken to match
	_ = filepath.WalkDir(e.file(), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !t.reaches(exposure{e.dir, file[len(e.dir)+1:]}, input) {
			return nil //nolint:nilerr // the search cannot read it either
		}
		filesLeft--
		if isShown = filesLeft < 0 || t.matchesIn(file, input); isShown {
			return fs.SkipAll
		}
		return nil
	})
	return isShown
}

// filters returns the globs that choose among the files, each read in every way that a harness may.
func (t tool) filters(input jsonobject.Object) (globs []string) {
	written, _ := paths(input, t.Filters+" "+t.Globs)
	for _, filter := range written {
		globs = append(globs, filterParts(filter)...)
	}
	return globs
}

// reaches reports whether the search may open a file. As in ripgrep, a filter that matches beats an ignore rule.
func (t tool) reaches(e exposure, input jsonobject.Object) bool {
	isChosen, hasChoice := false, false
	for _, filter := range t.filters(input) {
		glob, excludes := strings.CutPrefix(filter, "!")
		if !excludes {
			isChosen, hasChoice = isChosen || mayMatch(glob, e.file()), true
		} else if t.Search.Excludes != "" && !isChosen && glob == path.Base(e.name) {
			return false
		}
	}
	if hasChoice {
		return isChosen
	}
	return input.IsTrue(t.Search.NoIgnore) || !e.isIgnored()
}

// mayMatch reports whether a glob matches a file or a folder above it, from any directory and in any case.
func mayMatch(glob, file string) bool {
	glob = "**/" + strings.Trim(path.Clean(strings.ToLower(glob)), "/")
	// To git grep, a star also crosses a slash.
	wide := strings.ReplaceAll(glob, "/*", "/**/*")
	return slices.ContainsFunc([]string{glob, wide, glob + "/**"}, func(pattern string) bool {
		matches, err := doublestar.Match(pattern, strings.ToLower(file[1:]))
		return matches || err != nil
	})
}

// isIgnored reports whether git's rules keep the search from the file. Those of ripgrep's own could bring it back.
func (e exposure) isIgnored() bool {
	repository, isInGit := gitlayout.Find(path.Dir(e.file()))
	for _, own := range []string{"/.ignore", "/.rgignore"} {
		if strings.Contains("\n"+files.ReadStart(repository.Top+own, gitlayout.LargestConfig), "\n!") {
			return false
		}
	}
	return isInGit && repository.Excludes(os.Getenv).Ignores(e.file(), e.dir)
}

// matchesIn reports whether the search's pattern may match in a file, as text or as an expression.
func (t tool) matchesIn(file string, input jsonobject.Object) bool {
	const largest = 1 << 20
	var pattern string
	_ = input.Text(t.Search.Pattern, &pattern) // without one, everything matches
	text := files.ReadLinked(file, largest)
	expression, err := regexp.Compile("(?im)" + regexp.QuoteMeta(pattern) + "|" + pattern)
	return text != "" && (err != nil || len(text) == largest || expression.MatchString(strings.ReplaceAll(text, "\r\n", "\n")))
}
