package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// A toolFolder is a kind of folder that a tool fills, and can fill again. Its lists are separated by spaces.
type toolFolder struct {
	// names are what it may be called. A final * stands for any ending.
	names string
	// markers are paths from the folder. Any one of them is evidence that it is the tool's.
	markers string
	// onlyEnding, instead, is how the name of every file in it ends. Such a folder needs no ignore rule.
	onlyEnding string
	// packages are globs for the folders in it that dependencies are installed in.
	packages string
}

// toolFolders is searched in order.
var toolFolders = []toolFolder{
	{names: "node_modules", markers: "../package.json .package-lock.json .modules.yaml .yarn-integrity", packages: ". @*"},
	{names: "bower_components", markers: "../bower.json", packages: "."},
	{names: ".next .nuxt .svelte-kit .turbo .parcel-cache", markers: "../package.json"},
	{names: ".venv* venv* .env env", markers: "pyvenv.cfg", packages: "lib/*/site-packages"},
	{names: ".tox", markers: "../tox.ini ../pyproject.toml ../setup.cfg"},
	{names: bytecodeDir, onlyEnding: ".pyc"},
	{names: ".pytest_cache .mypy_cache .ruff_cache .tox .cache target build out", markers: "CACHEDIR.TAG"},
	// People run programs in a CMake build folder, and keep the results there. So only these parts of it are left out.
	{names: "CMakeFiles", markers: "../CMakeCache.txt ../cmake_install.cmake"},
	{names: "target", markers: "../pom.xml ../Cargo.toml ../build.sbt"},
	{names: ".gradle build", markers: "../build.gradle ../build.gradle.kts"},
	{names: ".gradle", markers: "../settings.gradle ../settings.gradle.kts"},
	{names: "_build", markers: "../mix.exs ../rebar.config ../dune-project"},
	{names: ".build", markers: "../Package.swift"},
	{names: "DerivedData", markers: "ModuleCache.noindex"},
	{names: "Pods", markers: "../Podfile", packages: "."},
}

var toolFolderNames = func() (names []string) {
	for _, kind := range toolFolders {
		names = append(names, strings.Fields(kind.names)...)
	}
	return names
}()

func isAmong(names []string, name string) bool {
	return slices.ContainsFunc(names, func(known string) bool {
		start, hasAnyEnding := strings.CutSuffix(known, "*")
		return name == known || hasAnyEnding && strings.HasPrefix(name, start)
	})
}

// mayBeToolFolder goes by the name alone. Inside .git it means nothing, since a branch may be called build.
func mayBeToolFolder(dir, name string) bool {
	return isAmong(toolFolderNames, name) && gitlayout.EnclosingGitDir(dir) == ""
}

// toolFolderAt returns the kind of folder that there is evidence for.
func toolFolderAt(dir string) (kind toolFolder, found bool) {
	for _, kind := range toolFolders {
		if isAmong(strings.Fields(kind.names), path.Base(dir)) && kind.hasEvidence(dir) {
			return kind, true
		}
	}
	return toolFolder{}, false
}

func (k toolFolder) hasEvidence(dir string) bool {
	if k.onlyEnding == "" {
		return slices.ContainsFunc(strings.Fields(k.markers), func(marker string) bool { return exists(path.Join(dir, marker)) })
	}
	entries, err := os.ReadDir(dir)
	isOther := func(e fs.DirEntry) bool { return !e.Type().IsRegular() || !strings.HasSuffix(e.Name(), k.onlyEnding) }
	return err == nil && !slices.ContainsFunc(entries, isOther)
}

// IsEvidence reports whether writing a path could make a folder look as if a
// tool could rebuild it: it holds ignore rules, or is a marker that is not there yet.
func IsEvidence(file string) bool {
	for _, kind := range toolFolders {
		for marker := range strings.FieldsSeq(kind.markers) {
			if path.Base(marker) == path.Base(file) {
				return !exists(file)
			}
		}
	}
	return gitlayout.IsIgnoreFile(file)
}

// CanBeRebuilt reports whether a resolved path is, or lies in, a tool's folder
// beneath root, and has nothing to do with a repository or a mount there. It is
// for a verdict with no checkpoint, and knows nothing of earlier calls.
func CanBeRebuilt(root, file string, getenv func(string) string) bool {
	for dir := file; dir != root && pathcheck.Within(dir, root); dir = path.Dir(dir) {
		kind, found := toolFolderAt(dir)
		if !found || !mayBeToolFolder(path.Split(dir)) || !isFolder(nameOf(dir)) {
			continue
		}
		if repository, inGit := gitlayout.Find(path.Dir(dir)); inGit {
			isTracked := gitlayout.ReadIndex(repository.Top).MayTrackBeneath(dir[len(repository.Top)+1:])
			if isTracked || kind.onlyEnding == "" && !repository.Excludes(getenv).IgnoresAll(dir) {
				return false
			}
		}
		mounts := readMounts()
		repositories, err := repositoriesIn(nameOf(dir), mounts, new(deadline))
		overlaps := func(kept Name) bool {
			return pathcheck.Within(file, absolute(kept)) || pathcheck.Within(absolute(kept), file)
		}
		return err == nil && !slices.ContainsFunc(append(repositories, mounts.beneath(nameOf(root))...), overlaps)
	}
	return false
}

// repositoriesIn returns the outermost repositories at or beneath a folder, bare
// or not, and the folders that cannot be read and so may hold one. It enters no mount.
func repositoriesIn(folder Name, mounts mountPoints, limit *deadline) (found []Name, err error) {
	if limit.passed() {
		return nil, errTimeUp
	}
	entries, err := os.ReadDir(absolute(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	isBare := has("HEAD") && has("objects") && has("refs")
	if err != nil || isBare || has(gitlayout.Name) || has(".hg") || has(".jj") || has(".svn") {
		return []Name{folder}, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && !mounts.has(string(folder), entry.Name()) {
			inner, err := repositoriesIn(folder+"/"+Name(entry.Name()), mounts, limit)
			if err != nil {
				return nil, err
			}
			found = append(found, inner...)
		}
	}
	return found, nil
}

func isFolder(path Name) bool {
	info, err := os.Lstat(absolute(path))
	return err == nil && info.IsDir()
}

// beneath returns those of the paths that lie inside a folder.
func beneath(folder Name, paths []Name) []Name {
	return slices.DeleteFunc(slices.Clone(paths), func(path Name) bool { return !strings.HasPrefix(string(path), string(folder)+"/") })
}
