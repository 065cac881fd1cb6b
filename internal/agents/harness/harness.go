// Package harness holds what shellguard knows about each agent harness: how its
// hook is called and answered, how the hook is installed, and how its own
// permissions are read. Each harness is one [Harness], in the files that bear
// its name. Packages hook, install and importer work from those values alone.
//
// Where a harness keeps its files is in package harnessfiles, since the policy protects them.
package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/agents/export"
	"github.com/shellguard/shellguard/internal/agents/importer"
	"github.com/shellguard/shellguard/internal/base/harnessfiles"
)

// All are the supported harnesses.
var All = []*Harness{&Claude, &Codex, &Gemini, &Qwen, &OpenCode, &Copilot, &Cursor}

// A Harness is a program that runs an agent's tools.
type Harness struct {
	*harnessfiles.Files
	Title string
	// OtherProgram starts it, as well as the program that has its name.
	OtherProgram string
	// ShellVariable chooses its shell, in place of $SHELL.
	ShellVariable string

	Abilities
	Protocol
	Layout Layout
	// Prefix is nil if only a hook's answer can wrap a command.
	Prefix *Prefix
	// Sandbox is nil if the harness has none that can stand in for shellguard's.
	Sandbox *export.Format
	// Permissions is the zero value if they cannot be imported.
	Permissions importer.Format
}

// Abilities are what a harness does with an answer, beyond a denial.
type Abilities struct {
	Asks     bool // never runs an ask without the user's consent
	Approves bool // skips its own prompt after an allow
	Rewrites bool // runs a changed command
	Replaces bool // shows the model a changed result
	// RewriteUnproven says that Rewrites rests on documentation alone, so no
	// verdict may count on it.
	RewriteUnproven bool
	KeepsDir        bool // a cd lasts into the next call
}

// Names lists the harnesses as "claude|codex|...".
func Names() string { return strings.Join(NamesWhere(func(*Harness) bool { return true }), "|") }

// NamesWhere lists the harnesses that meet a condition.
func NamesWhere(meets func(*Harness) bool) (names []string) {
	for _, h := range All {
		if meets(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

// Named returns the harness that the command line calls name.
func Named(name string) (*Harness, error) {
	i := slices.IndexFunc(All, func(h *Harness) bool { return h.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no harness %q; name one of %s", name, Names())
	}
	return All[i], nil
}
