package survey

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/config"
)

// Installed returns the user's toolchains, each by the name of its program, and what
// they need in the home directory. It starts no program.
func Installed(place dirs.Place) (names []string, needs []Need) {
	a := newAsker(place)
	for _, t := range toolchains.Tools() {
		program := strings.Fields(t.Programs)[0]
		isToolchain := t.Pinned != "" || t.Readable != "" || t.Writable != ""
		if !isToolchain || t.Caution != "" || a.find(program) == "" || slices.Contains(names, program) {
			continue
		}
		names = append(names, program)
		isCommand := func(n Need) bool { return n.Key == config.AllowedCommands }
		needs = append(needs, slices.DeleteFunc(needsOf(t, place, "your "+program), isCommand)...)
	}
	return names, needs
}
