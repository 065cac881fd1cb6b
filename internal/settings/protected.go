package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ProtectedNames are the guard's own files and the harnesses' hook settings. No
// command may change a path that ends in one, or anything beneath it.
var ProtectedNames = []string{
	ProjectFile,
	".claude/settings.json", ".claude/settings.local.json",
	".codex/hooks.json", ".codex/config.toml",
	".gemini/settings.json", ".qwen/settings.json",
	".opencode/plugins", ".opencode/plugin", ".config/opencode/plugins", ".config/opencode/plugin", "opencode.json", "opencode.jsonc",
	".copilot/hooks", ".copilot/config.json", ".copilot/settings.json", ".github/hooks",
	".github/copilot/settings.json", ".github/copilot/settings.local.json",
	".cursor/hooks.json",
}

// relocations are the variables that move a harness's settings out of the home directory.
var relocations = [][2]string{
	{"CLAUDE_CONFIG_DIR", ".claude/"}, {"CODEX_HOME", ".codex/"}, {"COPILOT_HOME", ".copilot/"}, {"QWEN_HOME", ".qwen/"},
	{"XDG_CONFIG_HOME", ".config/"}, {"OPENCODE_CONFIG_DIR", ".opencode/"},
}

// ProtectedPaths returns, resolved, the policy files in use, shellguard's
// binaries and state, and where ProtectedNames lead from the project and the
// home directory. They need not exist.
func (s *Settings) ProtectedPaths() []string {
	names := []string{s.Audit.Path.Name, "/etc/cursor/hooks.json", "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/qwen-code",
		"/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli"}
	if log := s.Audit.Path.Name; log != "" {
		names = append(names, log+RotatedSuffix)
	}
	if config := s.ConfigHome(); config != "" {
		names = append(names, config+"/shellguard")
	}
	if state, err := s.StateDir(); err == nil {
		names = append(names, state)
	}
	if self, err := os.Executable(); err == nil {
		names = append(names, self, os.Args[0]) // a hook may start it through a link
		for _, sibling := range []string{"shellguard", "shellguard-mcp"} {
			if info, err := os.Stat(filepath.Join(filepath.Dir(self), sibling)); err == nil && !info.IsDir() {
				names = append(names, filepath.Join(filepath.Dir(self), sibling))
			}
		}
	}
	bases := []string{s.Dir, s.Getenv("HOME")}
	if moved := s.Getenv("GEMINI_CLI_HOME"); moved != "" { // it stands for the home directory itself
		names = append(names, s.Abs(moved)+"/.gemini/settings.json")
	}
	for _, source := range s.Sources {
		if names = append(names, source.File); source.Role == "project" {
			bases = append(bases, filepath.Dir(source.File))
		}
	}
	for _, name := range ProtectedNames {
		for _, base := range bases {
			names = append(names, base+"/"+name)
		}
		for _, moved := range relocations {
			if rest, ok := strings.CutPrefix(name, moved[1]); ok && s.Getenv(moved[0]) != "" {
				names = append(names, s.Abs(s.Getenv(moved[0]))+"/"+rest)
			}
		}
	}
	var r Resolver
	var paths []string
	for _, name := range names {
		if !filepath.IsAbs(name) {
			continue
		}
		// A link must stay, as well as what it leads to.
		target := r.Resolve(name)
		if paths = append(paths, target); target != name {
			paths = append(paths, filepath.Join(r.Resolve(filepath.Dir(name)), filepath.Base(name)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
