package gitlayout

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shellguard/shellguard/internal/base/files"
)

// IgnoreFile is the name of a folder's own ignore rules.
const IgnoreFile = ".gitignore"

// IsIgnoreFile reports whether git reads ignore rules from a path by default.
func IsIgnoreFile(file string) bool {
	return path.Base(file) == IgnoreFile || strings.HasSuffix(file, "/info/exclude") || strings.HasSuffix(file, "/git/ignore")
}

// Excludes are the ignore rules in force at one place in a work tree; see gitignore(5).
type Excludes struct {
	top         string
	ignoresCase bool
	// rules are in rising order of precedence.
	rules []ignoreRule
}

type ignoreRule struct {
	// dir is the folder that the glob is relative to. Unless it is anchored, it matches a name at any depth.
	dir, glob                          string
	isAnchored, isException, isForDirs bool
}

// Excludes returns the user's and the repository's rules for the whole work tree.
func (r Repository) Excludes(getenv func(string) string) Excludes {
	e, usersFile := Excludes{top: r.Top}, settingsDir(getenv)+"/ignore"
	for _, setting := range r.settings(getenv) {
		switch setting.Key {
		case "core.excludesfile":
			usersFile = ConfigPath(setting.Value, r.Top, getenv("HOME"))
		case "core.ignorecase":
			e.ignoresCase = setting.Value == "true"
		}
	}
	return e.with(r.Top, files.ReadLinked(usersFile, LargestConfig)).with(r.Top, files.ReadLinked(r.CommonDir+"/info/exclude", LargestConfig))
}

func settingsDir(getenv func(string) string) string {
	return cmp.Or(getenv("XDG_CONFIG_HOME"), getenv("HOME")+"/.config") + "/git"
}

// settings returns the user's and then the repository's.
func (r Repository) settings(getenv func(string) string) (all []Setting) {
	configs := []string{settingsDir(getenv) + "/config", getenv("HOME") + "/.gitconfig"}
	if global := getenv("GIT_CONFIG_GLOBAL"); global != "" {
		configs = []string{global}
	}
	for _, config := range append(configs, r.CommonDir+"/config", r.GitDir+"/config.worktree") {
		all = append(all, readConfig(config, getenv("HOME"), 0)...)
	}
	return all
}

// readConfig returns a file's settings, with those that it includes unconditionally.
func readConfig(file, home string, depth int) (settings []Setting) {
	const deepest = 3
	for _, setting := range ParseConfig(files.ReadLinked(file, LargestConfig)) {
		settings = append(settings, setting)
		if setting.Key == "include.path" && depth < deepest {
			settings = append(settings, readConfig(ConfigPath(setting.Value, path.Dir(file), home), home, depth+1)...)
		}
	}
	return settings
}

// ConfigPath returns the file that a setting in a directory names.
func ConfigPath(value, dir, home string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return home + "/" + rest
	}
	if path.IsAbs(value) {
		return value
	}
	return dir + "/" + value
}

// IgnoresAll reports whether git ignores all that a folder beneath the top holds, unless it is tracked.
func (e Excludes) IgnoresAll(folder string) bool {
	dir := e.top
	for name := range strings.SplitSeq(strings.TrimPrefix(folder, e.top+"/"), "/") {
		e = e.inside(dir)
		if dir += "/" + name; e.match(dir, true) { // git does not look inside, so no exception there counts
			return true
		}
	}
	e = e.inside(dir)
	entries, err := os.ReadDir(dir)
	isShown := func(entry os.DirEntry) bool { return !e.match(dir+"/"+entry.Name(), entry.IsDir()) }
	return err == nil && !slices.ContainsFunc(entries, isShown)
}

// Ignores reports whether a walk that starts at a folder, and obeys the rules, passes a file over.
func (e Excludes) Ignores(file, start string) bool {
	at := e.top
	for name := range strings.SplitSeq(strings.TrimPrefix(file, e.top+"/"), "/") {
		e = e.inside(at)
		if at += "/" + name; len(at) > len(start) && e.match(at, at != file) {
			return true
		}
	}
	return false
}

func (e Excludes) inside(dir string) Excludes {
	return e.with(dir, files.ReadStart(dir+"/"+IgnoreFile, LargestConfig))
}

// with adds the rules in the text of an ignore file.
func (e Excludes) with(dir, text string) Excludes {
	e.rules = slices.Clip(e.rules)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
		glob, rule.isException = strings.CutPrefix(glob, "!")
		glob, rule.isForDirs = strings.CutSuffix(glob, "/")
		rule.isAnchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") { // for git that is only what is inside
			glob += "/*"
		}
		rule.glob = e.fold(literalBraces.Replace(strings.TrimPrefix(glob, "/")))
		e.rules = append(e.rules, rule)
	}
	return e
}

var literalBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (e Excludes) fold(text string) string {
	if e.ignoresCase {
		return strings.ToLower(text)
	}
	return text
}

// match reports whether the rules ignore a path itself.
func (e Excludes) match(file string, isDir bool) bool {
	for _, rule := range slices.Backward(e.rules) {
		name := path.Base(file)
		if rule.isAnchored {
			name = file[len(rule.dir)+1:]
		}
		matches, _ := doublestar.Match(rule.glob, e.fold(name)) // a malformed rule matches nothing
		if strings.Contains(rule.glob, "[:") {                  // a named class is not understood, so assume that less is ignored
			matches = rule.isException
		}
		if matches && (isDir || !rule.isForDirs) {
			return !rule.isException
		}
	}
	return false
}

// Unignored returns the files beneath a directory that the rules do not ignore.
func (e Excludes) Unignored(dir string) (found []string) {
	e = e.inside(dir)
	entries, _ := os.ReadDir(dir) // one that cannot be read shows nothing
	for _, entry := range entries {
		switch file := dir + "/" + entry.Name(); {
		case entry.Name() == Name, e.match(file, entry.IsDir()):
		case entry.IsDir():
			found = append(found, e.Unignored(file)...)
		default:
			found = append(found, file)
		}
	}
	return found
}
