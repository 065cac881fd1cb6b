package main

import (
	"os"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/harness"
	"github.com/shellguard/shellguard/internal/install"
)

func init() { examinations = append(examinations, examination{50, "Harnesses", examineHarnesses}) }

func examineHarnesses(d *checkup) {
	binary, _ := os.Executable() // only to know the hook by, if it has an unusual name
	for _, h := range harness.All {
		status := install.Examine(h, d.place, binary)
		if len(status.Installed) == 0 {
			d.say("%s: not installed", h.Name)
		}
		for _, found := range status.Installed {
			if len(found.Flags) > 0 {
				found.Path += ", with " + strings.Join(found.Flags, " ")
			}
			d.say("%s: installed in %s", h.Name, found.Path)
		}
		for _, custom := range status.Custom {
			d.say("%s: %s", h.Name, custom)
		}
		for _, unreadable := range status.Unreadable {
			d.say("%s: cannot read %s", h.Name, unreadable)
		}
		for _, problem := range slices.Concat(status.Problems, status.Switches) {
			d.problem("%s: %s", h.Name, problem)
		}
	}
}
