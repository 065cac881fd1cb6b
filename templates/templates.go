// Package templates resolves the entries of a policy's path lists, such as
// "{{flow.dir}}/scripts", "~/.cache" or "build", to absolute paths.
package templates

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
)

// Values are what the templates stand for.
type Values struct {
	FlowDir    string // {{flow.dir}}, and the base of relative entries
	RuntimeDir string // {{runtime.cwd}}
	// Getenv supplies HOME, PATH, TMPDIR, VIRTUAL_ENV and CONDA_PREFIX.
	// The default is os.Getenv. Without HOME, "~" is the account's home directory.
	Getenv func(name string) string
	// ProjectRoot is {{project.root}}. If it is empty, an entry with that grants nothing.
	ProjectRoot string
}

const names = "flow.dir, project.root, runtime.cwd, runtime.python, runtime.venv and runtime.tmp"

// Expand splits entry into the absolute directory that it starts from and the
// rest, as written. The base is empty when the entry grants nothing, as
// {{runtime.venv}} does outside a virtual environment. Neither part is cleaned,
// since ".." after a symlink is not a matter of text.
func (v Values) Expand(entry string) (base, rest string, err error) {
	base, rest, err = v.cutBase(entry)
	if err == nil && holdsPartOfTemplate(rest) {
		err = errors.New("a template must be whole, and stand at the start of the entry")
	}
	return base, strings.TrimLeft(rest, "/"), err
}

func holdsPartOfTemplate(text string) bool {
	opens := strings.Contains(text, "{{") || strings.Contains(text, "<<")
	return opens || strings.Contains(text, ">>") || strings.Count(text, "}") > strings.Count(text, "{")
}

func (v Values) cutBase(entry string) (base, rest string, err error) {
	switch {
	case entry == "":
		return "", "", errors.New("the entry is empty")
	case strings.HasPrefix(entry, "{{"):
		return v.cutTemplate(entry[2:], "}}")
	case strings.HasPrefix(entry, "<<"):
		return v.cutTemplate(entry[2:], ">>")
	case entry == "~" || strings.HasPrefix(entry, "~/"):
		dir, err := dirs.Home(v.getenv)
		return dir, entry[1:], err
	case entry[0] == '~':
		return "", "", errors.New("~user is not expanded; write the absolute path")
	case entry[0] == '/':
		return "/", entry, nil
	}
	return v.FlowDir, entry, nil
}

func (v Values) cutTemplate(text, closer string) (base, rest string, err error) {
	name, rest, closed := strings.Cut(text, closer)
	if !closed {
		return "", "", fmt.Errorf("the template is not closed with %s", closer)
	}
	if rest != "" && rest[0] != '/' {
		return "", "", errors.New("only a /suffix may follow a template")
	}
	switch name {
	case "flow.dir":
		base = v.FlowDir
	case "project.root":
		base = v.ProjectRoot
	case "runtime.cwd":
		base = v.RuntimeDir
	case "runtime.python":
		base = v.Python()
	case "runtime.venv":
		base = v.venv()
	case "runtime.tmp":
		if base = v.dir("TMPDIR"); base == "" {
			base = "/tmp"
		}
	default:
		return "", "", fmt.Errorf("unknown template %q; there are %s, written without spaces", name, names)
	}
	return base, rest, nil
}

// Python returns the path of {{runtime.python}}, or "" if there is none.
// It looks at files and starts nothing.
func (v Values) Python() string {
	if venv := v.venv(); venv != "" {
		return venv + "/bin/python"
	}
	for _, name := range []string{"python3", "python"} {
		for _, dir := range filepath.SplitList(v.getenv("PATH")) {
			info, err := os.Stat(dir + "/" + name)
			if err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return dir + "/" + name
			}
		}
	}
	return ""
}

func (v Values) venv() string {
	if dir := v.dir("VIRTUAL_ENV"); dir != "" {
		return dir
	}
	return v.dir("CONDA_PREFIX")
}

func (v Values) getenv(name string) string {
	if v.Getenv == nil {
		return os.Getenv(name)
	}
	return v.Getenv(name)
}

func (v Values) dir(variable string) string {
	dir := v.getenv(variable)
	if dir == "" || filepath.IsAbs(dir) {
		return dir
	}
	return v.RuntimeDir + "/" + dir
}
