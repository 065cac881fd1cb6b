package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// A Place is where shellguard was started.
type Place struct {
	Dir string   // the runtime directory, without links
	Env []string // as os.Environ
}

// NewPlace returns the place with the given directory and environment, or
// those of this process where they are empty.
func NewPlace(dir string, env []string) (Place, error) {
	if env == nil {
		env = os.Environ()
	}
	if !filepath.IsAbs(dir) {
		current, err := os.Getwd()
		if err != nil {
			return Place{}, fmt.Errorf("the current directory cannot be found: %w", err)
		}
		dir = current + "/" + dir
	}
	resolved, err := pathcheck.Resolve("/", dir)
	return Place{resolved, env}, err
}

// LookupEnv is os.LookupEnv for the place.
func (p Place) LookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(p.Env) {
		if len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Getenv is os.Getenv for the place.
func (p Place) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// Abs makes name absolute without cleaning it.
func (p Place) Abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(p.Dir, "/") + "/" + name
}

// ConfigHome returns $XDG_CONFIG_HOME or its default, or "" if there is no home.
func (p Place) ConfigHome() string { return p.xdg("XDG_CONFIG_HOME", ".config") }

// ErrNoState says that there is nowhere to keep trust records, logs and snapshots.
var ErrNoState = errors.New("neither XDG_STATE_HOME nor HOME is set, so shellguard has no state directory")

// StateDir returns shellguard's own directory under $XDG_STATE_HOME. It may not exist yet.
func (p Place) StateDir() (string, error) {
	home := p.xdg("XDG_STATE_HOME", ".local/state")
	if home == "" {
		return "", ErrNoState
	}
	return home + "/shellguard", nil
}

func (p Place) xdg(variable, fallback string) string {
	if dir := p.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	if home := p.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, fallback)
	}
	return ""
}
