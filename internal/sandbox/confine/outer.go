package confine

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/internal/base/toolchains"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// This file lends the toolchains' folders to a harness's own sandbox, where that runs commands in place of this one.

// Caches returns what the toolchains write in every project, and what stays read-only in that.
func (s *Sandbox) Caches() (writable, readOnly []string) {
	p := s.planner(variant{})
	p.keepPathReadOnly()
	tools := p.trusted(s.installDir())
	writable = slices.DeleteFunc(slices.Clone(p.Writable[len(p.roots.Writable):]), func(dir string) bool { return dir == "" || dir == tools })
	readOnly = slices.DeleteFunc(p.readOnly[len(p.roots.ReadOnly):], func(dir string) bool { return !within(dir, writable) || !p.tree.exists(dir) })
	return writable, readOnly
}

// Tools returns the project's folder of tools, or "" if it has none that can be trusted.
func (s *Sandbox) Tools() string { return s.planner(variant{}).trusted(s.installDir()) }

// MakeCaches makes those that installed programs need, and the folder of tools. It is called outside
// the harness's sandbox, so it also writes the excerpts of settings that cannot be read inside.
func (s *Sandbox) MakeCaches() {
	s.planner(variant{}).makeCaches()
	dir := s.Tools()
	if dir == "" || os.MkdirAll(dir, 0o700) != nil { // the program then says what it lacks
		return
	}
	tools, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer tools.Close()
	for _, excerpt := range s.excerpts() {
		link, target := path.Base(excerpt.File), strings.TrimPrefix(s.writeExcerpt(excerpt, dir), dir+"/")
		if old, _ := tools.Readlink(link); old != target {
			_ = tools.Remove(link)          // there may be none yet
			_ = tools.Symlink(target, link) // with no excerpt, this makes none
		}
	}
}

func (s *Sandbox) excerpts() (all []toolchains.Excerpt) {
	for _, ecosystem := range s.ecosystems() {
		all = append(all, ecosystem.Excerpts...)
	}
	return all
}

// WithTools furnishes the project's folder of tools, and points an environment at it. It is called inside.
func (s *Sandbox) WithTools(env []string) []string {
	env = s.withInstallDir(env)
	p := s.planner(variant{})
	if tools, err := os.OpenRoot(p.trusted(p.installDir())); err == nil {
		defer tools.Close()
		p.tools = tools
		p.grantToolchains()
		for _, excerpt := range s.excerpts() {
			if target, err := tools.Readlink(path.Base(excerpt.File)); err == nil {
				env = runner.WithVariable(env, excerpt.Variable, path.Join(tools.Name(), target))
			}
		}
	}
	return env
}

// HoldsFilesAndHosts reports whether this sandbox leaves nothing for a harness's to add.
func (s *Sandbox) HoldsFilesAndHosts() bool { return s.Confined() && s.HoldsNetwork() == nil }
