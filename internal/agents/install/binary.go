package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/harness"
	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/gitlayout"
	"github.com/shellguard/shellguard/pathcheck"
)

// LastingPath returns the path by which a hook should call executable, which
// was started by the name started. A package manager's link outlasts the
// version that it leads to, but a link in the project is the agent's to change.
func LastingPath(executable, started string, place dirs.Place) (string, error) {
	resolved, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return "", err
	}
	project := projectRoot(place)
	for _, name := range []string{started, "shellguard"} {
		found, err := exec.LookPath(name)
		found = filepath.Clean(place.Abs(found))
		isLinkToBinary := err == nil && found != resolved && sameFile(found, resolved)
		if isLinkToBinary && !passesLinkIn(project, found) {
			return found, nil
		}
	}
	return resolved, nil
}

// projectRoot returns the repository that holds the directory, or else the
// directory. The home directory and those above it are no project.
func projectRoot(place dirs.Place) (root string) {
	home, _ := filepath.EvalSymlinks(place.Home)
	for dir := place.Dir; dir != "/" && !pathcheck.Within(home, dir); dir = filepath.Dir(dir) {
		if _, isTop := gitlayout.At(dir); isTop || root == "" {
			root = dir
		}
	}
	return root
}

// passesLinkIn reports whether the way to path may lead through a link inside dir.
func passesLinkIn(dir, path string) (passes bool) {
	_, err := pathcheck.View(func(step string) ([]pathcheck.Entry, error) {
		entry, err := pathcheck.Lstat(step)
		passes = passes || dir != "" && entry.Kind == pathcheck.Link && pathcheck.Within(step, dir)
		return []pathcheck.Entry{entry}, err
	}).Resolve("/", path, true)
	return passes || err != nil
}

// IsPresent reports whether the user has the harness: its program is on PATH,
// or its directory exists, as it does for one that runs inside an editor.
func IsPresent(h *harness.Harness, place dirs.Place) bool {
	for _, program := range []string{h.Name, h.OtherProgram} {
		if _, err := exec.LookPath(program); err == nil {
			return true
		}
	}
	info, err := os.Stat(h.Dir(place))
	return err == nil && info.IsDir()
}

// IsFleeting reports whether "go run" built a binary, which Go then deletes or leaves to its cache.
func IsFleeting(binary string) bool { return strings.Contains(binary, "/go-build") }
