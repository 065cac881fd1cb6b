package toolchains

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/files"
	"github.com/shellguard/shellguard/pathcheck"
)

// A Cache is a directory that programs write to. The kernel can grant only what
// exists, so it is made if one of Programs is installed.
type Cache struct {
	Programs string // with spaces between
	Path     string
}

// RuntimeDir is the XDG_RUNTIME_DIR of a project's commands, beneath its [Folder].
const RuntimeDir = "/run"

// Folder returns a project's folder of tools, or "" if none of the ecosystems needs one.
func Folder(place dirs.Place, project string, ecosystems []Ecosystem) string {
	if !slices.ContainsFunc(ecosystems, func(e Ecosystem) bool { return e.Redirects != nil }) {
		return ""
	}
	name := path.Base(project) + "-" + files.Digest([]byte(project))[:12]
	// It goes into PATH and MAVEN_OPTS, which are split at these.
	name = strings.NewReplacer(":", "-", " ", "-").Replace(name)
	return Current(place, "/.cache/shellguard/tools") + "/" + name
}

// A Redirect gives a project its own folder in place of one of the user's, which
// holds credentials or programs that run later, outside the sandbox.
type Redirect struct {
	// Usual is the user's folder, and Own is its substitute, beneath the project's folder of tools.
	Usual, Own string
	// Env points the tool at the substitute. Each is NAME=value, where $OWN and
	// $USUAL are the two folders, and any other variable has its present value.
	Env []string
	// Fallback returns a variable that has the tool fetch from usual, where Env cannot express it.
	// read returns the text of a file in the home directory.
	Fallback func(usual string, getenv func(string) string, read Reader) (name, value string)

	// The rest are patterns beneath Usual, for what appears in Own under the same name.

	// Lent is made readable and linked, which saves downloading it again.
	Lent []string
	// Shared is linked only if something else grants it: a Cache, or the user.
	Shared []string
	// FoundFromBelow is one of Shared that the tool also finds by looking upwards from a project. It must not read it twice.
	FoundFromBelow string
	// Copied are indexes of what is lent, which the tool must be able to change.
	Copied []string
}

// Variables returns Env with its values filled in. If usual is "", those that name it are left out.
// Of two for one variable, the later counts.
func (r Redirect) Variables(usual, own string, getenv func(string) string) map[string]string {
	lookUp := func(name string) string {
		switch name {
		case "USUAL":
			return usual
		case "OWN":
			return own
		}
		return getenv(name)
	}
	variables := map[string]string{}
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		if usual != "" || !strings.Contains(value, "$USUAL") {
			variables[name] = os.Expand(value, lookUp)
		}
	}
	return variables
}

// A Pin sets Variable to a cache's Path if the policy makes that writable, and otherwise
// to Own, beneath the project's folder of tools. It applies if Program is installed.
type Pin struct {
	Program, Variable, Path, Own string
	// TrueIfOwn are variables that are set to true along with Own.
	TrueIfOwn []string
}

// HardLinks says that tools fill a project's Folder with hard links to the user's Caches.
type HardLinks struct {
	Folder string
	Caches []string
	// Touched are patterns in Folder, one of which each installation changes.
	Touched []string
}

// An Excerpt is the harmless part of a file that mixes settings with tokens.
type Excerpt struct {
	// Variable points the tool at another file in place of File.
	File, Variable string
	// Lines are regular expressions for the whole lines to keep.
	Lines []string
}

// Of returns the lines of a file's text that the excerpt keeps.
func (e Excerpt) Of(text string) string {
	harmless := regexp.MustCompile("^(" + strings.Join(e.Lines, "|") + ")$")
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if harmless.MatchString(strings.TrimSpace(line)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// A Relocation is a variable that moves a tool's files from their usual place in the home directory.
type Relocation struct{ Variable, Usual string }

// relocations has those of all programs. Of two that apply, the tool obeys the later.
var relocations = append([]Relocation{
	{"XDG_CACHE_HOME", "/.cache"}, {"XDG_CONFIG_HOME", "/.config"}, {"XDG_DATA_HOME", "/.local/share"},
	{"XDG_STATE_HOME", "/.local/state"},
	{"GIT_CONFIG_GLOBAL", "/.gitconfig"}, {"GH_CONFIG_DIR", "/.config/gh"}, {"GNUPGHOME", "/.gnupg"},
}, Gather(func(e Ecosystem) []Relocation { return e.Relocations })...)

// Places returns where a path in the home directory is, and then where the environment moves it.
func Places(place dirs.Place, inHome string) []string {
	places := []string{place.Home + inHome}
	for _, moved := range relocations {
		if !pathcheck.Within(inHome, moved.Usual) {
			continue
		}
		if dir, _, _ := strings.Cut(place.Getenv(moved.Variable), ":"); path.IsAbs(dir) {
			places = append(places, dir+inHome[len(moved.Usual):])
		}
	}
	return places
}

// Current returns the one of [Places] that the tool uses.
func Current(place dirs.Place, inHome string) string {
	places := Places(place, inHome)
	return places[len(places)-1]
}
