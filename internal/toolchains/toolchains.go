// Package toolchains says where each ecosystem's tools keep their files. It
// holds facts, and decides nothing.
package toolchains

import (
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/state"
	"github.com/shellguard/shellguard/pathcheck"
)

// An Ecosystem is a family of tools. Its paths are in the home directory, and begin with a slash.
//
// None may name a file that holds a token, and no cache may be on PATH or hold
// settings that a tool obeys.
type Ecosystem struct {
	Name string
	// Readable are installations and settings.
	Readable []string
	// Sources hold dependencies' code, which an agent may want to read by name.
	Sources []string
	Caches  []Cache
	// Installs are the variables that say where "install" puts a program. The
	// usual place is on the user's PATH, so a confined call gets one of its own.
	Installs []Install
}

// A Cache is a directory that programs write to. The kernel can grant only what
// exists, so it is made if one of Programs is installed.
type Cache struct {
	Programs string // with spaces between
	Path     string
}

// An Install is a variable, and its value beneath the project's own folder of tools.
type Install struct{ Variable, Dir string }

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

// Places returns where a path in the home directory is, and then where the environment moves it.
func Places(place state.Place, inHome string) []string {
	places := []string{place.Home + inHome}
	for _, moved := range relocations {
		if !pathcheck.Within(inHome, moved.usual) {
			continue
		}
		if dir, _, _ := strings.Cut(place.Getenv(moved.variable), ":"); path.IsAbs(dir) {
			places = append(places, dir+inHome[len(moved.usual):])
		}
	}
	return places
}
