// Package dirs finds the directories that shellguard works with: the current one,
// the home directory, and its own under the XDG directories.
package dirs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/pathcheck"
)

// A Place is where shellguard was started, and as whom.
type Place struct {
	Dir  string   // the runtime directory, without links
	Env  []string // as os.Environ
	Home string
}

// NewPlace returns the place with the given directory and environment, or
// those of this process where they are empty. It fails without a home
// directory, since the user's policy could not be found.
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
	if err != nil {
		return Place{}, err
	}
	p := Place{Dir: resolved, Env: slices.Clone(env)}
	p.Home, err = Home(p.Getenv)
	return p, err
}

// LookupEnv is os.LookupEnv for the place.
func (p Place) LookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(p.Env) {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:], true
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

// ConfigHome returns $XDG_CONFIG_HOME or its default.
func (p Place) ConfigHome() string { return p.xdg("XDG_CONFIG_HOME", ".config") }

// ConfigDir returns shellguard's own directory there. It may not exist yet.
func (p Place) ConfigDir() string { return p.ConfigHome() + "/shellguard" }

// DataHome returns $XDG_DATA_HOME, or its default.
func (p Place) DataHome() string { return p.xdg("XDG_DATA_HOME", ".local/share") }

// StateDir returns shellguard's own directory under $XDG_STATE_HOME. It may not exist yet.
func (p Place) StateDir() string { return p.xdg("XDG_STATE_HOME", ".local/state") + "/shellguard" }

// TrustDir returns the directory of the trust records.
func (p Place) TrustDir() string { return p.StateDir() + "/trust" }

func (p Place) xdg(variable, fallback string) string {
	if dir := p.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(p.Home, fallback)
}
