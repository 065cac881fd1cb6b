package survey

import (
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/config"
)

// Installed returns the user's toolchains, each by the name of its program, and what
// they need in the home directory. It starts no program.
func Installed(place dirs.Place) (names []string, needs []Need) {
	a := newAsker(place)
	for _, t := range tools {
		program := strings.Fields(t.programs)[0]
		isToolchain := t.pinned != "" || t.readable != "" || t.writable != ""
		if !isToolchain || t.caution != "" || a.find(program) == "" || slices.Contains(names, program) {
			continue
		}
		names = append(names, program)
		isCommand := func(n Need) bool { return n.Key == config.AllowedCommands }
		needs = append(needs, slices.DeleteFunc(t.needs(place, "your "+program), isCommand)...)
	}
	return names, needs
}
