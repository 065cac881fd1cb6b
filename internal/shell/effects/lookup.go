package effects

import (
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/shell/partial"
)

// A keyKind says what a key of a world's table stands for. Whatever must fork
// and join like a variable is kept there, under a key that no variable can have.
type keyKind int

const (
	variableKey   keyKind = iota // the variable's name
	shellStateKey                // one of the keys below, or a savedKey
	definitionKey                // a functionKey
	madeDirKey                   // the absolute path of a directory that was surely made; it holds when
)

const (
	argumentsKey = "@"     // the positional parameters
	dirStackKey  = "@dirs" // pushd's stack
	exitTrapKey  = "@exit" // the actions for EXIT
	trapKey      = "@trap" // the actions for any other signal
)

func functionKey(name string) string { return "()" + name }

// savedKey holds the value that a local of the function at this depth hides.
func savedKey(depth int, name string) string { return "@" + strconv.Itoa(depth) + name }

func kindOfKey(key string) keyKind {
	switch {
	case strings.HasPrefix(key, "@"):
		return shellStateKey
	case strings.HasPrefix(key, "("):
		return definitionKey
	case strings.HasPrefix(key, "/"):
		return madeDirKey
	}
	return variableKey
}

// isReservedName reports whether name could be taken for a key that is not a variable's.
func isReservedName(name string) bool { return strings.ContainsAny(name, "@(/") }

// lookup returns what name holds in the world.
func (w *walker) lookup(in *world, name string) variable {
	if in.zsh {
		if v, ok := zshVariable(in, name); ok {
			return v
		}
	}
	if v, ok := dynamic(name); ok {
		return v
	}
	if v, ok := in.vars.get(name); ok {
		return v
	}
	switch {
	case name == "IFS":
		return scalar(defaultIFS)
	case name == "PWD":
		return variable{values: []string{in.pwd}, attrs: exported}
	case isOneOf("_ 0 PS4 OPTERR", name):
		return scalar(partial.Any)
	case isReservedName(name):
		return variable{}
	}
	if text, ok := w.in.LookupEnv(name); ok && !in.emptyEnv {
		return variable{values: []string{partial.FromOutside(text)}, attrs: exported}
	}
	mayBeInherited := w.in.HiddenEnv && !in.emptyEnv
	mayBeSetUnseen := mayBeInherited || in.sourced
	if name == "CDPATH" { // or no relative cd could be followed
		mayBeSetUnseen = false
	}
	hasShellDefault := name == "PATH" || name == "SHELL" || name == "TERM"
	if mayBeSetUnseen || hasShellDefault {
		return variable{values: anything.values, attrs: exported}
	}
	return variable{}
}

// dynamic returns the variables that the shell itself keeps changing.
func dynamic(name string) (variable, bool) {
	switch name {
	case "?", "$", "RANDOM", "SRANDOM", "SECONDS", "LINENO", "EPOCHSECONDS", "BASHPID",
		"OPTIND", "HISTCMD", "BASH_SUBSHELL", "SHLVL":
		return variable{values: []string{partial.Number}, attrs: integer}, true
	case "PPID", "UID", "EUID":
		return variable{values: []string{partial.Number}, attrs: integer | readonly}, true
	case "!":
		return scalar(partial.Count), true
	case "PIPESTATUS":
		return variable{values: []string{partial.Number}, anyLength: true, attrs: array | integer}, true
	case "EPOCHREALTIME":
		return variable{values: []string{partial.Number + "." + partial.Number}, attrs: transformed}, true
	case "-", "BASH", "BASHOPTS", "SHELLOPTS", "FUNCNAME", "DIRSTACK", "GROUPS",
		"OSTYPE", "HOSTTYPE", "MACHTYPE", "HOSTNAME":
		return variable{values: anything.values, anyLength: true, attrs: transformed}, true
	}
	if strings.HasPrefix(name, "BASH_") || strings.HasPrefix(name, "COMP_") {
		return variable{values: anything.values, anyLength: true, attrs: transformed}, true
	}
	return variable{}, false
}
