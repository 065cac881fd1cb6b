package settings

import (
	"path/filepath"
	"slices"
	"strings"
)

// NoExecVariable is how "shellguard guard" tells the hooks and runs beneath it
// which files not to run: absolute paths, one a line.
const NoExecVariable = "SHELLGUARD_NO_EXEC"

// NoExecFiles returns no_exec_files, the no_exec of [workspace], and those of an enclosing guard.
func (s *Settings) NoExecFiles() []Path {
	files := slices.Clip(s.Shell.NoExecFiles)
	if s.Workspace != nil {
		for _, entry := range s.Workspace.NoExec {
			name := entry
			if !filepath.IsAbs(name) {
				name = s.WorkspaceRoot() + "/" + name
			}
			files = append(files, Path{Entry: entry, Name: name})
		}
	}
	for name := range strings.SplitSeq(s.Getenv(NoExecVariable), "\n") {
		if filepath.IsAbs(name) {
			files = append(files, Path{Entry: name, Name: name})
		}
	}
	return files
}
