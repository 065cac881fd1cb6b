package credentials

import (
	"slices"
	"strings"
)

// StagingCommands are git's subcommands that can take untracked files.
var StagingCommands = []string{"add", "stage", "stash"}

// gitOptionsWithValue come before the subcommand, and take the next word.
var gitOptionsWithValue = []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}

// A Staging is a call of git that takes untracked files into the index, or into a stash.
type Staging struct {
	// Globals are the arguments before the subcommand, and Command is the rest.
	Globals, Command []string
	// Pathspecs is nil if the call may take files anywhere in the work tree.
	Pathspecs []string
	IsStash   bool
	// IsForced says that it takes ignored files too.
	IsForced bool
}

// ParseStaging reads git's arguments, and reports whether they are those of a [Staging].
func ParseStaging(args []string) (s Staging, ok bool) {
	at := 0
	for ; at < len(args) && strings.HasPrefix(args[at], "-"); at++ {
		if slices.Contains(gitOptionsWithValue, args[at]) {
			at++
		}
	}
	if at >= len(args) || !slices.Contains(StagingCommands, args[at]) {
		return s, false
	}
	s.Globals, s.Command, s.IsStash = args[:at], args[at:], args[at] == "stash"
	options, operands := splitOptions(args[at+1:])
	if s.IsStash {
		return s, hasOption(options, "u", "--include-untracked") && args[at+1] != "show"
	}
	s.IsForced = hasOption(options, "f", "--force")
	if !hasOption(options, "", "--pathspec-from-file") {
		s.Pathspecs = operands
	}
	return s, !hasOption(options, "u", "--update")
}

func splitOptions(args []string) (options, operands []string) {
	for i, arg := range args {
		switch {
		case arg == "--":
			return options, append(operands, args[i+1:]...)
		case strings.HasPrefix(arg, "-") && arg != "-":
			options = append(options, arg)
		default:
			operands = append(operands, arg)
		}
	}
	return options, operands
}

// hasOption finds a letter in a cluster too, and a long option by any abbreviation.
func hasOption(options []string, letter, long string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		if name, _, _ := strings.Cut(option, "="); strings.HasPrefix(name, "--") {
			return strings.HasPrefix(long, name)
		}
		return strings.ContainsAny(option, letter)
	})
}
