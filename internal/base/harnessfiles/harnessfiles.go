// Package harnessfiles says where each agent harness keeps its settings and
// its working files. It holds facts, and decides nothing.
package harnessfiles

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
)

// Files are one harness's places. A name without a leading slash is relative to
// the harness's directory: the user's, or a project's.
type Files struct {
	Name string // on the command line, and of its program

	// UserDir is relative to the home directory. DirVariable moves it, and
	// HomeVariable stands for the home directory itself.
	UserDir, DirVariable, HomeVariable string
	// ExtraDirVariable names a directory that is read as well as UserDir.
	ExtraDirVariable string
	ProjectDir       string
	// SharesProjectDir says that other programs keep their files there too.
	SharesProjectDir bool

	// Hook is the file that shellguard's hook goes in.
	Hook string
	// UserSettings and ProjectSettings can add a hook or switch one off. Hook is among them, or beneath one.
	UserSettings, ProjectSettings []string
	// LooseSettings lie in the project itself, and not in ProjectDir.
	LooseSettings []string
	// SystemSettings hold for the whole machine, and SystemDirs are where they lie.
	SystemSettings, SystemDirs []string

	// Checkouts is a folder of ProjectDir that holds git worktrees, and no settings.
	Checkouts string
	// Writable matches the files in UserDir that the model keeps through the
	// harness's file tools, and Readable what it and its commands read, with all beneath.
	Writable, Readable []string
	// DataDir, if set, is the folder of $XDG_DATA_HOME that holds those in place of UserDir.
	DataDir string
	// ExtraDirsKey is the setting with which the user gives the harness more directories.
	ExtraDirsKey string
	// ProgramVariable names the harness's own program, which its shell runs as rg, grep and find.
	ProgramVariable string
	// PatchCommands are what the harness adds to its shell, to apply a patch from any file.
	PatchCommands []string
}

// The harnesses.
var (
	Claude = Files{
		Name: "claude", UserDir: ".claude", DirVariable: "CLAUDE_CONFIG_DIR", ProjectDir: ".claude",
		Hook:            "settings.json",
		UserSettings:    []string{"settings.json", "settings.local.json"},
		ProjectSettings: []string{"settings.json", "settings.local.json"},
		SystemSettings:  []string{"managed-settings.json"},
		SystemDirs:      []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"},
		Checkouts:       "worktrees",
		ProgramVariable: "CLAUDE_CODE_EXECPATH",
		Writable:        []string{"plans/*.md", "projects/*/memory/**/*.md"},
		ExtraDirsKey:    "permissions.additionalDirectories",
		Readable:        []string{"projects/*/tool-results", "projects/*/*/tool-results", "projects/*/memory", "skills", "plugins/cache", "plans", "CLAUDE.md"},
	}
	Codex = Files{
		Name: "codex", UserDir: ".codex", DirVariable: "CODEX_HOME", ProjectDir: ".codex",
		Hook:            "hooks.json",
		UserSettings:    []string{"hooks.json", "config.toml"},
		ProjectSettings: []string{"hooks.json", "config.toml"},
		SystemDirs:      []string{"/etc/codex"},
		Readable:        []string{"skills", "plugins/cache", "memories"},
		PatchCommands:   []string{"apply_patch", "applypatch"},
	}
	Gemini = Files{
		Name: "gemini", UserDir: ".gemini", HomeVariable: "GEMINI_CLI_HOME", ProjectDir: ".gemini",
		Hook:            "settings.json",
		UserSettings:    []string{"settings.json"},
		ProjectSettings: []string{"settings.json"},
		SystemSettings:  []string{"settings.json"},
		SystemDirs:      []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"},
		Writable:        []string{"tmp/*/plans/**/*.md", "tmp/*/*/plans/**/*.md", "tmp/*/memory/**/*.md"},
		Readable:        []string{"tmp/*/plans", "tmp/*/*/plans", "tmp/*/memory", "tmp/*/tool-outputs", "skills", "extensions/*/skills"},
		ExtraDirsKey:    "context.includeDirectories",
	}
	Qwen = Files{
		Name: "qwen", UserDir: ".qwen", DirVariable: "QWEN_HOME", ProjectDir: ".qwen",
		Hook:            "settings.json",
		UserSettings:    []string{"settings.json"},
		ProjectSettings: []string{"settings.json"},
		SystemSettings:  []string{"settings.json"},
		SystemDirs:      []string{"/etc/qwen-code"},
		Writable:        []string{"projects/*/memory/**/*.md"},
		Readable:        []string{"projects/*/memory", "skills", "extensions/*/skills"},
		ExtraDirsKey:    "context.includeDirectories",
	}
	OpenCode = Files{
		Name: "opencode", UserDir: ".config/opencode", ExtraDirVariable: "OPENCODE_CONFIG_DIR", ProjectDir: ".opencode",
		Hook:            "plugins/shellguard.js",
		UserSettings:    []string{"plugins", "plugin"},
		ProjectSettings: []string{"plugins", "plugin"},
		LooseSettings:   []string{"opencode.json", "opencode.jsonc"},
		DataDir:         "opencode",
		Readable:        []string{"tool-output"},
	}
	Copilot = Files{
		Name: "copilot", UserDir: ".copilot", DirVariable: "COPILOT_HOME", ProjectDir: ".github", SharesProjectDir: true,
		Hook:            "hooks/shellguard.json",
		UserSettings:    []string{"hooks", "config.json", "settings.json"},
		ProjectSettings: []string{"hooks", "copilot/settings.json", "copilot/settings.local.json"},
		Writable:        []string{"session-state/*/plan.md"},
		Readable:        []string{"session-state/*/plan.md", "skills", "installed-plugins"},
	}
	Cursor = Files{
		Name: "cursor", UserDir: ".cursor", ProjectDir: ".cursor",
		Hook:            "hooks.json",
		UserSettings:    []string{"hooks.json"},
		ProjectSettings: []string{"hooks.json"},
		SystemSettings:  []string{"hooks.json"},
		SystemDirs:      []string{"/etc/cursor"},
		Readable:        []string{"skills", "skills-cursor", "plugins/cache", "projects/*/agent-tools"},
	}
)

