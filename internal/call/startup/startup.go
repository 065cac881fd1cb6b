// Package startup reads what a harness runs before each command: the snapshot of the
// user's shell, and the text that sets the session's environment. Either can lead to
// code that the agent writes, so this package runs nothing. It takes out the plain
// exports, which the policy must know, and leaves the rest to the command's own shell.
package startup

import (
	"os"
	"strings"
)

// Variable carries the session's text to "shellguard run". It may hold secrets, which an argument would show.
const Variable = "SHELLGUARD_BEFORE"

// A Startup is how a harness sets its shell up.
type Startup struct {
	// Snapshot defines the user's functions and aliases.
	Snapshot string
	// Exports are the variables that are known without running anything.
	Exports map[string]string
	// Script is the rest of the session's text, for a shell that has inherited Exports.
	Script string
	// RunsCode says that Script has more in it than the harness's own tidying.
	RunsCode bool
}

// Read takes a snapshot's file, which may be missing, and the session's text, whose last line is the harness's own.
func Read(snapshotFile, session string, environ []string) (Startup, error) {
	snapshot, _ := os.ReadFile(snapshotFile) // the harness too goes on without it
	s := Startup{Snapshot: string(snapshot), Exports: map[string]string{}}
	// A snapshot's PATH that cannot be read leaves the harness's own.
	_, _, _ = s.takeExports(lastLineWith("export PATH=", s.Snapshot), environ)
	var err error
	s.Script, s.RunsCode, err = s.takeExports(session, environ)
	return s, err
}

// ExpandAliases returns a command as the shell would read it, so that what is judged is what runs.
func (s Startup) ExpandAliases(command string) string {
	return expandAliases(command, aliasesIn(s.Snapshot))
}

func lastLineWith(prefix, text string) (last string) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			last = line
		}
	}
	return last
}
