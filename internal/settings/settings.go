// Package settings is the result of the deprecated Policy.Settings. Its import
// path and its shape are part of the released API, so neither may change.
// Nothing in shellguard reads it.
package settings

import (
	"slices"
	"time"

	"github.com/shellguard/shellguard/internal/config"
	"github.com/shellguard/shellguard/internal/state"
)

// Settings is a copy of the policy in force.
type Settings struct {
	Shell     Shell
	Confine   Confine
	Audit     Audit
	Workspace *Workspace // nil without the section
	Gate      Gate
	Sources   []Source
	state.Place

	config    *config.Config
	protected []string
}

// These types have a field for each key that the first release had.
type (
	// A Source is a policy file or a preset.
	Source struct{ File, Preset, Role string }
	// Shell is [tools.shell].
	Shell struct {
		Preset, OnUnlisted, OnUnresolved                                     string
		AllowlistEnabled, AllowEnvPrefix, ExpandPaths, AllowUnquotedHeredocs bool
		AllowedPaths, ReadOnlyPaths, ExecutablePaths, NoExecFiles            []Path
		DeniedPaths                                                          []Pattern
		AllowedCommands                                                      []Command
		Rules                                                                []Rule
	}
	// A Rule is one [[tools.shell.rules]].
	Rule struct {
		Command, Decision, Reason string
		Match, NotMatch           []string
	}
	// A Command is an entry of allowed_commands.
	Command string
	// A Path is an entry as written, and with its template expanded.
	Path struct{ Entry, Name string }
	// A Pattern is an entry of denied_paths.
	Pattern struct {
		Path
		Glob   string
		Except bool
		Group  int
	}
	// Confine is [confine].
	Confine struct {
		Mode                                     string
		Namespaces, Network, OnlyAllowedCommands bool
		Readable, Writable                       []Path
	}
	// Audit is [audit].
	Audit struct {
		Enabled bool
		Path    Path
	}
	// Workspace is [workspace].
	Workspace struct {
		Root, Report                               Path
		Mode                                       string
		Allow, Deny, Ignore, NoExec                []string
		AllowNewFiles, NoDefaultIgnore, LockParent bool
		Timeout                                    time.Duration
	}
	// Gate is [gate].
	Gate struct {
		CodeExecution   string
		Keywords, Tools map[string][]string
	}
)

func (p Path) String() string { return p.Name }

// NoExecFiles returns no_exec_files, the no_exec of [workspace], and those of an enclosing guard.
func (s *Settings) NoExecFiles() []Path { return paths(s.config.AllNoExec()) }

// ProtectedPaths returns the guard's own files.
func (s *Settings) ProtectedPaths() []string { return slices.Clone(s.protected) }

// WorkspaceRoot returns the folder that [workspace] guards.
func (s *Settings) WorkspaceRoot() string { return s.config.WorkspaceDir() }

// Fingerprint identifies the files and presets that the policy came from.
func (s *Settings) Fingerprint() string { return s.config.Fingerprint() }

// StateDir returns shellguard's state directory.
func (s *Settings) StateDir() (string, error) { return s.Place.StateDir(), nil }
