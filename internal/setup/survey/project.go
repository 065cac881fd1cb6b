package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/pathcheck"
)

// Project returns what the project in the runtime directory needs. It starts no program.
func Project(place dirs.Place) (needs []Need) {
	top, ok := projectTop(place)
	if !ok {
		return nil
	}
	files := listFiles(place.Dir, top)
	pinned := pinnedTools(files)
	for _, t := range toolchains.Tools() {
		if why := evidence(t, files, pinned); why != "" {
			needs = append(needs, needsOf(t, place, why)...)
		}
	}
	return slices.Concat(needs, remotes(top), namedHosts(top))
}

// projectTop returns the repository's top, or else the directory. The home directory is no project.
func projectTop(place dirs.Place) (string, bool) {
	home := new(config.Resolver).Resolve(place.Home)
	if repository, ok := gitlayout.Find(place.Dir); ok && !pathcheck.Within(home, repository.Top) {
		return repository.Top, true
	}
	return place.Dir, !pathcheck.Within(home, place.Dir)
}

// A listing has the paths of a project's files, by their base names.
type listing map[string][]string

// listFiles looks deep enough for a monorepo's "services/api/go.mod", and follows no link to a folder.
func listFiles(dir, top string) listing {
	const depth, mostFolders = 2, 500
	files, visited := listing{}, 0
	list := func(folder string) (below []string) {
		entries, _ := os.ReadDir(folder) // what cannot be read needs nothing
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			files[entry.Name()] = append(files[entry.Name()], path)
			if entry.IsDir() && isOwnCode(entry.Name()) {
				below = append(below, path)
			}
		}
		return below
	}
	level := []string{dir}
	for range depth + 1 {
		var next []string
		for _, folder := range level[:min(len(level), mostFolders-visited)] {
			next = append(next, list(folder)...)
			visited++
		}
		level = next
	}
	if top != dir {
		list(top)
	}
	return files
}

func isOwnCode(folder string) bool {
	others := "node_modules vendor third_party deps venv target build dist testdata fixtures examples"
	return !strings.HasPrefix(folder, ".") && !slices.Contains(strings.Fields(others), folder)
}

// read returns the text of a regular file of modest size, or "".
func read(path string) string {
	content, _ := config.ReadProjectFile(path)
	text, _ := files.DecodeText(content)
	return string(text)
}

// evidence returns the file that calls for the tool, as the table spells it, or "".
func evidence(t toolchains.Tool, files listing, pinned map[string]string) string {
	for marker := range strings.FieldsSeq(t.Files) {
		pattern, text, _ := strings.Cut(marker, ":")
		hasText := func(path string) bool { return text == "" || strings.Contains(read(path), text) }
		for name, paths := range files {
			if matches, _ := filepath.Match(pattern, name); matches && slices.ContainsFunc(paths, hasText) {
				return pattern
			}
		}
	}
	for name := range strings.FieldsSeq(t.Pinned) {
		if file := pinned[name]; file != "" {
			return file
		}
	}
	return ""
}

func needsOf(t toolchains.Tool, place dirs.Place, why string) (needs []Need) {
	if t.Caution != "" {
		why += ", but " + t.Caution
	}
	for program := range strings.FieldsSeq(t.Programs) {
		needs = append(needs, Need{Key: config.AllowedCommands, Value: program, Why: why, Suggested: t.Caution != ""})
	}
	inHome := func(key config.Key, names string) {
		for name := range strings.FieldsSeq(names) {
			if _, err := os.Stat(filepath.Join(place.Home, name)); err == nil {
				needs = append(needs, Need{Key: key, Value: "~/" + name, Why: why})
			}
		}
	}
	inHome(config.Readable, t.Readable)
	inHome(config.Writable, t.Writable)
	return needs
}

// pinnedTools returns the tools that version managers' files name, each with that file's name.
func pinnedTools(files listing) map[string]string {
	pinned := map[string]string{}
	for _, file := range toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.VersionFile { return e.VersionFiles }) {
		for _, path := range files[file.Name] {
			for _, name := range file.Pinned(read(path)) {
				pinned[name] = file.Name
			}
		}
	}
	return pinned
}

// mostHosts bounds what one file can put before the user.
const mostHosts = 8

// remotes reads the repository's own configuration, which a clone does not bring along.
func remotes(top string) (needs []Need) {
	repository, ok := gitlayout.At(top)
	if !ok || repository.CommonDir == "" {
		return nil
	}
	for _, setting := range gitlayout.ParseConfig(read(repository.CommonDir + "/config")) {
		if setting.Key == "remote.url" || setting.Key == "remote.pushurl" {
			needs = append(needs, hostNeed(setting.Value, "a git remote")...)
		}
	}
	return needs[:min(len(needs), mostHosts)]
}

// namedHosts are chosen by whoever wrote the project, and could be where its scripts send data.
func namedHosts(top string) (needs []Need) {
	for _, setting := range gitlayout.ParseConfig(read(top + "/.gitmodules")) {
		if setting.Key == "submodule.url" {
			needs = append(needs, hostNeed(setting.Value, "named by the project's .gitmodules")...)
		}
	}
	for _, file := range toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.RegistryFile { return e.RegistryFiles }) {
		for _, url := range file.URLs(read, top+"/"+file.Name) {
			needs = append(needs, hostNeed(url, "named by the project's "+file.Name)...)
		}
	}
	var distinct []Need
	for _, need := range needs {
		if len(distinct) < mostHosts && !slices.Contains(distinct, need) {
			distinct = append(distinct, need)
		}
	}
	return suggested(distinct)
}
