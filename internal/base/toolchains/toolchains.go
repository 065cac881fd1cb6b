// Package toolchains holds the facts about each ecosystem's tools, one ecosystem
// to a file. It decides nothing: the sandbox, the proxy and the survey read it.
package toolchains

import (
	"slices"
	"strings"
)

// All are the ecosystems that [confine] toolchains can name.
var All = []Ecosystem{golang, python, node, browsers, rust, java, ruby, php, dotnet, cFamily, versions, caches}

// An Ecosystem is a family of tools. Its paths are in the home directory, and begin with a slash.
//
// None may name a file that holds a token, and nothing writable may hold code
// or settings that a tool obeys.
type Ecosystem struct {
	Name string

	// What a policy grants by naming the ecosystem. The later groups apply under any policy.

	// Readable are installations and settings.
	Readable []string
	// Sources hold dependencies' code, which an agent may want to read by name.
	Sources []string
	// Caches hold no code, and are shared with the user and with other projects.
	Caches    []Cache
	Redirects []Redirect
	Excerpts  []Excerpt
	Pins      []Pin
	HardLinks HardLinks

	// Where its files are, and what an installed program needs in order to start.

	// Logins are files of settings that may hold one, which the output must not show.
	Logins      []string
	Relocations []Relocation
	// ProgramCaches hold code, so the name does not grant them. They are made for a policy that lists them.
	ProgramCaches []Cache
	// Installation has folders beside a bin, such as "/pkg/tool", which show that their parent is an installation.
	Installation []string
	// Manifests are names of files at the top of a package, and PackageFolders of folders that hold packages.
	Manifests, PackageFolders []string
	Launchers                 []Launcher
	Helpers                   []Helper

	// How it reaches the network.

	// CertificateVariables name files with a company's own certificates.
	CertificateVariables []string
	// ProxyEnv points its tools at the proxy. Each is NAME=value, or a bare NAME to unset. $PROXY is
	// the proxy's URL, $PORT its port, and $DIRECT the hosts that are reached without it.
	ProxyEnv []string

	// How setup and init find out what the user and the project need of it.

	Tools         []Tool
	VersionFiles  []VersionFile
	Registries    []Registry
	RegistryFiles []RegistryFile
	// QuietEnv keeps a tool that is asked for its registry from downloading anything, or leaving a log.
	QuietEnv []string
	Runners  []Runner
}

// A Launcher is a Program on PATH that starts the real ones, which are in Home.
type Launcher struct{ Program, Home string }

// A Helper says what Programs execute as part of themselves: names on PATH, paths in their
// installation ("./") and paths in the home directory ("~/"). Both are lists, with spaces between.
type Helper struct{ Programs, Executes string }

// Gather joins one list of every ecosystem.
func Gather[T any](list func(Ecosystem) []T) (joined []T) {
	for _, e := range All {
		joined = append(joined, list(e)...)
	}
	return joined
}

// HelpersOf returns what a program executes as part of itself, spelled as in a [Helper].
func HelpersOf(program string) []string {
	for _, helper := range Gather(func(e Ecosystem) []Helper { return e.Helpers }) {
		if slices.Contains(strings.Fields(helper.Programs), program) {
			return strings.Fields(helper.Executes)
		}
	}
	return nil
}

// Names lists the ecosystems.
func Names() (names []string) {
	for _, e := range All {
		names = append(names, e.Name)
	}
	return names
}

// Named returns the ecosystems that have those names.
func Named(names []string) []Ecosystem {
	return slices.DeleteFunc(slices.Clone(All), func(e Ecosystem) bool { return !slices.Contains(names, e.Name) })
}
