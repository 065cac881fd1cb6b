package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/workspace"
	"github.com/shellguard/shellguard/templates"
)

// Workspace is [workspace]. Its keys are the flags of "shellguard guard".
type Workspace struct {
	Root            Path     `key:"root"`
	Mode            string   `key:"mode" oneof:"strict restricted open"`
	Allow           []string `key:"allow"`
	Deny            []string `key:"deny"`
	AllowNewFiles   bool     `key:"allow_new_files"`
	Ignore          []string `key:"ignore"`
	NoDefaultIgnore bool     `key:"no_default_ignore"`
	NoExec          []string `key:"no_exec"`
	LockParent      bool     `key:"lock_parent"`
	Timeout         Duration `key:"timeout"`
	Report          Path     `key:"report"`
}

func (w *Workspace) validate() error { return w.Rules().Validate() }

// Rules returns what the section permits.
func (w *Workspace) Rules() workspace.Rules {
	ignore := w.Ignore
	if !w.NoDefaultIgnore {
		ignore = slices.Concat(workspace.DefaultIgnore, ignore)
	}
	return workspace.Rules{
		Mode: w.Mode, Allow: w.Allow, Deny: w.Deny, AllowNewFiles: w.AllowNewFiles,
		Ignore: ignore, NoExec: w.NoExec, LockParent: w.LockParent,
	}
}

// WorkspaceRoot returns the folder that [workspace] guards: its root, else that
// of a project file, so that its patterns mean the same from a subdirectory,
// else the runtime directory.
func (s *Settings) WorkspaceRoot() string {
	if s.Workspace != nil && s.Workspace.Root.Name != "" {
		return s.Workspace.Root.Name
	}
	for _, source := range s.Sources {
		if source.Role == "project" {
			return filepath.Dir(source.File)
		}
	}
	return s.Dir
}

// WorkspaceStore returns the store of snapshots and runs.
func (p Place) WorkspaceStore() (*workspace.Store, error) {
	state, err := p.StateDir()
	return &workspace.Store{StateDir: state, Enclosing: p.Getenv(workspace.Variable)}, err
}

// A Duration is written as "30s" or "5m".
type Duration time.Duration

func (d *Duration) set(text string, _ templates.Values) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return fmt.Errorf("%q is not a duration such as 30s or 5m", text)
	}
	*d = Duration(duration)
	return nil
}