// All lists the harnesses.
var All = []*Files{&Claude, &Codex, &Gemini, &Qwen, &OpenCode, &Copilot, &Cursor}

// Named returns a harness's files. For an unknown name there are none.
func Named(name string) *Files {
	if i := slices.IndexFunc(All, func(f *Files) bool { return f.Name == name }); i >= 0 {
		return All[i]
	}
	return &Files{}
}

// Dir returns the user's directory for the harness, as the environment has moved it.
func (f *Files) Dir(place dirs.Place) string {
	if moved := place.Getenv(f.DirVariable); f.DirVariable != "" && moved != "" {
		return place.Abs(moved)
	}
	return f.unmovedDir(place)
}

func (f *Files) unmovedDir(place dirs.Place) string {
	if rest, ok := strings.CutPrefix(f.UserDir, ".config/"); ok {
		return place.ConfigHome() + "/" + rest
	}
	if f.HomeVariable == "" {
		return place.Home + "/" + f.UserDir
	}
	return place.Abs(cmp.Or(place.Getenv(f.HomeVariable), place.Home)) + "/" + f.UserDir
}

// SystemFiles returns the settings that hold for the whole machine.
func (f *Files) SystemFiles() (files []string) {
	for _, dir := range f.SystemDirs {
		files = append(files, under(dir, f.SystemSettings)...)
	}
	return files
}

// SettingsNames returns every harness's settings, relative to a project or to the home directory.
func SettingsNames() (names []string) {
	for _, f := range All {
		names = append(names, under(f.ProjectDir, f.ProjectSettings)...)
		if f.UserDir != f.ProjectDir {
			names = append(names, under(f.UserDir, f.UserSettings)...)
		}
		names = append(names, f.LooseSettings...)
	}
	return names
}

// SettingsElsewhere returns the settings that SettingsNames does not lead to:
// the machine's, and those that the environment has moved.
func SettingsElsewhere(place dirs.Place) (paths []string) {
	for _, f := range All {
		paths = append(paths, f.SystemDirs...)
		if extra := place.Getenv(f.ExtraDirVariable); f.ExtraDirVariable != "" && extra != "" {
			paths = append(paths, under(place.Abs(extra), f.UserSettings)...)
		}
		for _, dir := range slices.Compact([]string{f.Dir(place), f.unmovedDir(place)}) {
			if dir != place.Home+"/"+f.UserDir {
				paths = append(paths, under(dir, f.UserSettings)...)
			}
		}
	}
	return paths
}

// Owner returns the harness that has dir to itself and keeps settings directly in it, or nil.
func Owner(dir string) *Files {
	for _, owned := range ownedDirs() {
		if strings.HasSuffix(dir, owned.ending) {
			return owned.owner
		}
	}
	return nil
}

type ownedDir struct {
	ending string
	owner  *Files
}

var ownedDirs = sync.OnceValue(func() (owned []ownedDir) {
	for _, f := range All {
		for _, name := range slices.Concat(under(f.ProjectDir, f.ProjectSettings), under(f.UserDir, f.UserSettings)) {
			parent := path.Dir(name)
			if isShared := f.SharesProjectDir && parent == f.ProjectDir; !isShared {
				owned = append(owned, ownedDir{"/" + parent, f})
			}
		}
	}
	return owned
})

func under(dir string, names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = dir + "/" + name
	}
	return paths
}
