package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// GuardsWorkspace reports whether there is a [workspace] section.
func (c *Config) GuardsWorkspace() bool { return c.Text(WorkspaceMode) != "" }

// WorkspaceDir returns the folder that [workspace] guards: its root, else that
// of a project file, so that its patterns mean the same from a subdirectory,
// else the runtime directory.
func (c *Config) WorkspaceDir() string {
	if root := c.Value(WorkspaceRoot).Path; root != "" {
		return root
	}
	if project := c.Source(FromProject); project != nil {
		return filepath.Dir(project.File)
	}
	return c.Dir
}

// NoExecVariable is how "shellguard guard" tells the hooks and runs beneath it
// which files not to run: absolute paths, one a line.
const NoExecVariable = "SHELLGUARD_NO_EXEC"

// AllNoExec returns no_exec_files, the no_exec of [workspace], and those of an enclosing guard.
func (c *Config) AllNoExec() []*Entry {
	entries := c.List(NoExecFiles)
	for _, written := range c.List(WorkspaceNoExec) {
		e := *written
		e.Path = e.Text
		if !filepath.IsAbs(e.Text) {
			e.Path = c.WorkspaceDir() + "/" + e.Text
		}
		entries = append(entries, &e)
	}
	for name := range strings.SplitSeq(c.Getenv(NoExecVariable), "\n") {
		if filepath.IsAbs(name) {
			origin := Origin{Source: &Source{Role: NoExecVariable}}
			entries = append(entries, &Entry{Key: NoExecFiles, Text: name, Path: name, Origin: origin})
		}
	}
	return entries
}

// checkWorkspace refuses a section that does not say one clear thing. A version
// 2 file may leave the mode to another file.
func (d decoder) checkWorkspace() error {
	if !slices.Contains(d.tables, "workspace") {
		return nil
	}
	own := &Config{entries: d.entries}
	if d.version > 1 && !own.GuardsWorkspace() {
		return nil
	}
	if err := checkWorkspaceMode(own.Text(WorkspaceMode), own); err != nil {
		return d.errorAt(address{"workspace"}, err)
	}
	return nil
}

var errNoMode = errors.New("a mode is needed: strict, restricted or open")

func checkWorkspaceMode(mode string, c *Config) error {
	allows, denies := c.Limits(WorkspaceAllow), len(c.List(WorkspaceDeny)) > 0
	switch {
	case mode == "":
		return errNoMode
	case mode == "restricted" && !allows && !denies:
		return errors.New("restricted mode needs something to allow or to deny; strict mode permits nothing, and open mode everything")
	case mode != "restricted" && allows:
		return fmt.Errorf("%s mode has no use for allow; use restricted mode", mode)
	case mode == "open" && denies:
		return errors.New("open mode has no use for deny; use restricted mode")
	}
	return nil
}

// checkMergedWorkspace refuses [workspace] keys for which no file has given a mode,
// and a root that would change the meaning of a lower file's denials.
func (c *Config) checkMergedWorkspace() error {
	root := c.Value(WorkspaceRoot).Origin.Source
	for _, e := range c.List(WorkspaceDeny) {
		if root != nil && slices.Index(c.Sources, e.Origin.Source) < slices.Index(c.Sources, root) {
			return c.Value(WorkspaceRoot).fault("this would move what %s denies; set the root there", e.Origin)
		}
	}
	for key := range keyCount {
		if key.table() == "workspace" && len(c.entries[key]) > 0 && !c.GuardsWorkspace() {
			return c.entries[key][0].fault("%w", errNoMode)
		}
	}
	return nil
}

// EffectiveWorkspaceMode returns the mode that the merged entries amount to.
// Files that are each clear can together say "open" and deny a path, or allow nothing.
func (c *Config) EffectiveWorkspaceMode() string {
	mode, limited := c.Text(WorkspaceMode), c.Limits(WorkspaceAllow)
	switch {
	case mode == "strict", limited && len(c.List(WorkspaceAllow)) == 0:
		return "strict"
	case limited, len(c.List(WorkspaceDeny)) > 0:
		return "restricted"
	}
	return "open"
}

// checkWorkspaceGlob refuses a glob that would silently match nothing.
func checkWorkspaceGlob(text string) error {
	var fault string
	switch {
	case text == "":
		fault = "is empty"
	case strings.HasPrefix(text, "{{"), strings.HasPrefix(text, "<<"), strings.HasPrefix(text, "~/"):
		fault = "is not expanded; write it relative to the root"
	case strings.HasPrefix(text, "!"):
		fault = `cannot be negated; write \! where that mark begins a name`
	case slices.Contains(strings.Split(text, "/"), ".."):
		fault = "has a .. in it; write it relative to the root"
	case !utf8.ValidString(text), !doublestar.ValidatePattern(text):
		fault = "is not a valid glob"
	default:
		return nil
	}
	return fmt.Errorf("the pattern %q %s", text, fault)
}

func checkWorkspaceFile(name string) error {
	if name == "" || strings.ContainsAny(name, "*\n") {
		return fmt.Errorf("%q is not the name of a file or directory not to run", name)
	}
	return nil
}
