package confine

import (
	"os"
	"path"
	"slices"
)

// This file lends the toolchains' folders to a harness's own sandbox, where that runs commands in place of this one.

// Caches returns what the toolchains write. The folders of tools count as one, since a harness's settings serve every project.
func (s *Sandbox) Caches() []string {
	p := s.planner(variant{})
	caches := slices.Concat(p.relocated(p.grants.ToolsWrite), p.toolchainCaches())
	if own := s.installDir(); own != "" {
		caches[slices.Index(caches, own)] = path.Dir(own)
	}
	return slices.DeleteFunc(caches, func(dir string) bool { return dir == "" })
}

// MakeCaches makes those that installed programs need. It is called outside the harness's sandbox.
func (s *Sandbox) MakeCaches() {
	s.planner(variant{}).makeCaches()
	if own := s.installDir(); own != "" {
		_ = os.MkdirAll(path.Dir(own), 0o700) // the program then says what it lacks
	}
}

// WithTools furnishes the project's folder of tools, and points an environment at it. It is called inside.
func (s *Sandbox) WithTools(env []string) []string {
	env = s.withInstallDir(env)
	p := s.planner(variant{})
	if tools, err := os.OpenRoot(p.trusted(p.installDir())); err == nil {
		defer tools.Close()
		p.tools = tools
		p.grantToolchains()
	}
	return env
}
