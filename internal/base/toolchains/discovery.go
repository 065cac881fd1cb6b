package toolchains

import (
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shellguard/shellguard/internal/base/dirs"
)

// A Tool is what some files of a project call for. Each field is a list, with spaces between.
type Tool struct {
	// Files match a name in the project. "name:text" also needs that text in the file.
	Files string
	// Pinned are its names in a version manager's file.
	Pinned   string
	Programs string
	// Readable and Writable are what it needs in the home directory once it is confined.
	// None may hold a token, and nothing writable may be on PATH.
	Readable, Writable string
	// Caution says why the user must decide, for a program that reaches beyond the project.
	Caution string
}

// Tools returns every tool, in an ecosystem or not.
func Tools() []Tool {
	return append(Gather(func(e Ecosystem) []Tool { return e.Tools }), otherTools...)
}

// A VersionFile is a version manager's file in a project. Pinned returns the tools that its text names.
type VersionFile struct {
	Name   string
	Pinned func(text string) []string
}

// A Registry is where one of the user's tools fetches packages. URLs returns none if the tool is not installed.
type Registry struct {
	Description string
	URLs        func(User) ([]string, error)
}

// A RegistryFile is a file or folder at the top of a project that can name registries.
type RegistryFile struct {
	Name string
	URLs func(read Reader, path string) []string
}

// A Runner hands a project's settings on as variables that begin with Prefix. It sets the variable Sign.
type Runner struct{ Sign, Prefix string }

// A User is the user's own tools and settings, in which the project has no say.
type User struct {
	dirs.Place
	Project string // "" if there is none
	// Find returns the first of the programs that is installed, or "".
	Find func(programs ...string) string
	// Ask returns what a program prints.
	Ask  func(program string, args ...string) (string, error)
	Read Reader
}

// A Reader returns the text of a file, or "".
type Reader func(path string) string

// decodeTOML leaves a broken file for its own tool to report.
func decodeTOML(text string, into any) {
	const mostBrackets = 10_000 // the parser recurses on them
	if strings.Count(text, "[")+strings.Count(text, "{") < mostBrackets {
		_, _ = toml.Decode(text, into)
	}
}
