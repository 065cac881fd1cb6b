package harness

import "github.com/shellguard/shellguard/internal/base/dirs"

// A Prefix is a program to which a harness hands each command once every hook
// has had its turn. What it confines, no other hook can let out again.
type Prefix struct {
	// Variable names the program, in the "env" of the user's settings.
	Variable string
	// SessionVariable tells the program which session calls it.
	SessionVariable string
	// ChooseCalls is a script for sh. By CallVariable, it sets shellguard_calls to a pattern that matches
	// a call of the shell tool, and not the hooks and servers that the program gets too.
	ChooseCalls, CallVariable string
	// Split takes the script of such a call apart.
	Split func(script string) (Script, error)
	// Join is its inverse, for a trial.
	Join func(command, dirFile string) string
}

// A Script is a command, and what the harness has put round it.
type Script struct {
	// Before sets the session's environment, once Startup is loaded. Its last line is the harness's own.
	Before string
	// Startup, if set, is the file that has the user's functions and aliases.
	Startup string
	// Shell is bash or zsh.
	Shell   string
	Command string
	// HasNoInput says that the command reads from /dev/null.
	HasNoInput bool
	// DirFile gets the directory in which the command ends.
	DirFile string
}

// PrefixMark is the variable in which shellguard's prefix tells a hook its own path.
const PrefixMark = "SHELLGUARD_PREFIX"

// IsInForce reports whether this hook has come through shellguard's prefix, as the command then will.
func (p *Prefix) IsInForce(place dirs.Place) bool {
	return p != nil && place.Getenv(PrefixMark) != "" && place.Getenv(PrefixMark) == place.Getenv(p.Variable)
}
